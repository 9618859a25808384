-- One row per timestep of one site: its week, and whether it meets each condition.
-- The figures come from the very predicates that are printed.
-- sqlfluff:templater:jinja:context:predicates:['Wind > 2']
select
    {% for predicate in predicates %}
        coalesce({{ predicate }}, false) as meets_{{ loop.index0 }},
    {% endfor %}
    {{ week('time') }} as week
from observations
