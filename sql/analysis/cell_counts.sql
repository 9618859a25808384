-- One row per cell, pooling all sites: how often each model was judged there, and how often it
-- lost. For the held-out control, odd and even weeks are counted apart.
select
    {% for model, flux in model_fluxes %}
        {% if column(model, flux, 'n') == judged_column(model, flux, 'n') %}
            count({{ column(model, flux, 'lost') }})::integer as {{ column(model, flux, 'n') }},
        {% endif %}
        coalesce(count_if({{ column(model, flux, 'lost') }})::integer, 0)
            as {{ column(model, flux, 'losses') }},
    {% endfor %}
    {{ 'odd_week,' if held_out }}
    cell
from losses
group by {{ 'odd_week,' if held_out }} cell
