-- As benchmark_inmv.sql, for a lake without `head_to_head`: on all of the benchmark's timesteps.
select
    scores.model,
    flux,
    benchmarks.model as benchmark,
    benchmarks.inmv
from scores
inner join scores as benchmarks using (flux)
where scores.filter = 'none' and list_contains(getvariable('benchmarks'), benchmarks.model)
order by all
