-- One row per site and timestep: the tower's columns, and a column for each model.
-- A build needs no such join, since the rows of a site's files are aligned.
select
    {% for name in models %}
        model_{{ loop.index }}.{{ flux }} as {{ column(name, flux, 'simulated') }},
    {% endfor %}
    observations.*
from observations
{% for name in models.values() %}
    left join simulations as model_{{ loop.index }}
        on
            model_{{ loop.index }}.model = {{ name }}
            and observations.site = model_{{ loop.index }}.site
            and observations.time = model_{{ loop.index }}.time
{% endfor %}
