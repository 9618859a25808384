"""The verdicts, error budgets and conditions, in words that are shared with other outputs."""

from collections.abc import Iterator

import polars as pl

from lsm_duck.analysis.headlines import read_headlines
from lsm_duck.diagnosis.budget_words import budget_sentences
from lsm_duck.lake.reader import Lake
from lsm_duck.reporting.wording import condition_sentences, with_minus_signs

# A sentence on a verdict has its benchmark.
COLUMNS = ("model", "flux", "topic", "benchmark", "text")
Sentence = tuple[str, str, str, str | None, str]


def sentences(lake: Lake, conditions: pl.DataFrame) -> pl.DataFrame:
    rows = [*_verdicts(lake), *_budgets(lake), *_conditions(conditions)]
    return pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")


def _verdicts(lake: Lake) -> Iterator[Sentence]:
    for (model, flux), headline in read_headlines(lake).items():
        for benchmark, text in headline.words.items():
            yield model, flux, "verdict", benchmark, with_minus_signs(text)
        if headline.carried:
            yield model, flux, "terms", None, with_minus_signs(headline.carried)


def _budgets(lake: Lake) -> Iterator[Sentence]:
    tables = "error_budget", "daily_peaks"
    if not {*tables} <= {*lake.tables}:
        return
    with lake.connect(tables) as connection:
        budget, peaks = (connection.table(name).pl() for name in tables)
    for (model, flux), parts in budget.group_by("model", "flux", maintain_order=True):
        for text in budget_sentences(flux, parts, peaks.filter(model=model)):
            yield model, flux, "budget", None, text


def _conditions(conditions: pl.DataFrame) -> Iterator[Sentence]:
    for (model, flux), own in conditions.group_by("model", "flux", maintain_order=True):
        for rank in own["rank"]:
            yield model, flux, f"condition {rank}", None, condition_sentences(own, rank)
