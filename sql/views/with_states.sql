-- One row per site and timestep: `observations`, with the site's type and one model's states.
select
    observations.*,
    {% for name in states %}
        states.{{ name }},
    {% endfor %}
    sites.igbp
from observations
inner join sites on observations.site = sites.site
{% if states %}
    left join states
        on
            states.model = {{ model_text }}
            and observations.site = states.site
            and observations.time = states.time
{% endif %}
