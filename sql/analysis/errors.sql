-- One row per timestep: the error of each model in each flux, where it is judged. That is where
-- the tower, the model and all the best models have a value.
with judged as (
    select
        * replace (
            {% for flux in fluxes %}
                case when {{ flux }}_bar is not null then {{ flux }}::double end as {{ flux }}
                {{- ',' if not loop.last }}
            {% endfor %}
        )
    from timesteps
)

select
    {% for model, flux in model_fluxes %}
        {{ signed_error(column(model, flux, 'simulated'), flux) }}
            as {{ column(model, flux, 'error') }},
    {% endfor %}
    {% for flux in fluxes %}
        {{ flux }}_bar,
    {% endfor %}
    {% for driver in axes_used %}
        -- This driver of a pair is no part of the cell, and so is binned here.
        {{ bin(driver) }}::integer as {{ driver }}_bin,
    {% endfor %}
    site,
    time,
    cell
from judged
