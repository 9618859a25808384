-- One row per model, flux and metric: the unfiltered value at the median site.
select
    model,
    flux,
    metric,
    median(value) as value,
    count(value) as n_sites
from metrics
where filter = 'none'
group by model, flux, metric
order by flux, model, metric
