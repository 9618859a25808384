{#- Bins and cell keys. `bins`, `limits` and `axes` are the catalog's settings. -#}

{#- Through text, since a plain literal is a DECIMAL and may not give the nearest double. -#}
{% macro exact(number) -%}
    '{{ number }}'::double
{%- endmacro %}

{#- A driver's bin. least and greatest skip NULL, and would put a missing value in bin 0. -#}
{% macro bin(driver) -%}
    {%- set low, high = limits[driver] if driver in limits else axes[driver] -%}
    case when {{ driver }} is not null then least(greatest(
        floor(({{ driver }}::double - {{ exact(low) }}) * {{ bins }} / {{ exact(high - low) }}),
        0), {{ bins - 1 }})::bigint
    end
{%- endmacro %}

{#- The value at which a bin starts. -#}
{% macro bin_edge(driver, index) -%}
    {%- set low, high = limits[driver] if driver in limits else axes[driver] -%}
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
    {#- Unsigned division is twice as fast. #}
    nullif(({{ cell }}::ubigint // {{ place }}::ubigint % {{ bins + 1 }}::ubigint)::int, {{ bins }})
{%- endmacro %}

{#- The pixel of each of these driver pairs, from the columns `<driver>_bin`. -#}
{% macro pixels(some_pairs) -%}
    {%- for x, y in some_pairs -%}
        { 'pair': {{ pairs.index((x, y)) }}, 'x_bin': {{ x }}_bin, 'y_bin': {{ y }}_bin }
        {{- ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}

{#- The columns that name a pixel of the drivers x and y, from `x_bin` and `y_bin`. -#}
{% macro pixel_columns(x, y) -%}
    '{{ x }}' as x_variable,
    '{{ y }}' as y_variable,
    x_bin,
    y_bin,
    {{ bin_edge(x, 'x_bin') }} as x_low,
    {{ bin_edge(x, 'x_bin + 1') }} as x_high,
    {{ bin_edge(y, 'y_bin') }} as y_low,
    {{ bin_edge(y, 'y_bin + 1') }} as y_high
{%- endmacro %}
