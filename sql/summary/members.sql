-- One row per member of an ensemble: its score for each flux, and how much of the record it has.
-- The score is iNMV or, in a lake without benchmarks, the median NME over sites.
with by_flux as (
    select
        models.ensemble,
        metrics.model,
        metrics.flux,
        median({{ 'scores.inmv' if by_inmv else 'metrics.value' }}) as score,
        sum(metrics.n) as n
    from metrics
    inner join models using (model)
    {% if by_inmv %}inner join scores using (model, flux, filter){% endif %}
    where models.ensemble is not null and metrics.filter = 'none' and metrics.metric = 'nme'
    group by models.ensemble, metrics.model, metrics.flux
)

select
    ensemble,
    model,
    list(flux order by flux) as fluxes,
    list(score order by flux) as scores,
    100 * sum(n) / max(sum(n)) over (partition by ensemble) as coverage_pct
from by_flux
where score is not null
group by ensemble, model
order by ensemble, model
