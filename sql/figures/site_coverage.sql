-- One row per flux and model that has it at the site, with the flux's common timesteps.
with entrants as (
    select distinct
        flux,
        model
    from site_timesteps
)

select
    flux,
    model,
    count(common_timesteps.time) as n
from entrants
left join common_timesteps using (flux, model)
group by all
