-- One row per condition, pair of its drivers and pixel. Pairs with SWdown or hour come last:
-- most errors grow with the sun, and that says little about their cause.
select *
from condition_fingerprints
order by
    flux,
    model,
    rank,
    list_has_any([x_variable, y_variable], ['SWdown', 'hour']),
    x_variable,
    y_variable,
    x_bin,
    y_bin
