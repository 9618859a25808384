-- One row per timestep of some sites: for which models and fluxes it is judged, and lost.
-- `site_rows` has `timesteps` and the evaluated models side by side.
select
    {{ week('time') }} as week,
    0::bigint
    {% for slot, flux in series %}
        | if(m{{ slot }}_{{ flux }} is null or {{ flux }}_bar is null, 0, {{ flag(slot, flux) }})
    {% endfor %} as judged,
    0::bigint
    {% for slot, flux in series %}
        | if(
            abs({{ signed_error('m' ~ slot ~ '_' ~ flux, flux) }}) > {{ flux }}_bar,
            {{ flag(slot, flux) }},
            0
        )
    {% endfor %} as lost
from site_rows
