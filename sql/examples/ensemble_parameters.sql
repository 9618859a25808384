-- Each ensemble member's iNMV beside its row of parameters.csv (or --set parameters=FILE).
-- The CSV needs a column `member`, with what {member} stands for in the model's path.
with parameters as (
    select *
    from read_csv({{ parameters | default("'parameters.csv'") }}, types = { 'member': 'varchar' })
)

select
    models.ensemble,
    models.member,
    scores.flux,
    round(scores.inmv, 3) as inmv,
    parameters.* exclude (member) -- noqa: AM04, RF02
from scores
inner join models using (model)
-- A spreadsheet turns member 007 into 7.
left join parameters on ltrim(models.member, '0') = ltrim(parameters.member, '0')
where models.ensemble is not null and scores.filter = 'none'
order by models.ensemble, scores.flux, scores.inmv
