-- One row per timestep of one site: its week, counted from 1970.
select {{ week('time') }} as week
from timesteps
