-- The experiments' histograms of the observed fluxes, in the columns of observed.sql.
with classes as (
    select
        *,
        (max(value) over record - min(value) over record) / (count(*) over record - 1) as width,
        density / max(density) over record as height
    from flux_distributions
    window record as (partition by flux, site)
)

select
    flux,
    site,
    site_mean,
    value - width / 2 as low,
    value + width / 2 as high,
    height
from classes
order by flux, site, low
