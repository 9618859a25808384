-- One row per model and flux: unfiltered iNMV and its interval.
select
    model,
    flux,
    scores.inmv,
    scores.inmv_median,
    scores.n_sites,
    scores.coverage_pct,
    score_intervals.inmv_low,
    score_intervals.inmv_high,
    score_intervals.resampled
from scores
left join score_intervals using (model, flux, filter)
where filter = 'none'
order by flux, scores.inmv, model
