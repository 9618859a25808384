{#- Errors are taken in double precision, where the difference of two floats is exact. -#}
{% macro signed_error(simulated, observed) -%}
    ({{ simulated }}::double - {{ observed }}::double)
{%- endmacro %}

{#-
The loss test: the error is strictly larger than `bar`, the largest absolute error of the best
models. It is NULL, and the timestep is not judged, where either is missing.
-#}
{% macro is_loss(error, bar) -%}
    (abs({{ error }}) > {{ bar }})
{%- endmacro %}

{% macro loss_ratio(losses, n) -%}
    (100 * ({{ losses }})::double / nullif({{ n }}, 0))
{%- endmacro %}

{#- Weeks start on Monday; 1970-01-01 was a Thursday. -#}
{% macro week(time) -%}
    floor((epoch({{ time }}) / 86400 + 3) / 7)::integer
{%- endmacro %}

{#-
A BIGINT holds a yes or no for up to 21 models and the three fluxes, so that one GROUP BY
and one join serve them all. The flag of a model's slot and a flux is bit slot + 21 * flux.
-#}
{% macro flag(slot, flux) -%}
    {{ 2 ** (slot + 21 * fluxes.index(flux)) }}
{%- endmacro %}

{#-
The number of rows with a flag set. A model's three flags lie 21 bits apart, so one sum counts
all three, unless there are enough rows for one count to run into the next.
-#}
{% macro count_flag(flags, slot, flux) -%}
    {%- set shift = 21 * fluxes.index(flux) -%}
    {%- if rows < 2 ** 21 -%}
{%- set lanes = 1 + 2 ** 21 + 2 ** 42 -%}
((sum(({{ flags }} >> {{ slot }}) & {{ lanes }})::bigint >> {{ shift }})
        & {{ 2 ** 21 - 1 }})::integer
{%- else -%}
        sum(({{ flags }} >> {{ slot + shift }}) & 1)::integer
    {%- endif -%}
{%- endmacro %}
