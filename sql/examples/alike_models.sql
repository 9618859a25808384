-- The pairs of models that lose in the most similar weather.
select
    flux,
    model,
    other_model,
    round(correlation, 2) as correlation,
    round(mean_difference, 1) as mean_difference
from similarity
where flux = other_flux and model < other_model
order by correlation desc nulls last
limit 15
