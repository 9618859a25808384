-- One row per day of one site on which the tower and both models have a value.
-- `site_rows` has the tower's flux, `observed`, and the two models', `a` and `b`, side by side.
with paired as (
    select
        time::date as day,
        {{ signed_error('a', 'observed') }} as a_error,
        {{ signed_error('b', 'observed') }} as b_error
    from site_rows
    where observed is not null and a is not null and b is not null
)

select
    day,
    sum(abs(b_error) - abs(a_error)) as growth,
    sqrt(avg(a_error * a_error)) as a_rmse,
    sqrt(avg(b_error * b_error)) as b_rmse
from paired
group by day
order by day
