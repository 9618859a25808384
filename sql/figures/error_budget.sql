-- The chosen models' error budgets, site by site.
select * -- noqa: AM04
from error_budget
where list_contains(getvariable('models'), model)
