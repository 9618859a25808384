"""Weather filters, built in or the user's own: conditions on a site's columns."""

from collections.abc import Iterator, Mapping, Sequence

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lsm_duck.analysis.expressions import check_condition
from lsm_duck.analysis.site_columns import all_columns, read_columns
from lsm_duck.analysis.study import FilterCounts, SiteColumns
from lsm_duck.catalog.spec import Catalog
from lsm_duck.core.errors import UserError
from lsm_duck.core.names import mentioned
from lsm_duck.lake.database import cause_of, select
from lsm_duck.lake.tables.definition import Contents
from lsm_duck.lake.templates import render


def filter_problems(catalog: Catalog) -> Iterator[str]:
    """Each filter must be true or false of one row, and always the same for that row."""
    for name, text in catalog.filters.items():
        if reason := check_condition(text, all_columns(Contents.of(catalog))):
            yield _wrong(name, reason)


def apply_weather_filters(
    sites: Sequence[SiteColumns],
    conditions: Mapping[str, str | None],
    contents: Contents,
    model: str | None = None,
) -> dict[str, NDArray[np.bool_]]:
    """Whether each filter keeps each timestep of the sites, laid end to end.

    A built-in one has no condition. The states that they name are those of `model`.
    """
    query = render("analysis/weather_filters", filters=conditions.items())
    used = mentioned(query, (each.name for each in all_columns(contents)))
    observations = pa.concat_tables(read_columns(site, used, model) for site in sites)
    try:
        kept = select(query, observations=observations)
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        names = "` or `filters.".join(sorted(name for name, text in conditions.items() if text))
        raise UserError(_wrong(names, cause_of(error))) from error
    return {name: kept[index].to_numpy() for index, name in enumerate(conditions)}


def count_outcomes(
    site: SiteColumns, by_model: Mapping[str | None, Mapping[str, str]], contents: Contents
) -> FilterCounts:
    """Summed over the models whose states they name. The other filters come under None."""
    true, false = dict[str, int](), dict[str, int]()
    for model, conditions in by_model.items():
        opposites = {name: f"not (\n{text}\n)" for name, text in conditions.items()}
        for counts, wanted in ((true, conditions), (false, opposites)):
            for name, kept in apply_weather_filters([site], wanted, contents, model).items():
                counts[name] = counts.get(name, 0) + int(np.count_nonzero(kept))
    return FilterCounts(true=true, false=false)


def _wrong(name: str, reason: str) -> str:
    return (
        f"`filters.{name}` cannot be used: {reason}\n"
        "Write a condition on the columns of `observations`, on `igbp` or on a model's states, "
        "such as Tair > 303 and VPD > 30."
    )
