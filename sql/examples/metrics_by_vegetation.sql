-- Median normalised mean error and correlation of every model, by vegetation type.
select
    metrics.flux,
    sites.igbp,
    metrics.model,
    count(distinct metrics.site) as n_sites,
    round(median(metrics.value) filter (where metrics.metric = 'nme'), 2) as nme,
    round(median(metrics.value) filter (where metrics.metric = 'corr'), 2) as correlation
from metrics
inner join sites using (site)
where metrics.flux = {{ flux }} and metrics.filter = 'none'
group by all
order by sites.igbp, nme
