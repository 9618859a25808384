-- One row per model and flux: the share of all its judged timesteps that are losses.
-- Every driver pair holds the same timesteps, so pooling the pairs keeps the ratio.
select
    model,
    flux,
    {{ loss_ratio('sum(losses)', 'sum(n)') }} as loss_ratio
from fingerprints
group by model, flux
order by flux, model
