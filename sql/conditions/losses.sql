-- One row per timestep of one site and flux: whether the model lost.
select {{ is_loss('error', 'bar') }} as lost
from errors
