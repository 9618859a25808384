-- One row per chosen model, flux and scored timestep of one site, within the chosen days.
select
    model,
    flux,
    time,
    observed,
    simulated
from errors
where
    site = getvariable('site')
    and list_contains(getvariable('models'), model)
    and list_contains(getvariable('fluxes'), flux)
    and time::date >= coalesce(getvariable('first_day')::date, '-infinity'::date)
    and time::date <= coalesce(getvariable('last_day')::date, 'infinity'::date)
