-- One row per model, flux, driver pair and pixel: the fingerprints with their intervals.
select
    fingerprints.model,
    fingerprints.flux,
    fingerprints.x_variable,
    fingerprints.y_variable,
    fingerprints.x_bin,
    fingerprints.y_bin,
    fingerprints.n,
    fingerprints.losses,
    fingerprints.loss_ratio,
    fingerprints.mean_error,
    fingerprints.n_sites,
    intervals.loss_ratio_low,
    intervals.loss_ratio_high,
    intervals.resampled
from fingerprints
left join fingerprint_intervals as intervals
    on
        fingerprints.model = intervals.model
        and fingerprints.flux = intervals.flux
        and fingerprints.x_variable = intervals.x_variable
        and fingerprints.y_variable = intervals.y_variable
        -- The bin of a missing driver is NULL.
        and fingerprints.x_bin is not distinct from intervals.x_bin
        and fingerprints.y_bin is not distinct from intervals.y_bin
order by all
