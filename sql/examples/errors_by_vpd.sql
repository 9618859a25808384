-- One model's bias and loss ratio as the air gets drier.
-- VPD's bin is read from the cell.
with binned as (
    select
        model,
        flux,
        {{ bin_in('cell', 'VPD') }} as vpd_bin,
        count(*) as n,
        round(avg(error), 1) as bias,
        round({{ loss_ratio('count_if(is_loss)', 'count(is_loss)') }}) as loss_pct
    from errors
    where model = {{ model }} and flux = {{ flux }}
    group by all
)

select
    round({{ bin_edge('VPD', 'vpd_bin') }}, 1) as vpd_from,
    * exclude (vpd_bin)
from binned
order by vpd_from
