-- The sites and metrics that add most to one model's iNMV, which is the mean of its terms.
-- A term is large where the benchmarks nearly tie, so that their span is small.
select
    model,
    flux,
    site,
    metric,
    round(term, 2) as term,
    round(value, 3) as value,
    round(span, 3) as span
from score_terms
where model = {{ model }} and flux = {{ flux }}
order by abs(term) desc
limit 10
