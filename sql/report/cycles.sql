-- One row per site, flux, model and time of day or month: the mean on the timesteps that all
-- the models and the tower share. The tower is the row without a model.
{# The report needs no join, since the rows of a site's files are aligned. #}
{% set numbers = range(1, models | length + 1) %}
with side_by_side as not materialized (
    select
        {% for flux in fluxes %}
            if({{ flux ~ '_measured' if measured_only else 'true' }}, tower.{{ flux }}, null)
                as {{ flux }}_0,
            {% for model in models %}
                {% set i = loop.index %}
                {{ column(model, flux, 'simulated') if aligned else 'model_%d.%s' % (i, flux) }}
                    as {{ flux }}_{{ i }},
            {% endfor %}
        {% endfor %}
        tower.site,
        -- The middle of the timestep.
        (epoch(tower.time::time) + sites.step_seconds / 2) / 3600 % 24 as hour_of_day,
        month(tower.time) as month_of_year
    from observations as tower
    inner join sites on tower.site = sites.site
    {% for name in (models.values() if not aligned else ()) %}
        left join simulations as model_{{ loop.index }}
            on
                model_{{ loop.index }}.model = {{ name }}
                and tower.site = model_{{ loop.index }}.site
                and tower.time = model_{{ loop.index }}.time
    {% endfor %}
),

lacking as (
    -- A model that has no value of a flux at a site takes no timestep from the others.
    select
        {% for flux in fluxes %}
            {% for i in numbers %}
                count({{ flux }}_{{ i }}) = 0 as lacks_{{ flux }}_{{ i }},
            {% endfor %}
        {% endfor %}
        site
    from side_by_side
    group by site
),

shared as (
    select
        {% for flux in fluxes %}
            (
                {{ flux }}_0 is not null
                {% for i in numbers %}
                    and ({{ flux }}_{{ i }} is not null or lacks_{{ flux }}_{{ i }})
                {% endfor %}
            ) as {{ flux }}_shared,
        {% endfor %}
        side_by_side.*
    from side_by_side
    inner join lacking using (site)
),

sums as (
    select
        site,
        hour_of_day,
        month_of_year,
        unnest([
            {% for flux in fluxes %}
                {% for name in ['null::varchar'] + models.values() | list %}
                    struct_pack(
                        flux := '{{ flux }}',
                        model := {{ name }},
                        total := sum(if({{ flux }}_shared, {{ flux }}_{{ loop.index0 }}, null)),
                        n := count_if({{ flux }}_shared)
                    ),
                {% endfor %}
            {% endfor %}
            null
        ], recursive := true) as series
    from shared
    group by site, hour_of_day, month_of_year
)

select
    site,
    flux,
    model,
    if(hour_of_day is null, 'seasonal', 'diurnal') as cycle,
    coalesce(hour_of_day, month_of_year) as x,
    round(sum(total) / sum(n), 3) as mean,
    sum(n)::bigint as n
from sums
where total is not null
group by site, flux, model, grouping sets (hour_of_day, month_of_year)
order by all
