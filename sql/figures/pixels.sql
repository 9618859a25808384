-- The fingerprints of the chosen models and fluxes.
select * -- noqa: AM04
from fingerprints
where list_contains(getvariable('models'), model) and list_contains(getvariable('fluxes'), flux)
