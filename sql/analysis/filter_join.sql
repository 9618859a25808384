-- One row per timestep: each model's loss ratio in the timestep's cell.
-- The filter lrf95 keeps a model's timesteps at which this is below 95.
select
    {% for model, flux in model_fluxes %}
        loss_ratios.{{ column(model, flux, 'loss_ratio') }},
    {% endfor %}
    losses.{{ keys | join(', losses.') }}
from losses
inner join loss_ratios
    on
        losses.cell = loss_ratios.cell
        {% if held_out %}
            -- Cells chosen in odd weeks are dropped from even weeks, and the other way round.
            and losses.odd_week = (not loss_ratios.odd_week)
        {% endif %}
