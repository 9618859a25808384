-- One row per chosen model, flux and metric: the mean over the sites at which every model with
-- that flux has the metric. `standing` runs from -1 for the best model, through 0 for the
-- baseline (or else the median), to 1 for the worst.
with chosen as (
    select
        model,
        flux,
        site,
        metric,
        -- Biases of opposite sign must not cancel between sites.
        case when list_contains(getvariable('signed'), metric) then abs(value) else value end
            as value
    from metrics
    where
        filter = 'none'
        and list_contains(getvariable('models'), model)
        and list_contains(getvariable('fluxes'), flux)
),

shared as (
    select *
    from chosen
    qualify
        count(value) over (partition by flux, site, metric)
        = count(distinct model) over (partition by flux)
),

means as (
    select
        model,
        flux,
        metric,
        avg(value order by site) as mean,
        count(*) as n_sites,
        case when list_contains(getvariable('higher_is_better'), metric) then -mean else mean end
            as badness
    from shared
    group by model, flux, metric
),

gaps as (
    select
        *,
        badness - coalesce(
            max(case when model = getvariable('baseline') then badness end) over contest,
            median(badness) over contest
        ) as gap
    from means
    window contest as (partition by flux, metric)
)

select
    model,
    flux,
    metric,
    mean,
    n_sites,
    case
        when gap > 0 then gap / max(gap) over contest
        when gap < 0 then -gap / min(gap) over contest
        else 0
    end as standing
from gaps
window contest as (partition by flux, metric)
order by model, flux, metric
