"""The part of a build's summary that ranks the models, one flux at a time."""

from dataclasses import dataclass, field, replace
from math import inf

from lsm_duck.analysis.headlines import Headline, read_headlines
from lsm_duck.core.text import Row, first_and_last, fit_table, number, percent, wrap
from lsm_duck.core.variables import MEANINGS, UNITS
from lsm_duck.lake.database import Connection
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import render

MOST_SHOWN = 20
MOST_NOTES = 3
# A run with less than this share of another's timesteps would be ranked on other weather.
LEAST_COVERAGE_PCT = 99

INMV_MEANING = (
    "The score is iNMV, the independent normalised metric value. At each site, seven metrics are "
    "put on a scale from the best benchmark (0) to the worst (1), and iNMV is the mean of these "
    "terms. Lower is better. The benchmarks, in brackets, are the empirical models to beat."
)
VERDICT_MEANING = (
    "Won is the share of sites and metrics at which the model is better than that benchmark. The "
    "verdict is unclear if both this share and the gap in iNMV could be chance, and mixed if they "
    "disagree."
)
NME_MEANING = (
    "Without benchmarks, models are ranked by NME, the normalised mean error: 0 is "
    "perfect, and 1 is no better than the tower's mean. The metrics are medians over sites."
)
WEEKS_MEANING = (
    "If a model has fewer than five sites, its intervals and verdicts hold for those sites only."
)
COVERAGE_MEANING = "Coverage is the share of the towers' record that a model has."


@dataclass
class Standing:
    """One model and flux: a row of `summary/standings.sql`."""

    model: str
    flux: str
    sites: list[str]
    n: int
    nme: float | None
    mbe: float | None
    corr: float | None
    inmv: float | None = None
    n_sites: int | None = None
    coverage_pct: float | None = None
    inmv_low: float | None = None
    inmv_high: float | None = None
    resampled: str | None = None
    headline: Headline | None = None
    # Each benchmark's iNMV on this model's sites and timesteps.
    benchmarks: dict[str, float] = field(default_factory=dict)

    def is_comparable(self, fullest: "Standing") -> bool:
        return self.sites == fullest.sites and 100 * self.n >= LEAST_COVERAGE_PCT * fullest.n

    def notes(self) -> str:
        """What the table cannot say: why a verdict is mixed, and which terms carry iNMV."""
        if not (own := self.headline):
            return ""
        mixed = [own.words[name] for name, verdict in own.verdicts.items() if verdict == "mixed"]
        opening = mixed or ([f"{self.model}:"] if own.carried else [])
        return " ".join([*opening, own.carried]).strip()


def summarise_standings(lake: Lake, connection: Connection, omitted: set[str]) -> list[str]:
    """What the scores mean, and then a table for each flux, without the `omitted` models."""
    if not {"metrics", "data_quality"} <= {*lake.tables}:
        return []
    standings = [each for each in _read_standings(lake, connection) if each.model not in omitted]
    rows = connection.sql(render("summary/observed")).fetchall()
    observed = {flux: (present, measured) for flux, present, measured in rows}
    tables = [
        FluxTable(lake, own, *observed[flux])
        for flux in lake.fluxes
        if (own := [each for each in standings if each.flux == flux])
    ]
    meanings = {
        INMV_MEANING: any(table.by_inmv for table in tables),
        VERDICT_MEANING: any(table.has_shares for table in tables),
        NME_MEANING: any(not table.by_inmv for table in tables),
        WEEKS_MEANING: any(each.resampled == "weeks" for each in standings),
        COVERAGE_MEANING: True,
    }
    legend = "\n".join(wrap(text) for text, applies in meanings.items() if applies)
    return [legend, *(table.text() for table in tables)] if tables else []


def _read_standings(lake: Lake, connection: Connection) -> list[Standing]:
    has_scores, has_intervals = (name in lake.tables for name in ("scores", "score_intervals"))
    query = render("summary/standings", has_scores=has_scores, has_intervals=has_intervals)
    found = connection.sql(query)
    rows = (Standing(**dict(zip(found.columns, row, strict=True))) for row in found.fetchall())
    standings = {(each.model, each.flux): each for each in rows}
    for key, headline in read_headlines(lake).items():
        standings[key].headline = headline
    if "benchmark_scores" in lake.tables:
        query = "select model, flux, benchmark, inmv from benchmark_scores order by inmv"
        for model, flux, benchmark, inmv in connection.sql(query).fetchall():
            standings[model, flux].benchmarks[benchmark] = inmv
    return list(standings.values())


class FluxTable:
    def __init__(self, lake: Lake, standings: list[Standing], present: int, measured: int) -> None:
        self.flux, self.roles = standings[0].flux, lake.roles
        self.present, self.measured = present, measured
        self.is_daily = lake.is_daily
        self.measured_only = lake.provenance["analysis"]["timesteps"] == "measured"
        self.by_inmv = any(each.inmv is not None for each in standings)
        self.standings = sorted(standings, key=self._score)
        self.models = [each for each in self.standings if each.model in lake.roles["evaluated"]]
        self.has_intervals = any(each.inmv_low is not None for each in self.models)
        headlines = [each.headline for each in self.models if each.headline]
        judged = {name for each in headlines for name in each.verdicts}
        self.has_shares = any(each.won_pct for each in headlines)
        self.rivals = [name for name in lake.roles["benchmarks"] if name in judged]
        self.has_sites = len({self._sites(each) for each in standings}) > 1

    def text(self) -> str:
        columns = self._cells(self.standings[0])
        table = fit_table(["", "model", *columns], self._rows(), left=2)
        return "\n".join([wrap(self._title()), table, *self._notes()])

    def _title(self) -> str:
        meaning = MEANINGS[self.flux].split(",")[0]
        filled = 100 * (1 - self.measured / self.present)
        share = f"{percent(filled)} of the towers' values are" if filled else "No value is"
        fate = ", and left out" if self.measured_only and filled else ""
        name = f"{self.flux} ({meaning[0].lower()}{meaning[1:]})"
        partly = " for more of the day than `measured_pct` allows" * (self.is_daily and filled > 0)
        return f"{name}. {share} flagged as gap-filled{partly}{fate}."

    def _rows(self) -> list[Row]:
        fullest = max(self.models or self.standings, key=lambda e: (e.inmv is not None, e.n))
        ranked = [each for each in self.models if each.is_comparable(fullest)]
        scores = [self._score(each) for each in ranked]
        rows: list[Row] = [
            [str(1 + scores.index(self._score(each))), each.model, *self._cells(each).values()]
            for each in ranked
        ]
        rows = first_and_last(rows, MOST_SHOWN)
        for each in self._empirical(fullest):
            rows.append(["", f"({each.model})", *self._cells(each).values()])
        if others := [each for each in self.models if not each.is_comparable(fullest)]:
            rows.append("Not ranked, since they have other sites or timesteps:")
        for other in first_and_last(others, MOST_SHOWN):
            if isinstance(other, str):
                rows.append(other)
                continue
            rows.append(["", other.model, *self._cells(other).values()])
            if theirs := [f"{name} {number(inmv)}" for name, inmv in other.benchmarks.items()]:
                rows.append(f"     (on its timesteps: {', '.join(theirs)})")
        return rows

    def _empirical(self, fullest: Standing) -> list[Standing]:
        """The benchmarks on the timesteps of `fullest` or, failing that, on all of their own."""
        if fullest.benchmarks:
            return [
                replace(fullest, model=name, inmv=inmv, inmv_low=None, headline=None)
                for name, inmv in fullest.benchmarks.items()
            ]
        names = self.roles["benchmarks" if self.by_inmv else "empirical"]
        return [each for each in self.standings if each.model in names]

    def _score(self, each: Standing) -> float:
        score = each.inmv if self.by_inmv else each.nme
        return inf if score is None else score

    def _sites(self, each: Standing) -> int:
        return (each.n_sites or 0) if self.by_inmv else len(each.sites)

    def _cells(self, each: Standing) -> dict[str, str]:
        """By heading."""
        if self.by_inmv:
            cells = {"iNMV": number(each.inmv)}
        else:
            bias = f"bias ({UNITS[self.flux]})"
            cells = {"NME": number(each.nme), bias: number(each.mbe)}
            cells["correlation"] = number(each.corr)
        if self.has_intervals:
            ends = f"{number(each.inmv_low)} to {number(each.inmv_high)}"
            cells["95 % interval"] = "" if each.inmv_low is None else ends
        if self.has_sites:
            cells["sites"] = str(self._sites(each))
        # Only `scores` stores it, and not in a lake of the first release.
        observed = self.measured if self.measured_only else self.present
        cells["coverage"] = percent(each.coverage_pct or 100 * each.n / observed)
        for name in self.rivals:
            own, won = each.headline, ""
            if own and name in own.won_pct:
                won = f" {own.won_pct[name]:3.0f} %"
            heading = f"vs {name}" + "   won" * self.has_shares
            cells[heading] = own.verdicts.get(name, "") + won if own else ""
        return cells

    def _notes(self) -> list[str]:
        noted = [each for each in self.models if each.notes()]
        noted.sort(key=lambda e: not (e.headline and "mixed" in e.headline.verdicts.values()))
        lines = [each.notes() for each in noted[:MOST_NOTES]]
        if len(noted) > MOST_NOTES:
            lines.append(
                f"A few sites and metrics weigh heavily in {len(noted) - MOST_NOTES} more of the "
                "scores. To see them: "
                f"lsm-duck sql -f largest_terms --set flux={self.flux} --set model=NAME"
            )
        return [wrap(f"- {line}", "  ") for line in lines]
