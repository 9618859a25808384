-- One row per site.
select
    site,
    igbp,
    latitude,
    longitude,
    strftime(first_time, '%Y-%m-%d') as first_day,
    strftime(last_time, '%Y-%m-%d') as last_day,
    step_seconds // 60 as step_minutes,
    timesteps,
    source,
    licence
from sites
order by site
