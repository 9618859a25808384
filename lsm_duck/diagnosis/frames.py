"""The results as polars frames, for a notebook or a program."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict

import polars as pl

from lsm_duck.analysis.budget import ENERGY
from lsm_duck.diagnosis.results import (
    BudgetPart,
    Change,
    Condition,
    Figures,
    FluxComparison,
    FluxExplanation,
    Group,
)
from lsm_duck.lake.tables.definition import Record
from lsm_duck.metrics.verdicts import Estimate


def explanation_tables(
    fluxes: Collection[FluxExplanation], energy: Sequence[BudgetPart]
) -> dict[str, pl.DataFrame]:
    budgets = {each.flux: each.budget for each in fluxes} | {ENERGY: energy}
    return {
        "overall": _frame(map(_overall, fluxes)),
        "budget": _frame({"flux": f, **asdict(part)} for f in budgets for part in budgets[f]),
        "conditions": _frame(row for f in fluxes for row in _conditions(f.flux, f.conditions)),
        "groups": _frame(_group(f.flux, group) for f in fluxes for group in f.groups),
    }


def comparison_tables(fluxes: Collection[FluxComparison]) -> dict[str, pl.DataFrame]:
    return {
        "overall": _frame(map(_overall, fluxes)),
        "metrics": _frame(
            {"flux": f.flux, **_change(each)}
            for f in fluxes
            for each in (f.inmv, *f.metrics)
            if each
        ),
        "worse": _frame(row for f in fluxes for row in _conditions(f.flux, f.worse)),
        "better": _frame(row for f in fluxes for row in _conditions(f.flux, f.better)),
        "vegetation": _frame(_group(f.flux, group) for f in fluxes for group in f.vegetation),
        "sites": _frame(_group(f.flux, group) for f in fluxes for group in f.sites),
        "groups": _frame(_group(f.flux, group) for f in fluxes for group in f.groups),
    }


def _frame(records: Iterable[Record]) -> pl.DataFrame:
    return pl.DataFrame(list(records), infer_schema_length=None)


def _overall(flux: FluxExplanation | FluxComparison) -> Record:
    named = {"flux": flux.flux, "verdict": flux.verdict, "coverage_pct": flux.coverage_pct}
    return named | _figures(flux.overall)


def _conditions(flux: str, conditions: Sequence[Condition]) -> list[Record]:
    names = "words", "predicate", "confirmed_on", "excess_pct", "concentration", "inmv_if_fixed"
    return [
        {
            "flux": flux,
            "rank": rank,
            **{n: getattr(each, n) for n in names},
            **_figures(each.figures),
        }
        for rank, each in enumerate(conditions, 1)
    ]


def _group(flux: str, group: Group) -> Record:
    inmv = {"inmv_a": group.inmv.a, "inmv_b": group.inmv.b} if group.inmv else {}
    return {"flux": flux, "name": group.name, **inmv, **_figures(group.figures)}


def _change(change: Change) -> Record:
    return {**vars(change), **_estimate("change", change.change)}


def _figures(figures: Figures) -> dict[str, object]:
    estimates = _estimate("excess", figures.excess) | _estimate("loss_ratio", figures.loss_ratio)
    return vars(figures) | estimates


def _estimate(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
