-- One row per cell, pooling all sites: judged timesteps and losses for each model and flux.
-- For the held-out control, odd and even weeks are counted apart.
select
    {% for slot, flux in series %}
        {{ count_flag('judged', slot, flux) }} as m{{ slot }}_{{ flux }}_n,
        {{ count_flag('lost', slot, flux) }} as m{{ slot }}_{{ flux }}_losses,
    {% endfor %}
    {{ 'odd_week,' if held_out }}
    cell
from loss_flags
group by {{ 'odd_week,' if held_out }} cell
