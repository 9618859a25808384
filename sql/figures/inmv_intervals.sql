-- One row per evaluated model, flux and filter.
select
    model,
    flux,
    filter,
    inmv_low,
    inmv_high
from score_intervals
