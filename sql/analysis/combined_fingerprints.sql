-- One row per flux, driver pair and pixel: the root mean square of the models' loss ratios.
with combined as (
    select
        flux,
        x_variable,
        y_variable,
        x_bin,
        y_bin,
        x_low,
        x_high,
        y_low,
        y_high,
        count(*)::integer as n_models,
        sqrt(avg(loss_ratio * loss_ratio)) as loss_ratio,
        max(n) as n
    from fingerprints
    group by all
)

select
    *,
    100 * n / sum(n) over (partition by flux, x_variable, y_variable) as timesteps_pct
from combined
order by flux, x_variable, y_variable, x_bin, y_bin
