-- One row per variable and class of the measured share: how many sites fall in it.
-- 100 % belongs to the last class. A variable that no site has gets no rows.
with present as (
    select variable
    from data_quality
    group by variable
    having max(present_pct) > 0
)

select
    variable,
    least(floor(measured_pct * getvariable('classes') / 100), getvariable('classes') - 1)::integer
        as class,
    count(*) as sites
from data_quality
semi join present using (variable)
where measured_pct is not null
group by all
order by all
