-- One row per model, flux and part of the mean squared error, pooling the timesteps of all sites.
select
    model,
    flux,
    component,
    sum(mse * n) / sum(n) as model_mse,
    sum(best_mse * n) / sum(n) as best_models_mse,
    sum((mse - best_mse) * n) / sum(n) as excess
from error_budget
group by model, flux, component
order by flux asc, model asc, excess desc, component asc
