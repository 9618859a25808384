-- One row per driver pair and pixel of one site: B minus A, summed over their common timesteps.
-- `site_rows` has `timesteps`, the two models, and the pairs' drivers that are no part of a cell.
with paired as (
    select
        {% for driver in limits %}
            {{ bin_in('cell', driver) }} as {{ driver }}_bin,
        {% endfor %}
        {% for driver in axes_used %}
            {{ bin(driver) }}::integer as {{ driver }}_bin,
        {% endfor %}
        abs({{ signed_error('_a', flux) }}) as a_error,
        abs({{ signed_error('_b', flux) }}) as b_error,
        {{ flux }}_bar as bar
    from site_rows
    where {{ flux }} is not null and _a is not null and _b is not null
)

select
    count(*) as n,
    count(bar) as judged,
    sum({{ is_loss('b_error', 'bar') }}::integer - {{ is_loss('a_error', 'bar') }}::integer)::bigint
        as more_losses,
    sum(b_error - a_error) as more_error,
    case
        {% for x, y in pairs %}
            when grouping({{ x }}_bin, {{ y }}_bin) = 0 then {{ pixels([(x, y)]) }}
        {% endfor %}
    end as pixel
from paired
group by grouping sets (
    {% for x, y in pairs %}
        ({{ x }}_bin, {{ y }}_bin){{ ',' if not loop.last }}
    {% endfor %}
)
