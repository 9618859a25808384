-- One row per variable and class of the measured share: how many sites fall in it.
-- 100 % belongs to the last class. A variable that no site has gets no rows.
with present as (
    select
        variable,
        floor(measured_pct * getvariable('classes') / 100) as position
    from data_quality
    where measured_pct is not null
    qualify max(present_pct) over (partition by variable) > 0
)

select
    variable,
    least(position, getvariable('classes') - 1)::integer as class,
    count(*) as sites
from present
group by all
order by all
