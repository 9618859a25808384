-- One row per flux, series and month of the year.
select
    flux,
    model,
    month(time) as x,
    1 as step,
    avg(value) as y
from site_series
group by all
order by all
