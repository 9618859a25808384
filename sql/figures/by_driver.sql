-- One row per chosen model, flux, driver and bin. A fingerprint holds every judged timestep once,
-- so summing over its other driver leaves this one's bins, whichever pair is used.
with sides as (
    {% for side, other in ('xy', 'yx') %}
        select
            model,
            flux,
            {{ side }}_variable as driver,
            {{ other }}_variable as other_driver,
            ({{ side }}_low + {{ side }}_high) / 2 as x,
            {{ side }}_high - {{ side }}_low as step,
            n,
            losses,
            mean_error
        from fingerprints
        where {{ side }}_bin is not null
        {{ 'union all' if loop.first }}
    {% endfor %}
),

of_one_pair as (
    select *
    from sides
    where
        list_contains(getvariable('models'), model) and list_contains(getvariable('fluxes'), flux)
    qualify other_driver = min(other_driver) over (partition by model, flux, driver)
)

select
    model,
    flux,
    driver,
    x,
    step,
    100 * sum(losses) / sum(n) as loss_ratio,
    sum(n * mean_error) / sum(n) as mean_error
from of_one_pair
group by all
having sum(n) >= getvariable('fewest')
order by all
