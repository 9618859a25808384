-- One row per cell: each model's loss ratio, or 0 where it was never judged. It is rounded down to
-- a whole percent, and so reaches a filter's threshold just when the exact ratio does.
select
    {% for model, flux in model_fluxes %}
        floor(
            100 * {{ column(model, flux, 'losses') }}::double
            / greatest({{ judged_column(model, flux, 'n') }}, 1)
        )::tinyint as {{ column(model, flux, 'loss_ratio') }},
    {% endfor %}
    {{ 'odd_week,' if held_out }}
    cell
from cell_counts
