-- The cells, or kinds of weather, that hold most of one model's losses.
-- Each driver's column gives the value at which its bin starts.
select
    model,
    flux,
    {% for driver in limits %}
        round({{ bin_edge(driver, driver ~ '_bin') }}, 4) as {{ driver }},
    {% endfor %}
    n,
    losses,
    round(loss_ratio) as loss_pct
from loss_cells
where model = {{ model }} and flux = {{ flux }}
order by losses desc, cell asc
limit 15
