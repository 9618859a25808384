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
