{#- Bins and cell keys. `bins` and `limits` are the catalog's settings. -#}

{#- Through text, since a plain literal is a DECIMAL and may not give the nearest double. -#}
{% macro exact(number) -%}
    '{{ number }}'::double
{%- endmacro %}

{#- A driver's bin. least and greatest skip NULL, and would put a missing value in bin 0. -#}
{% macro bin(driver) -%}
    {%- set low, high = limits[driver] -%}
    case when {{ driver }} is not null then least(greatest(
        floor(({{ driver }}::double - {{ exact(low) }}) * {{ bins }} / {{ exact(high - low) }}),
        0), {{ bins - 1 }})::bigint
    end
{%- endmacro %}

{#- The value at which a bin starts. -#}
{% macro bin_edge(driver, index) -%}
    {%- set low, high = limits[driver] -%}
    ({{ exact(low) }} + ({{ index }}) * {{ exact(high - low) }} / {{ bins }})
{%- endmacro %}

{#- One digit per driver, in base bins + 1. The extra digit stands for a missing driver. -#}
{% macro cell_key() -%}
    {%- for driver in limits -%}
        {{ '+ ' if not loop.first }}
        coalesce({{ bin(driver) }}, {{ bins }}) * {{ (bins + 1) ** loop.index0 }}
    {% endfor -%}
{%- endmacro %}

{#- A driver's bin, read back from a cell key. -#}
{% macro bin_in(cell, driver) -%}
    {%- set place = (bins + 1) ** (limits | list).index(driver) -%}
    nullif(({{ cell }} // {{ place }} % {{ bins + 1 }})::integer, {{ bins }})
{%- endmacro %}
