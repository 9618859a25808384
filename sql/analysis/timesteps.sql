-- One row per timestep of one site: its cell, the fluxes to score, and the bar that a model's
-- error must pass to be a loss. `site_rows` has the observations and the best models side by side.
with scored as (
    select
        {% for flux in fluxes %}
            case when {{ flux ~ '_measured' if measured_only else 'true' }} then {{ flux }} end
                as {{ flux }},
            {% for slot in best %}
                abs({{ signed_error('best' ~ slot ~ '_' ~ flux, flux) }}) as {{ flux }}_{{ slot }},
            {% endfor %}
        {% endfor %}
        {{ cell_key() }} as cell
    from site_rows
)

select
    {% for flux in fluxes %}
        {{ flux }},
        -- greatest skips NULL, but a timestep is judged only if every best model has a value.
        case
            when {{ flux }} is null then null
            {% for slot in best %}
                when {{ flux }}_{{ slot }} is null then null
            {% endfor %}
            else greatest(
                {% for slot in best %}
                    {{ flux }}_{{ slot }},
                {% endfor %}
                null::double
            )
        end as {{ flux }}_bar,
    {% endfor %}
    cell
from scored
