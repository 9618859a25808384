-- One row per model, flux and driver pair: the loss ratio in rare weather and in common weather.
select
    model,
    flux,
    x_variable,
    y_variable,
    edge_n,
    edge_loss_ratio,
    centre_n,
    centre_loss_ratio
from edges
order by flux, model, x_variable, y_variable
