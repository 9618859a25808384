-- How much of each site's fluxes was measured and not gap-filled, least first.
select
    site,
    {% for name in fluxes %}
        round(max(measured_pct) filter (where variable = '{{ name }}')) as {{ name }}_pct,
    {% endfor %}
    round(max(measured_pct) filter (where variable = 'all')) as everything_pct
from data_quality
group by site
order by {{ fluxes[0] }}_pct, site
