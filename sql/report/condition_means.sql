-- One row per condition, and state or other flux: its mean, or mean error, inside and outside.
select *
from condition_means
order by flux asc, model asc, rank asc, kind desc, variable asc
