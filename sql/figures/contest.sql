-- The ranks of one of Haughton's experiments, simplest model first.
select
    model,
    flux,
    metric_group,
    mean_rank,
    failure
from query_table(getvariable('ranked'))
where list_contains(getvariable('fluxes'), flux)
order by position
