-- One row per added input, model and flux, on all metrics. The models with the added input share
-- a name across contests, in which X stands for it.
select
    variable,
    case when baseline then model else 'STHX_km' || clusters end as model,
    flux,
    mean_rank,
    failure
from variable_sweep
where metric_group = 'all' and list_contains(getvariable('fluxes'), flux)
order by position
