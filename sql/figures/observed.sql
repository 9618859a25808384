-- One row per flux, site and class of the observed flux, from the class of the site's 5th
-- percentile to that of its 95th. `height` is 1 in the site's fullest class.
-- Counting in fixed classes takes one pass, where percentiles would take a sort.
with counted as (
    {% for flux in fluxes %}
        select
            '{{ flux }}' as flux,
            site,
            getvariable('widths')['{{ flux }}']::double as width,
            floor({{ flux }} / width) as class,
            count(*) as n,
            sum({{ flux }}::double) as total
        from observations
        where
            {{ flux }} is not null
            and ({{ flux }}_measured or getvariable('timesteps') = 'all')
        group by all
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

cumulated as (
    select
        *,
        sum(n) over (partition by flux, site order by class) as up_to,
        sum(n) over record as timesteps,
        max(n) over record as fullest,
        sum(total) over record / sum(n) over record as site_mean
    from counted
    window record as (partition by flux, site)
)

select
    flux,
    site,
    site_mean,
    class * width as low,
    (class + 1) * width as high,
    n / fullest as height
from cumulated
where up_to * 20 > timesteps and (up_to - n) * 20 < 19 * timesteps
order by flux, site, low
