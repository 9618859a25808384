"""Intervals for iNMV and the share won, from resamples of sites or, if they are few, of weeks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.scores import Scores
from lsm_duck.analysis.selections import UNFILTERED
from lsm_duck.metrics.resampling import block_weights, interval, resampled_ratios
from lsm_duck.metrics.verdicts import Estimate, verdict

Name = tuple[str, str]


class Draws(NamedTuple):
    """One model and flux. Each filter and benchmark is scored on the same resamples."""

    model: str
    flux: str
    resampled: str
    # The mean in each resample, and how many of the sites or weeks count towards it. That is iNMV
    # for ("filter", name) and ("benchmark", name), and the share won for ("won", benchmark).
    means: dict[Name, NDArray]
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
            rows = weekly.summaries.filter(model=model, flux=flux).unique(["site", "filter"])
            weeks = dict(rows.group_by("filter").agg(col("weeks").sum()).rows())
            blocks = [
                weeks[name if kind == "filter" else UNFILTERED.filter] for kind, name in names
            ]
        else:
            names, sums, counts = _sums(own, "site")
            weights = block_weights(sums.shape[1], resamples, seed)
            blocks = np.count_nonzero(counts, axis=1).tolist()
        means = dict(zip(names, resampled_ratios(sums, counts, weights), strict=True))
        resampled = "weeks" if is_weekly else "sites"
        yield Draws(model, flux, resampled, means, dict(zip(names, blocks, strict=True)))


def _named_terms(scores: Scores) -> pl.DataFrame:
    named = (
        ("filter", scores.terms, "filter", "term"),
        ("benchmark", scores.benchmark_terms, "benchmark", "term"),
        ("won", scores.contests, "benchmark", "won"),
    )
    return pl.concat(
        rows.select("draw", "model", "flux", "site", term=value, kind=pl.lit(kind), name=name)
        for kind, rows, name, value in named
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
        unfiltered = each.means.get(("filter", UNFILTERED.filter), np.nan)
        for (kind, name), inmv in each.means.items():
            if kind == "filter":
                with np.errstate(invalid="ignore", divide="ignore"):
                    improvement = 100 * (unfiltered - inmv) / np.abs(unfiltered)
                ends = each.ends("inmv", (kind, name), inmv)
                ends |= each.ends("improvement", (kind, name), improvement)
                rows.append(each._asdict() | {"filter": name} | ends)
    return rows


def head_to_head(scores: Scores, draws: Iterator[Draws]) -> list[dict[str, Any]]:
    by_rival = scores.contests.group_by("model", "flux", "benchmark")
    means = {row[:3]: row[3:] for row in by_rival.agg(col("difference", "won").mean()).rows()}
    rows = []
    for each in draws:
        for name in (name for kind, name in each.means if kind == "won"):
            drawn = each.means["filter", UNFILTERED.filter] - each.means["benchmark", name]
            by_much = each.ends("difference", ("benchmark", name), drawn)
            often = each.ends("won", ("won", name), each.means["won", name])
            # A t interval, as with very few blocks, can reach past all or none.
            often = {end: float(np.clip(value, 0, 100)) for end, value in often.items()}
            difference, share = means[each.model, each.flux, name]
            judged = verdict(
                Estimate(difference, *by_much.values()), Estimate(share, *often.values())
            )
            row = {"benchmark": name, "difference": difference, "won_pct": share, "verdict": judged}
            rows.append(each._asdict() | row | by_much | often)
    return rows
