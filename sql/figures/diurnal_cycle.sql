-- One row per flux, series and time of day. `x` is the middle of the timestep, in hours.
select
    flux,
    model,
    (epoch(time::time) + step_seconds / 2) / 3600 % 24 as x,
    step_seconds / 3600 as step,
    avg(value) as y
from site_series
group by all
order by all
