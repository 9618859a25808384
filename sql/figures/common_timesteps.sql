-- One row per series, flux and timestep that every model with that flux has. The tower is one
-- more series, with an empty `model`.
with entrants as (
    select
        flux,
        count(distinct model) as models
    from site_timesteps
    group by flux
),

shared as (
    select
        flux,
        time,
        any_value(observed) as observed
    from site_timesteps
    inner join entrants using (flux)
    group by flux, time, entrants.models
    having count(*) = entrants.models
),

series as (
    select
        model,
        flux,
        time,
        observed,
        simulated as value
    from site_timesteps
    semi join shared using (flux, time)
    union all
    select
        '' as model,
        flux,
        time,
        observed,
        observed as value
    from shared
)

select
    series.*,
    sites.step_seconds
from series
inner join sites on sites.site = getvariable('site')
