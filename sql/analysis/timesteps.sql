-- One row per timestep: the observed fluxes that are scored, and the bar of each. The bar is the
-- largest absolute error of the best models, and is NULL unless every one of them has a value.
with scored as (
    select
        *
        {% if measured_only %}
            replace (
                {% for flux in fluxes %}
                    case when {{ flux }}_measured then {{ flux }} end as {{ flux }}
                    {{- ',' if not loop.last }}
                {% endfor %}
            )
        {% endif %}
    from cells
)

select
    {% for flux in fluxes %}
        case
            when {{ flux }} is null then null
            -- greatest would skip a NULL.
            {% for model in best %}
                when {{ column(model, flux, 'simulated') }} is null then null
            {% endfor %}
            else greatest(
                {% for model in best %}
                    abs({{ signed_error(column(model, flux, 'simulated'), flux) }}),
                {% endfor %}
                null::double
            )
        end as {{ flux }}_bar,
    {% endfor %}
    *
from scored
