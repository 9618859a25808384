-- One row per model, flux, site and time at which both the tower and the model have a value.
with paired as (
    select
        {% for name, column in [
            ('observed', 'timesteps.%s'), ('simulated', 'simulations.%s'), ('bar', '%s_bar')
        ] %}
            case fluxes.flux
                {% for flux in fluxes %}
                    when '{{ flux }}' then {{ column % flux }}
                {% endfor %}
            end as {{ name }},
        {% endfor %}
        simulations.model,
        fluxes.flux,
        simulations.site,
        simulations.time,
        timesteps.cell
    from simulations
    inner join timesteps on simulations.site = timesteps.site and simulations.time = timesteps.time
    cross join (
        values
        {% for flux in fluxes %}
            ('{{ flux }}'){{ ',' if not loop.last }}
        {% endfor %}
    ) as fluxes (flux)
)

select
    model,
    flux,
    site,
    time,
    observed,
    simulated,
    {{ signed_error('simulated', 'observed') }} as error,
    cell,
    case when model in ({{ evaluated }}) then {{ is_loss('error', 'bar') }} end as is_loss
from paired
where observed is not null and simulated is not null
