{#- A user's text as the name of a column. -#}
{% macro quoted(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}

{#- The column that holds something about one model and flux, such as "CABLE_Qle_lost". -#}
{% macro column(model, flux, what) -%}
    {{ quoted(model ~ '_' ~ flux ~ '_' ~ what) }}
{%- endmacro %}

{#-
The same, for counting judged timesteps. Most models are judged at the very same ones, and then
one model's count serves them all.
-#}
{% macro judged_column(model, flux, what) -%}
    {{ column(judged_like.get((model, flux), model), flux, what) }}
{%- endmacro %}
