-- One row per driver pair and pixel: B minus A, pooling the timesteps of all sites.
with pooled as (
    select
        pixel.pair,
        pixel.x_bin,
        pixel.y_bin,
        sum(n)::bigint as n,
        count(*)::integer as n_sites,
        {{ loss_ratio('sum(more_losses)', 'sum(judged)') }} as loss_ratio_change,
        sum(more_error) / sum(n) as absolute_error_change
    from site_differences
    group by pixel
)

{% for x, y in pairs %}
    select
        '{{ flux }}' as flux,
        {{ pixel_columns(x, y) }},
        n,
        n_sites,
        loss_ratio_change,
        absolute_error_change
    from pooled
    where pair = {{ loop.index0 }}
    {{ 'union all' if not loop.last }}
{% endfor %}
order by x_variable, y_variable, x_bin, y_bin
