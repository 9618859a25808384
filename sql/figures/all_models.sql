-- One row per flux, driver pair and pixel: the combined fingerprint, with the models' mean error
-- and the most sites that any of them has there.
select
    combined.flux,
    combined.x_variable,
    combined.y_variable,
    combined.x_bin,
    combined.y_bin,
    combined.x_low,
    combined.x_high,
    combined.y_low,
    combined.y_high,
    combined.n,
    combined.loss_ratio,
    combined.timesteps_pct,
    avg(fingerprints.mean_error) as mean_error,
    max(fingerprints.n_sites) as n_sites
from combined_fingerprints as combined
inner join fingerprints
    on
        combined.flux = fingerprints.flux
        and combined.x_variable = fingerprints.x_variable
        and combined.y_variable = fingerprints.y_variable
        and combined.x_bin is not distinct from fingerprints.x_bin
        and combined.y_bin is not distinct from fingerprints.y_bin
group by all
order by all
