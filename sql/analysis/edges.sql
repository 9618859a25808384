-- One row per model, flux and driver pair. The edge is the rarest pixels that together hold at
-- most 5 % of the timesteps; the centre is the commonest that hold at least half.
-- Equally common pixels stay together.
with ranked as (
    select
        model,
        flux,
        x_variable,
        y_variable,
        n,
        losses,
        sum(n) over (partition by model, flux, x_variable, y_variable order by n) as as_rare,
        sum(n) over (partition by model, flux, x_variable, y_variable) as total
    from fingerprints
    where x_bin is not null and y_bin is not null
),

regions as (
    select
        model,
        flux,
        x_variable,
        y_variable,
        coalesce(sum(n) filter (where as_rare * 20 <= total), 0)::bigint as edge_n,
        sum(losses) filter (where as_rare * 20 <= total) as edge_losses,
        sum(n) filter (where as_rare * 2 > total)::bigint as centre_n,
        sum(losses) filter (where as_rare * 2 > total) as centre_losses
    from ranked
    group by model, flux, x_variable, y_variable
)

select
    model,
    flux,
    x_variable,
    y_variable,
    edge_n,
    {{ loss_ratio('edge_losses', 'edge_n') }} as edge_loss_ratio,
    centre_n,
    {{ loss_ratio('centre_losses', 'centre_n') }} as centre_loss_ratio
from regions
order by model, flux, x_variable, y_variable
