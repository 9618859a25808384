-- One row per site, driver pair and pixel (and week, where weeks are to be resampled): each model's
-- judged timesteps, its losses and the sum of its errors.
with binned as (
    select
        {% for driver in limits %}
            {{ bin_in('cell', driver) }} as {{ driver }}_bin,
        {% endfor %}
        * replace ({{ 'week' if by_week else '0' }} as week)
    from losses
),

-- Summing first over the drivers of several pairs at once leaves far fewer rows for each pair.
summed as (
    select
        {% for model, flux in model_fluxes %}
            count({{ column(model, flux, 'lost') }}) as {{ column(model, flux, 'n') }},
            count_if({{ column(model, flux, 'lost') }})::bigint
                as {{ column(model, flux, 'losses') }},
            sum({{ column(model, flux, 'error') }}) as {{ column(model, flux, 'error') }},
        {% endfor %}
        site,
        week,
        unnest(case
            {% for drivers, own_pairs in pair_groups %}
                when grouping({{ drivers | join('_bin, ') }}_bin) = 0
                    then [{{ pixels(own_pairs) }}]
            {% endfor %}
        end) as pixel
    from binned
    group by grouping sets (
        {% for drivers, _ in pair_groups %}
            (site, week, {{ drivers | join('_bin, ') }}_bin)
            {{- ',' if not loop.last }}
        {% endfor %}
    )
)

select
    {% for model, flux in model_fluxes %}
        sum({{ judged_column(model, flux, 'n') }})::integer as {{ column(model, flux, 'n') }},
    {% endfor %}
    site,
    week,
    pixel['pair'] as pair,
    pixel['x_bin'] as x_bin,
    pixel['y_bin'] as y_bin,
    sum(columns('_losses$'))::integer,
    sum(columns('_error$'))
from summed
group by all
