-- One row per finding, warnings first.
select
    severity,
    model,
    site,
    variable,
    message
from findings
order by severity != 'warning', model nulls first, site nulls first, variable, message
