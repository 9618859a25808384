-- One model's bias and loss ratio as the air gets drier, in steps of 5 hPa.
with weather as (
    select
        site,
        time,
        5 * floor(VPD / 5) as vpd_from
    from observations
)

select
    errors.model,
    errors.flux,
    weather.vpd_from,
    count(*) as n,
    round(avg(errors.error), 1) as bias,
    round({{ loss_ratio('count_if(errors.is_loss)', 'count(errors.is_loss)') }}) as loss_pct
from errors
inner join weather using (site, time)
where errors.model = {{ model }} and errors.flux = {{ flux }}
group by all
order by weather.vpd_from
