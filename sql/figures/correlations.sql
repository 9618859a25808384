-- The correlation matrix, in its own order.
select
    x,
    y,
    correlation
from correlations
order by x_position, y_position
