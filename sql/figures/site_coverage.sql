-- One row per flux and model that has it at the site, with the number of the flux's common
-- timesteps and the days that they span.
with entrants as (
    select distinct
        flux,
        model
    from site_timesteps
),

shared as (
    select
        flux,
        count(*) as n,
        date_diff('day', min(time), max(time)) + 1 as days
    from shared_timesteps
    group by flux
)

select
    flux,
    entrants.model,
    coalesce(shared.n, 0) as n,
    coalesce(shared.days, 0) as days
from entrants
left join shared using (flux)
