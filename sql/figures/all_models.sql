-- One row per flux, driver pair and pixel: the combined fingerprint, with the models' mean error
-- and the most sites that any of them has there.
with extras as (
    select
        flux,
        x_variable,
        y_variable,
        x_bin,
        y_bin,
        avg(mean_error) as mean_error,
        max(n_sites) as n_sites
    from fingerprints
    group by all
)

select
    combined.*,
    extras.mean_error,
    extras.n_sites
from combined_fingerprints as combined
inner join extras
    on
        combined.flux = extras.flux
        and combined.x_variable = extras.x_variable
        and combined.y_variable = extras.y_variable
        and combined.x_bin is not distinct from extras.x_bin
        and combined.y_bin is not distinct from extras.y_bin
order by combined.flux, combined.x_variable, combined.y_variable, combined.x_bin, combined.y_bin
