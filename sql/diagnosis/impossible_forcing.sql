-- One row per timestep of one site: whether its air holds more water, or less, than any air can.
select coalesce(not ({{ physical() }}), false) as impossible
from observations
