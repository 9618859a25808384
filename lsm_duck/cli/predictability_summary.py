"""The few lines with which each experiment ends."""

from collections.abc import Callable, Sequence
from itertools import groupby

from lsm_duck.core.empirical_models import LETTERS_MEANING
from lsm_duck.core.names import abridge
from lsm_duck.core.text import number, text_table, wrap
from lsm_duck.empirical.experiments.designs import EXPERIMENTS
from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake

FAILURES_NAMED = 3
RANK_MEANING = (
    "The models are ranked at each site on each of ten metrics, with 1 for the best, and those "
    "ranks are averaged."
)


def summarise(lake: Lake, experiments: Sequence[str]) -> str:
    parts = []
    with lake.connect([table for name in experiments for table in EXPERIMENTS[name]]) as connection:
        for name in experiments:
            title, describe = SECTIONS[name]
            table = EXPERIMENTS[name][0]
            lines = [
                f"{title} ({', '.join(EXPERIMENTS[name])})",
                describe(connection, table, lake.fluxes),
            ]
            if name not in ("correlations", "greedy"):
                lines += _failures(connection, table)
            parts.append("\n".join(lines))
    legend = [RANK_MEANING] if set(experiments) - {"correlations"} else []
    return "\n\n".join([*parts, wrap(" ".join([*legend, LETTERS_MEANING]))])


def _rank_columns(fluxes: Sequence[str]) -> str:
    return ", ".join(f"max(mean_rank) filter (flux = '{flux}')" for flux in fluxes)


def _ranks(connection: Connection, table: str, fluxes: Sequence[str]) -> str:
    rows = connection.sql(
        f"select model, {_rank_columns(fluxes)} from {table} where metric_group = 'all' "
        "group by model, position order by position"
    ).fetchall()
    return text_table(["model", *fluxes], [[row[0], *map(number, row[1:])] for row in rows])


def _gains(connection: Connection, table: str, fluxes: Sequence[str]) -> str:
    """For each variable, the best of its 243-cluster models against STH_km243."""
    label = "tried.lag" if table == "lag_sweep" else "''"
    rows = connection.sql(
        f"""
        select variable, flux, arg_min({label}, (tried.mean_rank, tried.position)),
            max(plain.mean_rank - tried.mean_rank)
        from {table} as tried join {table} as plain using (variable, flux, metric_group)
        where metric_group = 'all' and plain.model = 'STH_km243'
            and not tried.baseline and suffix(tried.model, '_km243')
        group by variable, flux order by variable
        """
    ).fetchall()
    lines = []
    for variable, own in groupby(rows, lambda row: row[0]):
        cells = {flux: "-" if gain is None else f"{lag} {gain:+.2f}" for _, flux, lag, gain in own}
        lines.append([variable, *(cells[flux] for flux in fluxes)])
    return text_table(["variable", *fluxes], lines)


def _correlations(connection: Connection, table: str, fluxes: Sequence[str]) -> str:
    columns = ", ".join(f"max(correlation) filter (y = '{flux}')" for flux in fluxes)
    rows = connection.sql(
        f"select x, {columns} from {table} group by x, x_position order by x_position"
    ).fetchall()
    return text_table(["", *fluxes], [[row[0], *map(number, row[1:])] for row in rows])


def _members(connection: Connection, table: str, fluxes: Sequence[str]) -> str:
    rows = connection.sql(
        f"select model, reason, error_correlation, {_rank_columns(fluxes)} from {table} "
        "group by model, reason, error_correlation, position order by position"
    ).fetchall()
    lines = [[*row[:2], *map(number, row[2:])] for row in rows]
    return text_table(["model", "chosen as", "correlation", *fluxes], lines, left=2)


def _failures(connection: Connection, table: str) -> list[str]:
    rows = connection.sql(
        f"select failure, list_sort(list(distinct model)) from {table} "
        "where failure is not null group by failure order by failure"
    ).fetchall()
    return [wrap(f"Not trained: {abridge(models, FAILURES_NAMED)}: {why}.") for why, models in rows]


SECTIONS: dict[str, tuple[str, Callable[[Connection, str, Sequence[str]], str]]] = {
    "clusters": ("Rank by number of clusters", _ranks),
    "variables": ("Ranks gained by adding one input to STH_km243", _gains),
    "lags": ("Ranks gained by adding to STH_km243 a variable's mean over its best window", _gains),
    "correlations": ("Correlation with the fluxes", _correlations),
    "ensemble": ("Rank in Haughton's ensemble", _ranks),
    "greedy": ("Models that make different mistakes, and their ranks", _members),
}
