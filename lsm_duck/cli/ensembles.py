"""The part of a build's summary that ranks each ensemble's members."""

from dataclasses import dataclass
from statistics import fmean, median

from lsm_duck.cli.standings import LEAST_COVERAGE_PCT
from lsm_duck.core.text import Row, first_and_last, fit_table, number, wrap
from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import render

MOST_SHOWN = 12


@dataclass
class Member:
    model: str
    scores: dict[str, float]
    # Its timesteps, over all fluxes, as a share of those of the member with the most.
    coverage_pct: float

    @property
    def is_ranked(self) -> bool:
        """A member that crashed early would be ranked on other weather than the rest."""
        return self.coverage_pct >= LEAST_COVERAGE_PCT

    def mean_rank(self, members: list["Member"]) -> float:
        """Over the fluxes. A mean of the scores would follow the one flux with the widest scale."""
        rivals = [other.scores for other in members if other.is_ranked]
        return fmean(
            1 + sum(rival.get(flux, score) < score for rival in rivals)
            for flux, score in self.scores.items()
        )


def summarise_ensembles(lake: Lake, connection: Connection) -> tuple[list[str], set[str]]:
    """A table for each ensemble, and the members that other tables can omit: all but the best."""
    if not {"models", "metrics"} <= set(lake.tables):
        return [], set()
    by_inmv = "scores" in lake.tables and bool(lake.roles["benchmarks"])
    ensembles: dict[str, list[Member]] = {}
    query = render("summary/members", by_inmv=by_inmv)
    for ensemble, model, fluxes, scores, coverage in connection.sql(query).fetchall():
        member = Member(model, dict(zip(fluxes, scores, strict=True)), coverage)
        ensembles.setdefault(ensemble, []).append(member)
    tables, others = [], set()
    measure = "iNMV" if by_inmv else "NME (median over sites)"
    for ensemble, unsorted in ensembles.items():
        members = sorted(unsorted, key=lambda m: (not m.is_ranked, m.mean_rank(unsorted)))
        title = f"Ensemble {ensemble}: {measure}, in order of mean rank over the fluxes."
        fluxes = [flux for flux in lake.fluxes if any(flux in m.scores for m in members)]
        tables.append(f"{wrap(title)}\n{_table(members, fluxes)}")
        others |= {member.model for member in members[1:]}
    return tables, others


def _table(members: list[Member], fluxes: list[str]) -> str:
    def values(member: Member) -> list[float | None]:
        return [*map(member.scores.get, fluxes), member.mean_rank(members)]

    ranked = [member for member in members if member.is_ranked]
    rows: list[Row] = [
        [str(rank), m.model, *map(number, values(m))] for rank, m in enumerate(ranked, 1)
    ]
    rows = first_and_last(rows, MOST_SHOWN)
    every = zip(*map(values, ranked), strict=True)
    columns = [[value for value in column if value is not None] for column in every]
    for label, statistic in (("median", median), ("spread", lambda x: max(x) - min(x))):
        rows.append(["", label, *(number(statistic(x) if x else None) for x in columns)])
    rows.append("The spread is the highest value less the lowest.")
    unranked = [
        f"{m.model} is not ranked: it has {m.coverage_pct:.1f} % of the others' timesteps."
        for m in members[len(ranked) :]
    ]
    rows += first_and_last(unranked, MOST_SHOWN)
    return fit_table(["rank", "member", *fluxes, "mean rank"], rows, left=2)
