-- One row per model and flux: the share of judged timesteps that are alone in their cell.
{% for flux in fluxes %}
    select
        model,
        '{{ flux }}' as flux,
        100 * count_if({{ flux }}_n = 1) / nullif(sum({{ flux }}_n), 0) as alone_pct
    from cell_counts
    group by model
    {{ 'union all' if not loop.last }}
{% endfor %}
