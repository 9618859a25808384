{#- A user's text as the name of a column. -#}
{% macro quoted(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}

{#- The column that holds something about one model and flux, such as "CABLE_Qle_lost". -#}
{% macro column(model, flux, what) -%}
    {{ quoted(model ~ '_' ~ flux ~ '_' ~ what) }}
{%- endmacro %}

{#-
The same, for counting judged timesteps. Most models and fluxes are judged at the very same ones,
and then one count serves them all.
-#}
{% macro judged_column(model, flux, what) -%}
    {%- set like_model, like_flux = judged_like.get((model, flux), (model, flux)) -%}
    {{ column(like_model, like_flux, what) }}
{%- endmacro %}
