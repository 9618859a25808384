-- The ranks of one of Haughton's experiments, simplest model first.
select *
from query_table(getvariable('ranked'))
where list_contains(getvariable('fluxes'), flux)
order by position
