-- One row per model, flux, site and time at which both the tower and the model have a value.
-- Plain SQL: loading Jinja would take longer than a query on one site does.
with paired as (
    select
        simulations.model,
        fluxes.flux,
        simulations.site,
        simulations.time,
        timesteps.cell,
        case fluxes.flux
            when 'Qle' then timesteps.Qle when 'Qh' then timesteps.Qh else timesteps.NEE
        end as observed,
        case fluxes.flux
            when 'Qle' then simulations.Qle when 'Qh' then simulations.Qh else simulations.NEE
        end as simulated,
        case fluxes.flux
            when 'Qle' then timesteps.Qle_bar when 'Qh' then timesteps.Qh_bar else timesteps.NEE_bar
        end as bar
    from simulations
    inner join timesteps on simulations.site = timesteps.site and simulations.time = timesteps.time
    cross join (values ('Qle'), ('Qh'), ('NEE')) as fluxes (flux)
)

select
    model,
    flux,
    site,
    time,
    observed,
    simulated,
    simulated::double - observed::double as error,
    cell,
    case when is_evaluated(model) then abs(error) > bar end as is_loss
from paired
where observed is not null and simulated is not null
