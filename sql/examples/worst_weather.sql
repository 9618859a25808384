-- The fingerprint pixels of 100 timesteps or more in which one model loses most often.
select
    model,
    flux,
    format('{} {:g} to {:g}', x_variable, x_low, x_high) as x_range,
    format('{} {:g} to {:g}', y_variable, y_low, y_high) as y_range,
    n,
    n_sites,
    round(loss_ratio) as loss_pct,
    round(mean_error, 1) as bias
from fingerprints
where model = {{ model }} and flux = {{ flux }} and n >= 100
order by loss_ratio desc, n desc
limit 15
