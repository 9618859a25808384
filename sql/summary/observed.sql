-- One row per variable: how many values the towers have, and how many of them were measured.
select
    data_quality.variable,
    round(sum(sites.timesteps * data_quality.present_pct) / 100) as present,
    round(sum(sites.timesteps * data_quality.measured_pct) / 100) as measured
from data_quality
inner join sites using (site)
group by data_quality.variable
