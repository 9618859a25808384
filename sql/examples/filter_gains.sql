-- What each filter does to one model's iNMV, beside its controls.
-- Each control is an iNMV too. Like for like scores the benchmarks on the kept timesteps,
-- shuffled mixes up the weather at random, and held out chooses the filter on other weeks.
select
    scores.model,
    scores.flux,
    scores.filter,
    round(scores.removed_pct) as removed_pct,
    round(scores.inmv, 2) as inmv,
    {% for control in ['like_for_like', 'shuffled', 'held_out'] %}
        round(max(controls.inmv) filter (where controls.control = '{{ control }}'), 2)
            as {{ control }},
    {% endfor %}
    round(max(controls.alone_pct)) as alone_pct
from scores
left join controls using (model, flux, filter)
where scores.model = {{ model }}
group by all
order by scores.flux, removed_pct
