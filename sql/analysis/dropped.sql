-- One row per timestep that a loss-ratio filter drops for any model and flux, with their flags.
with limits as (
    -- The fewest losses that reach the threshold. In integers, so that meeting it exactly counts.
    select
        {% for threshold in thresholds %}
            {% for slot, flux in alike.values() | unique %}
                greatest(1, (m{{ slot }}_{{ flux }}_n::bigint * {{ threshold }} + 99) // 100)::int
                    as m{{ slot }}_{{ flux }}_limit{{ threshold }},
            {% endfor %}
        {% endfor %}
        *
    from cell_counts
),

verdicts as (
    select
        {% for threshold in thresholds %}
            0::bigint
            {% for (slot, flux), (n_slot, n_flux) in alike.items() %}
                {% set limit = 'm%d_%s_limit%d' % (n_slot, n_flux, threshold) %}
                | ((m{{ slot }}_{{ flux }}_losses >= {{ limit }})::bigint * {{ flag(slot, flux) }})
            {% endfor %} as lrf{{ threshold }},
        {% endfor %}
        {{ 'odd_week,' if held_out }}
        cell
    from limits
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
