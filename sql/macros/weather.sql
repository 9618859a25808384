{#- Saturation vapour pressure in Pa, by the Magnus formula. -#}
{% macro saturation_pa() -%}
    {%- set at_freezing, rate, offset = magnus -%}
    {%- set celsius = '(Tair::double - 273.15)' -%}
    ({{ at_freezing }} * exp({{ rate }} * {{ celsius }} / ({{ celsius }} + {{ offset }})))
{%- endmacro %}

{#- The built-in weather filters, as conditions on `observations`. -#}
{% macro daytime() -%}
    SWdown > 10
{%- endmacro %}

{% macro windy() -%}
    Wind > 2
{%- endmacro %}

{% macro physical() -%}
    coalesce(Qair <= 0.622 * {{ saturation_pa() }} / (Psurf - {{ saturation_pa() }}), VPD >= 0)
    and VPD::double * 100 <= {{ saturation_pa() }}
{%- endmacro %}
