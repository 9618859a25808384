-- One row per pair of fingerprints that share a flux or a model, the most alike first.
select
    model,
    flux,
    other_model,
    other_flux,
    correlation
from similarity
where correlation is not null
order by flux asc, model asc, correlation desc, other_model asc, other_flux asc
