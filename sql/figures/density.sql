-- One row per flux, series and occupied class. The classes reach a quarter of their span beyond
-- the observed 0.1th and 99.9th percentiles, so that a wild value cannot coarsen them.
with spans as (
    select
        flux,
        count(*) as timesteps,
        quantile_cont(observed::double, 0.001) as bottom,
        coalesce(nullif(quantile_cont(observed::double, 0.999) - bottom, 0), 1) as span
    from shared_timesteps
    group by flux
),

classed as (
    select
        flux,
        site_series.model,
        spans.timesteps,
        spans.bottom - spans.span / 4 as low,
        1.5 * spans.span / getvariable('classes') as step,
        floor((site_series.value - low) / step) as class
    from site_series
    inner join spans using (flux)
)

select
    flux,
    model,
    low + (class + 0.5) * step as x,
    step,
    count(*) / timesteps / step as y
from classed
where class >= 0 and class < getvariable('classes')
group by flux, model, timesteps, low, step, class
order by flux, model, x
