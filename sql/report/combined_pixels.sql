-- One row per flux, driver pair and pixel: the all-model fingerprint.
select
    flux,
    x_variable,
    y_variable,
    x_bin,
    y_bin,
    n_models,
    loss_ratio,
    n,
    timesteps_pct
from combined_fingerprints
order by all
