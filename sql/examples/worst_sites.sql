-- The ten sites at which one model does worst against the benchmarks.
select
    site_scores.model,
    site_scores.flux,
    site_scores.site,
    sites.igbp,
    round(site_scores.inmv, 2) as inmv,
    site_scores.n
from site_scores
inner join sites using (site)
where site_scores.model = {{ model }} and site_scores.flux = {{ flux }}
order by site_scores.inmv desc
limit 10
