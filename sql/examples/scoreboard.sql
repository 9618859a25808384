-- Each evaluated model's iNMV with its interval and median, and the benchmarks that it beats.
select
    scores.flux,
    scores.model,
    round(scores.coverage_pct, 1) as coverage_pct,
    round(scores.inmv, 2) as inmv,
    round(score_intervals.inmv_low, 2) as low,
    round(score_intervals.inmv_high, 2) as high,
    round(scores.inmv_median, 2) as median,
    (
        select string_agg(head_to_head.benchmark, ', ' order by head_to_head.benchmark)
        from head_to_head
        where
            head_to_head.model = scores.model
            and head_to_head.flux = scores.flux
            and head_to_head.verdict = 'beats'
    ) as beats
from scores
inner join models using (model)
left join score_intervals using (model, flux, filter)
where models.evaluated and scores.filter = 'none'
order by scores.flux, scores.inmv
