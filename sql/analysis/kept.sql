-- One row per timestep of one site: whether a weather filter keeps it.
-- Where the condition is unknown, the timestep is dropped.
{% if condition %}
    select
        coalesce((
            {{ condition }}
        ), false) as kept
    from observations
    -- A subquery in the user's condition could change the order of the rows.
    order by time
{% else %}
    {% set built_in = {'physical': physical, 'daytime': daytime, 'windy': windy} %}
    select coalesce({{ built_in[name]() }}, false) as kept
    from observations
{% endif %}
