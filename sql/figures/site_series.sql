-- One row per series, flux and shared timestep. The tower is a series with an empty `model`.
select
    site_timesteps.model,
    flux,
    time,
    shared_timesteps.step_seconds,
    shared_timesteps.observed::double as observed,
    site_timesteps.simulated::double as value
from site_timesteps
inner join shared_timesteps using (flux, time)
union all
select
    '' as model,
    flux,
    time,
    step_seconds,
    observed::double as observed,
    observed::double as value
from shared_timesteps
