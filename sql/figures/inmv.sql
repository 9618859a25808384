-- One row per chosen model, flux and filter: the score, with its controls beside it.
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
    model,
    flux,
    filter,
    scores.inmv,
    scores.inmv_median,
    scores.removed_pct,
    scores.n_sites,
    scores.coverage_pct,
    beside.like_for_like,
    beside.shuffled,
    beside.held_out,
    beside.alone_pct
from scores
left join beside using (model, flux, filter)
where list_contains(getvariable('models'), model)
order by model, flux, filter
