-- One row: each model's loss ratio over all the timesteps at hand, which `score` gives one site.
select
    {% for model, flux in model_fluxes %}
        {% set lost = column(model, flux, 'lost') %}
        {{ loss_ratio('count_if(' ~ lost ~ ')', 'count(' ~ lost ~ ')') }}
            as {{ column(model, flux, 'loss_ratio') }},
    {% endfor %}
    count(*) as timesteps
from losses
