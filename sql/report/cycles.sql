-- One row per site, flux, model and time of day or month: the mean on the timesteps that all
-- the models and the tower share. The tower is the row without a model.
with drawn as (
    select model
    from models
    qualify evaluated or benchmark or not bool_or(evaluated) over ()
),

series as not materialized (
    select
        site,
        time,
        {% for flux in fluxes %}
            {{ flux }},
        {% endfor %}
        model
    from simulations
    where model in (select drawn.model from drawn)
    union all
    select
        site,
        time,
        {% for flux in fluxes %}
            if({{ flux ~ '_measured' if measured_only else 'true' }}, {{ flux }}, null)
                as {{ flux }},
        {% endfor %}
        null as model
    from observations
),

entrants as (
    -- The tower counts even where it lacks the flux, so that nothing is shared there.
    select
        {% for flux in fluxes %}
            1 + count(distinct model) filter (where {{ flux }} is not null) as {{ flux }},
        {% endfor %}
        site
    from series
    group by site
),

shared as (
    select
        {% for flux in fluxes %}
            count(series.{{ flux }}) = any_value(entrants.{{ flux }}) as {{ flux }},
        {% endfor %}
        site,
        series.time,
        -- The middle of the timestep.
        (epoch(series.time::time) + any_value(sites.step_seconds) / 2) / 3600 % 24 as hour_of_day,
        month(series.time) as month_of_year
    from series
    inner join entrants using (site)
    inner join sites using (site)
    group by site, series.time
),

sums as (
    select
        {% for flux in fluxes %}
            sum(series.{{ flux }}) filter (where shared.{{ flux }}) as {{ flux }}_sum,
            count(*) filter (where shared.{{ flux }}) as {{ flux }}_n,
        {% endfor %}
        site,
        series.model,
        shared.hour_of_day,
        shared.month_of_year
    from series
    inner join shared using (site, time)
    group by all
),

by_flux as (
    unpivot sums
    on
    {% for flux in fluxes %}
        ({{ flux }}_sum, {{ flux }}_n) as {{ flux }}{{ ',' if not loop.last }}
    {% endfor %}
    into name flux value total, n
)

select
    site,
    flux,
    model,
    if(hour_of_day is null, 'seasonal', 'diurnal') as cycle,
    coalesce(hour_of_day, month_of_year) as x,
    round(sum(total) / sum(n), 3) as mean,
    sum(n)::bigint as n
from by_flux
group by site, flux, model, grouping sets (hour_of_day, month_of_year)
order by all
