-- One row per condition and driver: the condition holds where low < driver <= high.
select *
from condition_bounds
order by flux, model, rank, driver
