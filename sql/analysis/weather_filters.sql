-- One row per timestep: whether each weather filter keeps it.
-- Where the condition is unknown, the timestep is dropped.
-- Here `observations` also has each site's `igbp`, and one model's states.
{% set built_in = {'physical': physical, 'daytime': daytime, 'windy': windy} %}
select
    {% for name, condition in filters %}
        coalesce((
            {{ condition or built_in[name]() }}
        ), false) as {{ quoted(name ~ '_keeps') }},
    {% endfor %}
    time
from observations
