-- One row per timestep of one site: a driver from the catalog's `derived`.
with worked_out as (
    select
        (
            {{ expression }}
        )::float as driver,
        time
    from observations
)

select case when isfinite(driver) then driver end as driver
from worked_out
order by time
