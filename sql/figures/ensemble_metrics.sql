-- Haughton's ensemble by metric, in the columns of metric_means.sql.
select
    model,
    flux,
    metric,
    mean_value as mean,
    n_sites,
    -relative as standing
from ensemble_metrics
order by position
