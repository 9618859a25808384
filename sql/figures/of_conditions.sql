-- The chosen models' and fluxes' rows in `conditions`, or in a table that goes with it.
select * -- noqa: AM04
from query_table(getvariable('rows_of'))
where
    list_contains(getvariable('models'), model)
    and list_contains(getvariable('fluxes'), flux)
