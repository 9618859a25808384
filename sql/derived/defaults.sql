-- One row per timestep: the default derived drivers. A site's timesteps are regular, with no holes.
-- A build gives this one site's rows, already in time order, so that the windows need no sorting.
{% set in_order = '' if one_site else 'partition by site order by time' %}
{% set so_far = in_order ~ ' rows unbounded preceding' %}
{% set day = '(86400 // ' ~ step_seconds ~ ')' %}
with running as (
    select
        *,
        row_number() over ({{ in_order }}) as step,
        sum(coalesce(Precip::double, 0) * {{ step_seconds }}) over ({{ so_far }}) as rain_so_far
    from observations
),

totals as (
    select
        *,
        rain_so_far - lag(rain_so_far, {{ day }}, 0) over ({{ in_order }}) as rain_in_a_day,
        rain_so_far - lag(rain_so_far, 30 * {{ day }}, 0) over ({{ in_order }}) as rain_in_30_days,
        -- Since the last gap in the rain, or else since the record began.
        step - coalesce(
            last_value(case when Precip is null then step end ignore nulls) over ({{ so_far }}), 0
        ) as known_steps
    from running
)

select
    {% for name in kept %}
        {{ name }},
    {% endfor %}
    (hour(time) + minute(time) / 60)::float as hour,
    -- The winter solstice, on 21 December or 21 June, is moved to the first day of a year.
    dayofyear(
        time::date + case when {{ latitude }} >= 0 then 11 when {{ latitude }} < 0 then 194 end
    )::float - 1 as season,
    case when known_steps >= 30 * {{ day }} then rain_in_30_days::float end as rain_30d,
    -- The step of the last rain, or 0 if a gap may have hidden a later one.
    ((step - nullif(last_value(case
        when Precip is null then 0
        when Precip <= 0 then null
        -- Five tips of 0.2 mm make 1 mm, though in single precision they may fall just short.
        when rain_in_a_day > 0.99999 then step
        when known_steps < {{ day }} then 0
    end ignore nulls) over ({{ so_far }}), 0)) / {{ day }})::float as days_since_rain
from totals
