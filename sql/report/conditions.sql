-- One row per model, flux and condition: how much it holds, and what fixing it is worth.
select * exclude (held_out_predicate)
from conditions
order by flux, model, rank
