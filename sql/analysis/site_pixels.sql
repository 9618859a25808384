-- One row per driver pair and pixel of one site (and week, where weeks are to be resampled):
-- the sums from which fingerprints are pooled. `site_rows` has the loss flags too.
with binned as (
    select
        {% for driver in drivers %}
            {{ bin_in('cell', driver) }} as {{ driver }}_bin,
        {% endfor %}
        *
    from site_rows
)

select
    {% for slot, flux in alike.values() | unique %}
        {{ count_flag('judged', slot, flux) }} as m{{ slot }}_{{ flux }}_n,
    {% endfor %}
    {% for slot, flux in alike %}
        {{ count_flag('lost', slot, flux) }} as m{{ slot }}_{{ flux }}_losses,
        sum(
            {% if flux in partly_barred %}
                case
                    when {{ flux }}_bar is not null
                        then {{ signed_error('m' ~ slot ~ '_' ~ flux, flux) }}
                end
            {% else %}
                {{ signed_error('m' ~ slot ~ '_' ~ flux, flux) }}
            {% endif %}
        ) as m{{ slot }}_{{ flux }}_error,
    {% endfor %}
    {{ 'week' if by_week else '0' }} as week,
    case
        {% for x, y in pairs %}
            when grouping({{ x }}_bin, {{ y }}_bin) = 0
                then { 'pair': {{ loop.index0 }}, 'x_bin': {{ x }}_bin, 'y_bin': {{ y }}_bin }
        {% endfor %}
    end as pixel
from binned
group by grouping sets (
    {% for x, y in pairs %}
        ({{ x }}_bin, {{ y }}_bin{{ ', week' if by_week }}){{ ',' if not loop.last }}
    {% endfor %}
)
