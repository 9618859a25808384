{#-
-- sqlfluff:templater:jinja:context:metrics:('mbe', 'nme')
-#}
-- One row per model, flux and site: unfiltered iNMV and the metrics behind it.
with by_site as (
    select
        model,
        flux,
        site,
        {% for metric in metrics %}
            max(value) filter (where metric = '{{ metric }}') as {{ metric }},
        {% endfor %}
        max(n) as n
    from metrics
    where filter = 'none'
    group by model, flux, site
)

select
    by_site.*,
    site_scores.inmv
from by_site
left join site_scores using (model, flux, site)
order by by_site.flux, by_site.model, by_site.site
