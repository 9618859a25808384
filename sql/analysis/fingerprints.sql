-- One row per driver pair and pixel of one model and flux, pooling the timesteps of all sites.
with pooled as (
    select
        pair,
        x_bin,
        y_bin,
        sum({{ column(model, flux, 'n') }})::bigint as n,
        sum({{ column(model, flux, 'losses') }})::bigint as losses,
        sum({{ column(model, flux, 'error') }}) as error,
        count(*) as n_sites
    from site_pixels
    where {{ column(model, flux, 'n') }} > 0
    group by pair, x_bin, y_bin
)

{% for x, y in pairs %}
    select
        {{ pixel_columns(x, y) }},
        n,
        losses,
        {{ loss_ratio('losses', 'n') }} as loss_ratio,
        error / n as mean_error,
        n_sites
    from pooled
    where pair = {{ loop.index0 }}
    {{ 'union all' if not loop.last }}
{% endfor %}
order by x_variable, y_variable, x_bin, y_bin
