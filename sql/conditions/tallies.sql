-- One row per set of conditions met at one site, and if asked per week and group of timesteps:
-- sums of one flux's errors. A timestep is `counted` if the tower, the model and all its rivals
-- have a value. `companions` are states and other fluxes' errors, whose means are wanted too.
-- sqlfluff:templater:jinja:context:by_group:True
-- sqlfluff:templater:jinja:context:flags:['meets_0']
-- sqlfluff:templater:jinja:context:companions:['companion_0']
select
    {% if by_week %}
        {{ week('time') }} as week,
    {% endif %}
    {% if by_group %}
        group_number,
    {% endif %}
    {% for flag in flags %}
        {{ flag }},
    {% endfor %}
    {% for companion in companions %}
        count({{ companion }}) as {{ companion }}_n,
        sum({{ companion }}) as {{ companion }},
    {% endfor %}
    count(*) as n,
    count(bar) as judged,
    count_if({{ is_loss('error', 'bar') }})::bigint as losses,
    count_if({{ is_loss('rival_absolute', 'bar') }})::bigint as rival_losses,
    sum(error) as error,
    sum(rival_error) as rival_error,
    sum(abs(error)) as absolute,
    sum(rival_absolute) as rival_absolute,
    sum(abs(error - rival_error)) as departure
from site_rows
where counted
group by all
order by all
