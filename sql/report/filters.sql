-- One row per model, flux and filter: the score with its controls. The inner join keeps out any
-- filtered score that has no controls to stand beside it.
with beside as (
    select
        model,
        flux,
        filter,
        {% for control in ['like_for_like', 'shuffled', 'held_out'] %}
            max(inmv) filter (where control = '{{ control }}') as {{ control }},
        {% endfor %}
        max(alone_pct) as alone_pct
    from controls
    group by model, flux, filter
)

select
    model,
    flux,
    filter,
    scores.removed_pct,
    scores.inmv,
    score_intervals.inmv_low,
    score_intervals.inmv_high,
    beside.like_for_like,
    beside.shuffled,
    beside.held_out,
    beside.alone_pct
from scores
inner join beside using (model, flux, filter)
left join score_intervals using (model, flux, filter)
order by flux, model, beside.alone_pct is null, scores.removed_pct, filter
