-- One row per chosen model, flux and benchmark: the benchmark's own unfiltered iNMV. It is taken
-- on the model's timesteps where the lake knows that, since a model may lack sites or years.
select
    scores.model,
    scores.flux,
    {% if 'head_to_head' in tables %}
        rivals.benchmark,
        scores.inmv - rivals.difference as inmv
    {% else %}
        rivals.model as benchmark,
        rivals.inmv
    {% endif %}
from scores
{% if 'head_to_head' in tables %}
    inner join head_to_head as rivals on scores.model = rivals.model and scores.flux = rivals.flux
{% else %}
    inner join scores as rivals
        on scores.flux = rivals.flux and list_contains(getvariable('benchmarks'), rivals.model)
{% endif %}
where scores.filter = 'none' and list_contains(getvariable('models'), scores.model)
order by all
