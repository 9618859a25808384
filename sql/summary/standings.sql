-- One row per model and flux, unfiltered: medians of three metrics over sites and, if the lake
-- has them, iNMV and its interval.
with medians as (
    select
        model,
        flux,
        list(distinct site order by site) as sites,
        sum(n) filter (where metric = 'nme') as n,
        {% for metric in ['nme', 'mbe', 'corr'] %}
            median(value) filter (where metric = '{{ metric }}') as {{ metric }},
        {% endfor %}
        filter
    from metrics
    where filter = 'none'
    group by model, flux, filter
)

select
    {% if has_scores %}
        scores.inmv,
        scores.n_sites,
        scores.coverage_pct,
    {% endif %}
    {% if has_intervals %}
        score_intervals.inmv_low,
        score_intervals.inmv_high,
        score_intervals.resampled,
    {% endif %}
    medians.* exclude (filter)
from medians
{% if has_scores %}left join scores using (model, flux, filter){% endif %}
{% if has_intervals %}left join score_intervals using (model, flux, filter){% endif %}
order by medians.model
