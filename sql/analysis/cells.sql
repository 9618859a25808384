-- One row per timestep: its cell, which is the bins of all the drivers as one number.
-- `side_by_side` has the tower's columns, and a column for each model and flux.
select
    *,
    {{ cell_key() }} as cell
from side_by_side
