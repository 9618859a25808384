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


class Draws(NamedTuple):
    """One model and flux. Each filter and benchmark is scored on the same resamples."""

    model: str
    flux: str
    resampled: str
    blocks: int
    # iNMV in each resample, by ("filter", name) or ("benchmark", name).
    inmv: dict[tuple[str, str], NDArray]

    def ends(self, name: str, values: NDArray) -> dict[str, Any]:
        low, high = (float(end) for end in interval(values, self.blocks))
        return {f"{name}_low": low, f"{name}_high": high}


def all_draws(
    scores: Scores, weekly: Scores, evaluated: list[str], resamples: int, seed: int
) -> Iterator[Draws]:
    by_week = _named_terms(weekly).partition_by("model", "flux", as_dict=True)
    terms = _named_terms(scores).filter(col("model").is_in(evaluated))
    for (model, flux), own in sorted(terms.partition_by("model", "flux", as_dict=True).items()):
        if (model, flux) in by_week:
            names, sums, counts = _sums(by_week[model, flux], "draw")
            weeks = weekly.statistics.filter(model=model, flux=flux).unique("site")["weeks"].sum()
            draws = resampled_ratios(sums, counts, np.eye(sums.shape[1]))
            yield Draws(model, flux, "weeks", int(weeks), dict(zip(names, draws, strict=True)))
        else:
            names, sums, counts = _sums(own, "site")
            draws = resampled_ratios(sums, counts, block_weights(sums.shape[1], resamples, seed))
            yield Draws(model, flux, "sites", sums.shape[1], dict(zip(names, draws, strict=True)))


def _named_terms(scores: Scores) -> pl.DataFrame:
    keys = "draw", "model", "flux", "site", "term"
    return pl.concat(
        terms.select(*keys, kind=pl.lit(kind), name=kind)
        for kind, terms in (("filter", scores.terms), ("benchmark", scores.benchmark_terms()))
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
                ends = each.ends("inmv", inmv) | each.ends("improvement", improvement)
                rows.append(each._asdict() | {"filter": name} | ends)
    return rows


def head_to_head(scores: Scores, draws: Iterator[Draws]) -> list[dict[str, Any]]:
    own = _means(scores.terms.filter(IS_UNFILTERED), "model", "flux")
    theirs = _means(scores.benchmark_terms(), "model", "flux", "benchmark")
    rows = []
    for each in draws:
        unfiltered = each.inmv.get(("filter", UNFILTERED.filter))
        for (kind, name), inmv in each.inmv.items():
            if kind == "benchmark" and unfiltered is not None:
                ends = each.ends("difference", unfiltered - inmv)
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
