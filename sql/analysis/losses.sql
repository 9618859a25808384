-- One row per timestep: whether each model lost in each flux. NULL where it is not judged.
select
    *,
    {% for model, flux in model_fluxes %}
        {{ is_loss(column(model, flux, 'error'), flux ~ '_bar') }}
            as {{ column(model, flux, 'lost') }},
    {% endfor %}
    {{ week('time') }} as week,
    week % 2 != 0 as odd_week
from errors
