"""What fixing a condition is worth: iNMV with the best models' mean in the model's place there."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from polars import col

from lsm_duck.analysis.conditions.search import Found
from lsm_duck.analysis.contest import SiteRows
from lsm_duck.analysis.scores import IS_UNFILTERED, Scores
from lsm_duck.analysis.selections import NO_CONTROL
from lsm_duck.analysis.site_summaries import Row
from lsm_duck.analysis.study import Settings
from lsm_duck.metrics.summariser import Summariser


def fixed_summaries(rows: SiteRows, flux: str, found: Sequence[Found]) -> Iterator[Row]:
    """Each fixed model is scored as a filter is, under its condition's predicate as a name.

    At each site the thresholds are those that other sites chose, so that choosing gains nothing.
    Where a best model has no value nothing is fixed, but the site counts, as it does in iNMV.
    """
    if not found or rows.contest.model not in rows.site.simulations:
        return
    (observed, simulated, *rivals), counted = rows.series(flux).stacked, rows.series(flux).counted
    summariser, best = Summariser(observed), np.mean(rivals, axis=0)
    for each in found:
        inside = each.meets_held_out(rows) & counted
        (summary,) = summariser.summarise(np.where(inside, best, simulated))
        key = rows.site.name, flux, rows.contest.model, each.predicate, NO_CONTROL, None
        yield 0, 0, *key, False, *summary.for_seven()


def with_worth(
    conditions: pl.DataFrame, summaries: pl.DataFrame, settings: Settings
) -> pl.DataFrame:
    """Add inmv and inmv_if_fixed to rows of model, flux and predicate.

    `summaries` has the fixed models', and the unfiltered ones of the models and the benchmarks.
    """
    scores = Scores(summaries, settings.roles["benchmarks"], settings.analysis.as_published).table()
    whole = scores.filter(IS_UNFILTERED).select("model", "flux", "inmv")
    fixed = scores.select("model", "flux", predicate=col("filter"), inmv_if_fixed=col("inmv"))
    return conditions.join(whole, ["model", "flux"], "left", maintain_order="left").join(
        fixed, ["model", "flux", "predicate"], "left", maintain_order="left"
    )
