-- One row per site, driver pair and pixel (and week, where weeks are to be resampled): the sums
-- from which fingerprints are pooled. `site_rows` has `timesteps`, the models and the loss flags.
with binned as (
    select
        {% for driver in limits %}
            {{ bin_in('cell', driver) }} as {{ driver }}_bin,
        {% endfor %}
        * replace ({{ 'week' if by_week else '0' }} as week)
    from site_rows
),

-- Summing on a few drivers at once leaves far fewer rows, and serves several pairs.
boxes as (
    select
        {% for slot, flux in alike.values() | unique %}
            {{ count_flag('judged', slot, flux) }} as m{{ slot }}_{{ flux }}_n,
        {% endfor %}
        {% for slot, flux in alike %}
            {{ count_flag('lost', slot, flux) }} as m{{ slot }}_{{ flux }}_losses,
            {% set error = signed_error('m' ~ slot ~ '_' ~ flux, flux) %}
            {% if flux in partly_barred %}
                sum(if({{ flux }}_bar is null, null, {{ error }})) as m{{ slot }}_{{ flux }}_error,
            {% else %}
                sum({{ error }}) as m{{ slot }}_{{ flux }}_error,
            {% endif %}
        {% endfor %}
        site,
        week,
        unnest(case
            {% for drivers, own_pairs in boxes %}
                when grouping({{ drivers | join('_bin, ') }}_bin) = 0
                    then [{{ pixels(own_pairs) }}]
            {% endfor %}
        end) as pixel
    from binned
    group by grouping sets (
        {% for drivers, _ in boxes %}
            (site, week, {{ drivers | join('_bin, ') }}_bin)
            {{- ',' if not loop.last }}
        {% endfor %}
    )
)

select
    site,
    week,
    pixel['pair'] as pair,
    pixel['x_bin'] as x_bin,
    pixel['y_bin'] as y_bin,
    sum(columns('_(n|losses)$'))::integer,
    sum(columns('_error$'))
from boxes
group by all
