-- The chosen models' contests, by metric group or by metric. An empty `contest` is the empirical
-- models alone, and an empty `model` is the contest's evaluated model.
select
    coalesce(evaluated, '') as contest,
    case when model = evaluated then '' else model end as model,
    flux,
    columns('^metric'),
    mean_rank
from query_table(getvariable('ranked'))
where evaluated is null or list_contains(getvariable('models'), evaluated)
