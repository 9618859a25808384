-- One row per flux, series and period: a `timestep`, a `day` or a `month`. `middle` is the period's
-- middle, and `step` its length in days. A period needs three quarters of its timesteps, since the
-- mean of a night alone would look like an event.
with periods as (
    select
        flux,
        model,
        case getvariable('period')
            when 'timestep' then time
            when 'day' then date_trunc('day', time)
            else date_trunc('month', time)
        end as beginning,
        sum(step_seconds) as covered_seconds,
        any_value(step_seconds) as step_seconds,
        avg(value) as y
    from site_series
    group by flux, model, beginning
),

measured as (
    select
        *,
        case getvariable('period')
            when 'timestep' then step_seconds
            when 'day' then 86400
            else 86400 * day(last_day(beginning))
        end as seconds
    from periods
)

select
    flux,
    model,
    beginning + to_seconds(seconds / 2) as middle,
    seconds / 86400 as step,
    y
from measured
where covered_seconds >= 0.75 * seconds
order by flux, model, middle
