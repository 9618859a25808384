-- One model's bias and loss ratio by hour of the day.
select
    model,
    flux,
    hour(time) as hour_of_day,
    round(avg(observed), 1) as mean_observed,
    round(avg(error), 1) as bias,
    round({{ loss_ratio('count_if(is_loss)', 'count(is_loss)') }}) as loss_pct
from errors
where model = {{ model }} and flux = {{ flux }}
group by model, flux, hour_of_day
order by hour_of_day
