{#- A user's text as the name of a column. -#}
{% macro quoted(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}

{#- The column that holds something about one model and flux, such as "CABLE_Qle_lost". -#}
{% macro column(model, flux, what) -%}
    {{ quoted(model ~ '_' ~ flux ~ '_' ~ what) }}
{%- endmacro %}
