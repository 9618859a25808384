-- One row per evaluated model, flux and benchmark: the benchmark's own unfiltered iNMV. It is
-- taken on the model's timesteps, since a model may lack sites or years.
select
    model,
    flux,
    head_to_head.benchmark,
    scores.inmv - head_to_head.difference as inmv
from scores
inner join head_to_head using (model, flux)
where scores.filter = 'none'
order by all
