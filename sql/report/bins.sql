-- One row per driver and bin that holds a judged timestep: its edges.
{% for axis in 'xy' %}
    select
        {{ axis }}_variable as driver,
        {{ axis }}_bin as bin,
        {{ axis }}_low as low,
        {{ axis }}_high as high
    from fingerprints
    where {{ axis }}_bin is not null
    {{ 'union' if not loop.last }}
{% endfor %}
order by driver, bin
