-- One row per timestep that a loss-ratio filter drops for any model and flux, with their flags.
with verdicts as (
    select
        {% for threshold in thresholds %}
            0::bigint
            {% for slot, flux in series %}
                -- In integers, so that a ratio exactly on the threshold is dropped.
                | if(
                    m{{ slot }}_{{ flux }}_losses > 0
                    and m{{ slot }}_{{ flux }}_losses * 100::bigint
                    >= m{{ slot }}_{{ flux }}_n * {{ threshold }}::bigint,
                    {{ flag(slot, flux) }},
                    0
                )
            {% endfor %} as lrf{{ threshold }},
        {% endfor %}
        {{ 'odd_week,' if held_out }}
        cell
    from cell_counts
)

select
    {% for threshold in thresholds %}
        verdicts.lrf{{ threshold }},
    {% endfor %}
    loss_flags.site,
    loss_flags.step
from loss_flags
inner join verdicts
    on
        loss_flags.cell = verdicts.cell
        {% if held_out %}
            -- Cells chosen in odd weeks are dropped from even weeks, and the other way round.
            and loss_flags.odd_week = (not verdicts.odd_week)
        {% endif %}
where verdicts.lrf{{ thresholds | min }} != 0
