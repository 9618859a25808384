{#-
-- sqlfluff:templater:jinja:context:thin:30
-- sqlfluff:templater:jinja:context:few_sites:5
-- sqlfluff:templater:jinja:context:best_models:3
-#}
-- One row per model and flux: its loss ratio overall, and the pixel where it most surely loses.
-- That one must stand above the overall ratio, and above that of an equal to the best models.
with overall as (
    -- Every driver pair holds the same timesteps, so pooling the pairs keeps the ratio.
    select
        model,
        flux,
        {{ loss_ratio('sum(losses)', 'sum(n)') }} as overall_loss_ratio,
        max(n_sites) as most_sites
    from fingerprints
    group by model, flux
),

solid as (
    -- An interval from resampling two or three sites can be far too narrow.
    select
        fingerprints.*,
        intervals.loss_ratio_low,
        intervals.loss_ratio_high,
        greatest(overall.overall_loss_ratio, 100 / ({{ best_models }} + 1)) as usual
    from fingerprints
    inner join overall using (model, flux)
    left join fingerprint_intervals as intervals
        using (model, flux, x_variable, y_variable, x_bin, y_bin)
    where
        fingerprints.n >= {{ thin }}
        and fingerprints.n_sites >= least({{ few_sites }}, overall.most_sites)
        and fingerprints.x_bin is not null
        and fingerprints.y_bin is not null
),

widened as (
    -- The highest of m pixels passes sqrt(2 ln 2m) standard errors by chance about once in 20.
    select
        *,
        loss_ratio - sqrt(2 * ln(2 * count(*) over (partition by model, flux))) * greatest(
            (loss_ratio - loss_ratio_low) / 1.96, sqrt(usual * (100 - usual) / n)
        ) as surely_above
    from solid
),

worst as (
    select *
    from widened
    where surely_above > usual and coalesce(loss_ratio_low > usual, true)
    qualify row_number() over (
        partition by model, flux
        order by surely_above desc, (x_variable, y_variable, x_bin, y_bin) asc
    ) = 1
)

select
    model,
    flux,
    overall.overall_loss_ratio,
    worst.x_variable,
    worst.y_variable,
    worst.x_bin,
    worst.y_bin,
    worst.n,
    worst.n_sites,
    worst.mean_error,
    worst.loss_ratio,
    worst.loss_ratio_low,
    worst.loss_ratio_high
from overall
left join worst using (model, flux)
order by flux, model
