-- One row per flux and series. A constant model has no correlation, and a constant tower no rows.
with moments as (
    select
        flux,
        model,
        stddev_pop(value) / stddev_pop(observed) as sd_ratio,
        corr(value, observed) as pearson
    from site_series
    group by flux, model
    having max(observed) > min(observed)
)

select
    flux,
    model,
    sd_ratio,
    -- Rounding can take a perfect correlation just past 1.
    case when isfinite(pearson) then least(greatest(pearson, -1), 1) end as correlation
from moments
order by flux, model
