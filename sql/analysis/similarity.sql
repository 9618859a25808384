-- One row per ordered pair of fingerprints that share a flux or a model.
-- Thin pixels are left out: their ratios are mostly noise.
with solid as (
    select
        model,
        flux,
        x_variable,
        y_variable,
        x_bin,
        y_bin,
        loss_ratio
    from fingerprints
    where n >= 30
),

compared as (
    {% for shared, different in [('flux', 'model'), ('model', 'flux')] %}
        select
            one.model,
            one.flux,
            other.model as other_model,
            other.flux as other_flux,
            count(*) as pixels,
            corr(one.loss_ratio, other.loss_ratio) as correlation,
            avg(abs(one.loss_ratio - other.loss_ratio)) as mean_difference
        from solid as one
        inner join solid as other
            on
                one.{{ shared }} = other.{{ shared }}
                and one.x_variable = other.x_variable
                and one.y_variable = other.y_variable
                and one.x_bin = other.x_bin
                and one.y_bin = other.y_bin
        where one.{{ different }} != other.{{ different }}
        group by all
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select * replace (case when isfinite(correlation) then correlation end as correlation)
from compared
order by model, flux, other_model, other_flux
