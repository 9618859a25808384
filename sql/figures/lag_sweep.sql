-- One row per variable, flux and place on the axis, on all metrics: a lag, or a reference model,
-- in whose name X stands for the variable.
select
    variable,
    coalesce(lag, replace(model, 'STH' || variable, 'STHX')) as place,
    flux,
    mean_rank,
    failure
from lag_sweep
where metric_group = 'all' and list_contains(getvariable('fluxes'), flux)
