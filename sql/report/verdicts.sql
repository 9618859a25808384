-- One row per evaluated model, flux and benchmark: who wins, and how surely.
select
    model,
    flux,
    benchmark,
    verdict,
    difference,
    difference_low,
    difference_high,
    won_pct,
    won_low,
    won_high,
    resampled
from head_to_head
order by flux, model, benchmark
