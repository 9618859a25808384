-- Whether each model loses more in rare weather than in common weather, over the driver pairs.
select
    flux,
    model,
    round(avg(edge_loss_ratio)) as edge_loss_pct,
    round(avg(centre_loss_ratio)) as centre_loss_pct
from edges
group by flux, model
order by flux, model
