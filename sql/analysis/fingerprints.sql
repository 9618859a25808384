-- One row per flux, driver pair and pixel of one model, pooling the timesteps of all sites.
with pooled as (
    select
        flux,
        pair,
        x_bin,
        y_bin,
        sum(n)::bigint as n,
        sum(losses)::bigint as losses,
        sum(error) as error,
        count(*) as n_sites
    from site_pixels
    where n > 0
    group by flux, pair, x_bin, y_bin
)

{% for x, y in pairs %}
    select
        flux,
        '{{ x }}' as x_variable,
        '{{ y }}' as y_variable,
        x_bin,
        y_bin,
        {{ bin_edge(x, 'x_bin') }} as x_low,
        {{ bin_edge(x, 'x_bin + 1') }} as x_high,
        {{ bin_edge(y, 'y_bin') }} as y_low,
        {{ bin_edge(y, 'y_bin + 1') }} as y_high,
        n,
        losses,
        {{ loss_ratio('losses', 'n') }} as loss_ratio,
        error / n as mean_error,
        n_sites
    from pooled
    where pair = {{ loop.index0 }}
    {{ 'union all' if not loop.last }}
{% endfor %}
order by flux, x_variable, y_variable, x_bin, y_bin
