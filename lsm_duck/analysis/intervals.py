"""Intervals for iNMV, from resamples of sites or, where there are few, of weeks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.scores import IS_UNFILTERED, Scores
from lsm_duck.analysis.selections import UNFILTERED
from lsm_duck.metrics.resampling import block_weights, interval, resampled_ratios

Name = tuple[str, str]


class Draws(NamedTuple):
    """One model and flux. Each filter and benchmark is scored on the same resamples."""

    model: str
    flux: str
    resampled: str
    # By ("filter", name) or ("benchmark", name): iNMV in each resample, and how many of the
    # sites or weeks count towards it.
    inmv: dict[Name, NDArray]
    blocks: dict[Name, int]

    def ends(self, column: str, name: Name, values: NDArray) -> dict[str, Any]:
        low, high = (float(end) for end in interval(values, self.blocks[name]))
        return {f"{column}_low": low, f"{column}_high": high}


def all_draws(
    scores: Scores, weekly: Scores, evaluated: list[str], resamples: int, seed: int
) -> Iterator[Draws]:
    by_week = _named_terms(weekly).partition_by("model", "flux", as_dict=True)
    terms = _named_terms(scores).filter(col("model").is_in(evaluated))
    for (model, flux), own in sorted(terms.partition_by("model", "flux", as_dict=True).items()):
        if is_weekly := (model, flux) in by_week:
            names, sums, counts = _sums(by_week[model, flux], "draw")
            weights = np.eye(sums.shape[1])
            rows = weekly.statistics.filter(model=model, flux=flux).unique(["site", "filter"])
            weeks = dict(rows.group_by("filter").agg(col("weeks").sum()).rows())
            blocks = [
                weeks[name if kind == "filter" else UNFILTERED.filter] for kind, name in names
            ]
        else:
            names, sums, counts = _sums(own, "site")
            weights = block_weights(sums.shape[1], resamples, seed)
            blocks = np.count_nonzero(counts, axis=1).tolist()
        inmv = dict(zip(names, resampled_ratios(sums, counts, weights), strict=True))
        resampled = "weeks" if is_weekly else "sites"
        yield Draws(model, flux, resampled, inmv, dict(zip(names, blocks, strict=True)))


def _named_terms(scores: Scores) -> pl.DataFrame:
    keys = "draw", "model", "flux", "site", "term"
    return pl.concat(
        terms.select(*keys, kind=pl.lit(kind), name=kind)
        for kind, terms in (("filter", scores.terms), ("benchmark", scores.benchmark_terms))
    )


def _sums(terms: pl.DataFrame, block: str) -> tuple[list[Any], NDArray, NDArray]:
    """The sum and the count of the terms, by name (row) and `block` (column)."""
    names = terms.select("kind", "name").unique().sort("kind", "name").rows()
    rows, columns = (
        terms.select(key.rank("dense") - 1).to_series().to_numpy()
        for key in (pl.struct("kind", "name"), col(block))
    )
    sums, counts = np.zeros((2, len(names), columns.max() + 1))
    np.add.at(sums, (rows, columns), terms["term"].to_numpy())
    np.add.at(counts, (rows, columns), 1)
    return names, sums, counts


def score_intervals(draws: Iterator[Draws]) -> list[dict[str, Any]]:
    rows = []
    for each in draws:
        unfiltered = each.inmv.get(("filter", UNFILTERED.filter), np.nan)
        for (kind, name), inmv in each.inmv.items():
            if kind == "filter":
                with np.errstate(invalid="ignore", divide="ignore"):
                    improvement = 100 * (unfiltered - inmv) / np.abs(unfiltered)
                ends = each.ends("inmv", (kind, name), inmv)
                ends |= each.ends("improvement", (kind, name), improvement)
                rows.append(each._asdict() | {"filter": name} | ends)
    return rows


def head_to_head(scores: Scores, draws: Iterator[Draws]) -> list[dict[str, Any]]:
    own = _means(scores.terms.filter(IS_UNFILTERED), "model", "flux")
    theirs = _means(scores.benchmark_terms, "model", "flux", "benchmark")
    rows = []
    for each in draws:
        unfiltered = each.inmv.get(("filter", UNFILTERED.filter))
        for (kind, name), inmv in each.inmv.items():
            if kind == "benchmark" and unfiltered is not None:
                ends = each.ends("difference", (kind, name), unfiltered - inmv)
                low, high = ends.values()
                row = {
                    "benchmark": name,
                    "difference": own[each.model, each.flux] - theirs[each.model, each.flux, name],
                    "verdict": "beats" if high < 0 else "loses" if low > 0 else "unclear",
                }
                rows.append(each._asdict() | row | ends)
    return rows


def _means(terms: pl.DataFrame, *keys: str) -> dict[tuple[Any, ...], float]:
    return {row[:-1]: row[-1] for row in terms.group_by(keys).agg(col("term").mean()).rows()}
