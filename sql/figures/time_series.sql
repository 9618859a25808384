-- One row per flux, series and day, or per timestep if the period is short. `middle` is the middle
-- of either, and `step` its length in days. A day needs three quarters of its timesteps, since
-- the mean of a night alone would look like an event.
with period as (
    select max(time) - min(time) <= getvariable('short_period') as is_short
    from common_timesteps
)

select
    flux,
    model,
    case
        when period.is_short then time + to_seconds(step_seconds / 2)
        else time::date + interval 12 hour
    end as middle,
    case when period.is_short then step_seconds / 86400 else 1 end as step,
    avg(value) as y
from common_timesteps
cross join period
group by flux, model, middle, step, step_seconds
having count(*) * step_seconds >= 0.75 * 86400 * step
order by all
