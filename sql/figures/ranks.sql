-- The chosen models' contests, by metric group and by metric. An empty `contest` is the empirical
-- models alone, and an empty `model` is the contest's evaluated model.
select
    * exclude (evaluated, model),
    coalesce(evaluated, '') as contest,
    case when model = evaluated then '' else model end as model
from query_table(getvariable('ranked'))
where evaluated is null or list_contains(getvariable('models'), evaluated)
