-- One row per model, flux and cell with a judged timestep.
{% for flux in fluxes %}
    select
        model,
        '{{ flux }}' as flux,
        cell,
        {% for driver in limits %}
            {{ bin_in('cell', driver) }} as {{ driver }}_bin,
        {% endfor %}
        {{ flux }}_n::bigint as n,
        {{ flux }}_losses::bigint as losses,
        {{ loss_ratio(flux ~ '_losses', flux ~ '_n') }} as loss_ratio
    from cell_counts
    where {{ flux }}_n > 0
    {{ 'union all' if not loop.last }}
{% endfor %}
