-- One row per chosen model, flux and filter: the score, with its interval and controls beside it.
with beside as (
    select
        model,
        flux,
        filter,
        max(inmv) filter (where control = 'like_for_like') as like_for_like,
        max(inmv) filter (where control = 'shuffled') as shuffled,
        max(inmv) filter (where control = 'held_out') as held_out,
        max(alone_pct) as alone_pct
    from controls
    group by all
)

select
    scores.*,
    {% if 'score_intervals' in tables %}
        score_intervals.inmv_low,
        score_intervals.inmv_high,
    {% else %}
        null::double as inmv_low,
        null::double as inmv_high,
    {% endif %}
    beside.like_for_like,
    beside.shuffled,
    beside.held_out,
    beside.alone_pct
from scores
left join beside using (model, flux, filter)
{% if 'score_intervals' in tables %}
    left join score_intervals using (model, flux, filter)
{% endif %}
where list_contains(getvariable('models'), scores.model)
order by scores.model, scores.flux, scores.filter
