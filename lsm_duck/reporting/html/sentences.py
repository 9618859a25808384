"""The verdicts and error budgets, in the words that `build` and `explain` use."""

from collections.abc import Iterator

import polars as pl

from lsm_duck.analysis.headlines import read_headlines
from lsm_duck.diagnosis.budget_words import budget_sentences
from lsm_duck.lake.reader import Lake

# A sentence on a verdict has its benchmark.
COLUMNS = ("model", "flux", "topic", "benchmark", "text")
Sentence = tuple[str, str, str, str | None, str]


def sentences(lake: Lake) -> pl.DataFrame:
    rows = [*_verdicts(lake), *_budgets(lake)]
    return pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")


def _verdicts(lake: Lake) -> Iterator[Sentence]:
    for (model, flux), headline in read_headlines(lake).items():
        for benchmark, text in headline.words.items():
            yield model, flux, "verdict", benchmark, text
        if headline.carried:
            yield model, flux, "terms", None, headline.carried


def _budgets(lake: Lake) -> Iterator[Sentence]:
    tables = "error_budget", "daily_peaks"
    if not {*tables} <= {*lake.tables}:
        return
    with lake.connect(tables) as connection:
        budget, peaks = (connection.table(name).pl() for name in tables)
    for (model, flux), parts in budget.group_by("model", "flux", maintain_order=True):
        for text in budget_sentences(flux, parts, peaks.filter(model=model)):
            yield model, flux, "budget", None, text
