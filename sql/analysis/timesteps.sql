-- One row per timestep of one site: its cell, the fluxes to score, and the bar that a model's
-- error must pass to be a loss. `site_rows` has the observations and the best models side by side.
with scored as (
    select
        * exclude ({{ fluxes | join(', ') }}),
        {% for flux in fluxes %}
            {% if measured_only %}
                case when {{ flux }}_measured then {{ flux }} end as {{ flux }},
            {% else %}
                {{ flux }},
            {% endif %}
        {% endfor %}
        {{ cell_key() }} as cell
    from site_rows
)

select
    {% for flux in fluxes %}
        {{ flux }},
        {% if best %}
            -- greatest skips NULL, and a timestep is judged only if every best model has a value.
            case
                when {% for slot in best %} best{{ slot }}_{{ flux }} is not null and {% endfor %} true
                    then greatest(
                        {% for slot in best %}
                            abs({{ signed_error('best' ~ slot ~ '_' ~ flux, flux) }})
                            {{ ',' if not loop.last }}
                        {% endfor %}
                    )
            end as {{ flux }}_bar,
        {% else %}
            null::double as {{ flux }}_bar,
        {% endif %}
    {% endfor %}
    cell
from scored
