-- One row per flux and timestep that every model with that flux has at the site.
with counted as (
    select
        flux,
        time,
        any_value(observed) as observed,
        count(*) as models
    from site_timesteps
    group by flux, time
),

entrants as (
    select
        flux,
        count(distinct model) as models
    from site_timesteps
    group by flux
)

select
    flux,
    counted.time,
    counted.observed,
    sites.step_seconds
from counted
inner join entrants using (flux, models)
inner join sites on sites.site = getvariable('site')
