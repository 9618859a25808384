-- One row per cell, pooling all sites: judged timesteps and losses for each model and flux.
-- For the held-out control, odd and even weeks are counted apart.
select
    -- Models and fluxes that are judged on the same timesteps share one count.
    {% for slot, flux in alike.values() | unique %}
        {{ count_flag('judged', slot, flux) }} as m{{ slot }}_{{ flux }}_n,
    {% endfor %}
    {% for slot, flux in alike %}
        {{ count_flag('lost', slot, flux) }} as m{{ slot }}_{{ flux }}_losses,
    {% endfor %}
    {{ 'odd_week,' if held_out }}
    cell
from loss_flags
group by {{ 'odd_week,' if held_out }} cell
