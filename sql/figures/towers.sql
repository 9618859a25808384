-- One row per site, and whether its files say that they are synthetic.
select
    site,
    coalesce(source ilike '%synthetic%', false) as synthetic
from sites
order by site
