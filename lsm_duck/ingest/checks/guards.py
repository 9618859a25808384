"""Judge a model over all its sites. Pure Python, since every build does it.

A guard that stops a build proposes a catalog line only where the files settle what it must be.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, TypeVar

from lsm_duck.catalog.lines import changed, entry_line, flow
from lsm_duck.catalog.spec import Source
from lsm_duck.core.findings import Finding, Severity, finding
from lsm_duck.core.names import abridge
from lsm_duck.core.variables import DEFAULT_FLUXES, FLUXES, HEAT
from lsm_duck.ingest.checks.evidence import Evidence, FluxEvidence, TimingFault

# How many times larger or smaller than the tower's a flux may be: over all sites, and at one among
# several. Honest runs at single sites lie from 0.05 to 14 times.
STATED_UNITS, UNSTATED_UNITS = (50, 500), (3, 20)
# The heat fluxes of three real models lie from 0.5 to 4 times, so this much is worth a warning.
ODD_SIZE = 8
# A single tower's NEE can run against the sun.
FEWEST_SITES = 3
_USUAL_MISTAKES = {
    "W/m2": "`units: kW/m2`, `units: MJ/m2/day`, `units: J/m2/30min` for a sum over the step and, "
    "for evaporation in mm a day, `units: W/m2, scale: 28.94`",
    "umol/m2/s": "`units: g C/m2/s`, `units: kg C/m2/s`, `units: g CO2/m2/s` and `units: mol/m2/s`",
}

Sites = Mapping[str, Evidence]
T = TypeVar("T")


@dataclass
class _Verdict:
    """A model's faults, gathered so that one message answers them all."""

    model: str
    source: Source
    # With every remedy so far; None once there is a fault that the files do not settle.
    mended: Source | None
    faults: list[tuple[str, str | None]] = field(default_factory=list)
    guards: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def stop(self, guard: str | None, message: str, flux: str | None = None) -> None:
        self.faults.append((message, flux))
        self.guards += filter(None, [guard])

    def stop_unsettled(self, guard: str | None, message: str, flux: str | None = None) -> None:
        """For a fault whose remedy the files do not show."""
        self.stop(guard, message, flux)
        self.mended = None

    def mend(self, by_site: Mapping[str, Mapping[str, Any] | None], everywhere: bool) -> None:
        """One setting for the whole model where that will do, and otherwise one a site."""
        remedies = {site: remedy for site, remedy in by_site.items() if remedy}
        if not self.mended or not remedies or len(remedies) < len(by_site):
            self.mended = None
            return
        first = next(iter(remedies.values()))
        if everywhere and not self.mended.sites and all(r == first for r in remedies.values()):
            self.mended = changed(self.mended, None, **first)
            return
        for site, remedy in remedies.items():
            self.mended = changed(self.mended, site, **remedy)

    def note(self, severity: Severity, message: str, **where: Any) -> None:
        self.findings.append(finding(severity, message, model=self.model, **where))

    def unconfirmed(self, guard: str, by_site: Mapping[str, T]) -> dict[str, T]:
        return {s: own for s, own in by_site.items() if guard not in self.source.at(s).confirm}

    def conclude(self) -> list[Finding]:
        if not self.faults:
            return self.findings
        message = f"{self.model}: " + "\n".join(text for text, _ in self.faults)
        if self.guards:
            guards = ", ".join(dict.fromkeys((*self.source.confirm, *self.guards)))
            message += f"\nTo score it as it is, add `confirm: [{guards}]` to its entry."
        if self.mended:
            line = entry_line(self.model, self.mended)
            message += f"\nTo mend it, replace its entry under `models` with:\n  {line}"
        flux = self.faults[0][1] if len(self.faults) == 1 else None
        return [finding("error", message, model=self.model, variable=flux), *self.findings]


def judge_model(
    model: str, source: Source, evidence: Sites, fluxes: Sequence[str] = DEFAULT_FLUXES
) -> list[Finding]:
    sites = {site: own for site, own in evidence.items() if "absent" not in own}
    if problem := _unusable(evidence, sites):
        return [finding("error", f"{model}: {problem}", model=model)]
    verdict = _Verdict(model, source, source)
    _judge_site_names(verdict, evidence)
    if sites and not any(flux in own["fluxes"] for own in sites.values() for flux in fluxes):
        message = f"The model has none of the fluxes to score: {', '.join(fluxes)}."
        verdict.note("warning", message)
    foreign = _faults(
        verdict, "SWdown", {s: own.get("foreign_sunlight") for s, own in sites.items()}
    )
    late = _faults(verdict, "phase", {s: own.get("out_of_time") for s, own in sites.items()})
    # A run on the wrong times says nothing about its signs.
    misplaced = foreign | late
    for flux in fluxes:
        own = {s: e["fluxes"][flux] for s, e in sites.items() if flux in e["fluxes"]}
        if sites and not own:
            _note_lacking(verdict, flux, sites)
        stable = {s: e for s, e in own.items() if "size" in e and not e["unstable"]}
        placed = {s: e for s, e in stable.items() if s not in misplaced}
        _judge_size(verdict, flux, stable)
        _judge_sign(verdict, flux, placed)
        _judge_years(verdict, flux, placed)
        _judge_gaps(verdict, flux, {s: e for s, e in own.items() if s not in misplaced})
    late = {site: fault for site, fault in late.items() if site not in foreign}
    _judge_timing(verdict, "SWdown", foreign, sites)
    _judge_timing(verdict, "phase", late, sites)
    _judge_stamps(verdict, {s: own for s, own in sites.items() if s not in misplaced})
    return verdict.conclude()


def _unusable(evidence: Sites, present: Sites) -> str | None:
    if len(evidence) > 1 and any(own.get("unsplit") for own in evidence.values()):
        return (
            "its path has no {site} and its table has no `site` column, but there are several "
            "sites. Name the column with `site_column`, or put {site} in the path."
        )
    if evidence and not present:
        cause = next(iter(evidence.values()))["absent"]
        return f"it has no value within any tower's record. {cause}"
    return None


def _note_lacking(verdict: _Verdict, flux: str, sites: Sites) -> None:
    advice = f"If it is under another name, give that as `{flux}`."
    if file := next(iter(sites.values())).get("companions", {}).get(flux):
        advice = f"This model writes it to {file}: let the path match that file too."
    verdict.note("info", f"The model has no {flux}. {advice}", variable=flux)


def _judge_site_names(verdict: _Verdict, evidence: Sites) -> None:
    towers = {site.casefold() for site in evidence}
    pairs = [
        f"none for {site} but some for `{name}`"
        for site, own in verdict.unconfirmed("sites", evidence).items()
        for name in own.get("near_names", ())
        if name.casefold() not in towers
    ]
    if pairs:
        message = f"Its table has rows that may be misspelt: it has {abridge(pairs)}."
        verdict.stop_unsettled("sites", f"{message} If they are that site's, correct the name.")


def _judge_size(verdict: _Verdict, flux: str, evidence: Mapping[str, FluxEvidence]) -> None:
    wrong: dict[str, FluxEvidence] = {}
    for stated, (overall, alone) in ((True, STATED_UNITS), (False, UNSTATED_UNITS)):
        sites = {s: own for s, own in evidence.items() if own["units_stated"] == stated}
        logs = {site: math.log(own["size"]) for site, own in sites.items()}
        limit = overall if logs and abs(median(logs.values())) > math.log(overall) else alone
        # A flux that is often beyond all weather, and is not unstable, is in another unit.
        wrong |= {s: own for s, own in sites.items() if own["wild"] > 0.1}
        wrong |= {s: own for s, own in sites.items() if abs(logs[s]) > math.log(limit)}
    if sites := verdict.unconfirmed(f"{flux} size", wrong):
        ratio, unit = median(own["size"] for own in sites.values()), FLUXES[flux].unit
        message = f"{flux} is {ratio:.2g} times the size of the observed one at {abridge(sites)}"
        if all(own["units_stated"] for own in sites.values()):
            message += ", so its stated units look wrong. Give the true ones"
        else:
            message += f", and no units are stated. Give them, as in `{flux}: {{units: {unit}}}`"
        others = f". Common ones are {_USUAL_MISTAKES[unit]}" if unit in _USUAL_MISTAKES else ""
        verdict.stop_unsettled(f"{flux} size", f"{message}{others}.", flux)
    elif FLUXES[flux].sign_shown_by == "each site":
        for site, own in verdict.unconfirmed(f"{flux} size", evidence).items():
            if abs(math.log(own["size"])) > math.log(ODD_SIZE):
                message = f"{flux} is {own['size']:.2g} times the size of the observed one."
                where = {"site": site, "variable": flux, "cause": "size", "share": 1}
                verdict.note("warning", f"{message} Check its units.", **where)


def _judge_sign(verdict: _Verdict, flux: str, evidence: Mapping[str, FluxEvidence]) -> None:
    shown_by = FLUXES[flux].sign_shown_by
    ways = {
        s: own["lean" if shown_by == "itself" else "correlation"] for s, own in evidence.items()
    }
    turned = {site for site, way in ways.items() if way < -0.2}
    if shown_by == "each site":
        # Over a few winter weeks, an honest flux of the right sign can run against the tower.
        turned = {site for site in turned if ways[site] < -0.6 or evidence[site]["lean"] < 0.3}
    elif shown_by == "all sites":
        most = 2 * sum(way < -0.1 for way in ways.values()) > len(ways)
        # Sites that look neither way follow the rest.
        turned = {site for site, way in ways.items() if way < (0.5 if most else -0.5)}
    if not (sites := list(verdict.unconfirmed(f"{flux} sign", dict.fromkeys(sorted(turned))))):
        return
    seen = f"it correlates with the towers at {median(ways[s] for s in sites):.2f}"
    message = (
        f"{flux} looks sign-flipped at {abridge(sites)}: "
        f"{'it is mostly negative' if shown_by == 'itself' else seen}. "
        f"It should be positive for a flux that goes {FLUXES[flux].positive}."
    )
    remedies = {site: {flux: {"sign": -evidence[site]["sign"]}} for site in sites}
    if shown_by == "all sites" and len(ways) < FEWEST_SITES:
        sign = -evidence[sites[0]]["sign"]
        advice = f"A single tower can run that way; if it is wrong, set `{flux}: {{sign: {sign}}}`."
        verdict.note("warning", f"{message} {advice}", variable=flux)
        return
    verdict.stop(f"{flux} sign", message, flux)
    everywhere = len(turned) == len(ways)
    verdict.mend(remedies, everywhere and len(sites) == len(ways))
    # Where only some sites are turned, their towers may be. And a heat flux that is still mostly
    # positive may be half a day off instead.
    unclear = not everywhere and shown_by == "all sites"
    if unclear or (flux in HEAT and any(evidence[site]["lean"] > 0.3 for site in sites)):
        verdict.mended = None
        setting = flow(remedies[sites[0]] if everywhere else {"sites": remedies})[1:-1]
        advice = f"If the run's sign is at fault, and not the tower's or a clock, add `{setting}`."
        verdict.faults[-1] = f"{message} {advice}", flux


def _judge_years(verdict: _Verdict, flux: str, evidence: Mapping[str, FluxEvidence]) -> None:
    for what in ("sign", "size"):
        uneven = {site: own for site, own in evidence.items() if own.get("uneven") == what}
        if sites := verdict.unconfirmed(f"{flux} {what}", uneven):
            verdict.stop_unsettled(
                f"{flux} {what}",
                f"{flux} has another {what} in some years than in others at {abridge(sites)}, "
                "compared with the tower's. Check that all years of both were written alike.",
                flux,
            )


def _judge_gaps(verdict: _Verdict, flux: str, evidence: Mapping[str, FluxEvidence]) -> None:
    """By chance, a tenth of the gaps would begin where the model is among its worst tenth."""

    def are_chosen(among: Iterable[FluxEvidence]) -> bool:
        gaps, worst = (sum(own[key] for own in among) for key in ("gaps", "gaps_where_worst"))
        return worst > max(gaps / 2, 0.1 * gaps + 6 * (0.09 * gaps) ** 0.5, 4)

    sites = {
        s: own for s, own in verdict.unconfirmed(f"{flux} gaps", evidence).items() if own["gaps"]
    }
    if not are_chosen(sites.values()):
        sites = {site: own for site, own in sites.items() if are_chosen([own])}
    if sites:
        verdict.stop_unsettled(
            f"{flux} gaps",
            f"{flux} has {sum(own['gaps'] for own in sites.values()):,} gaps at {abridge(sites)}, "
            "and most begin just where the model is furthest from the tower. Leaving those steps "
            "out would flatter it: write the output without them removed.",
            flux,
        )


def _faults(
    verdict: _Verdict, guard: str, by_site: Mapping[str, TimingFault | None]
) -> dict[str, TimingFault]:
    return {site: fault for site, fault in verdict.unconfirmed(guard, by_site).items() if fault}


def _judge_timing(
    verdict: _Verdict, guard: str, faults: Mapping[str, TimingFault], sites: Sites
) -> None:
    if not faults:
        return
    first, *others = faults
    message = f"The run is out of time with the tower. At {first} {faults[first]['words']}."
    message += f" The timing fails at {abridge(others)} too." * bool(others)
    if not all(fault["remedy"] for fault in faults.values()):
        message += (
            " The files do not show the cause. It may be another site's or year's run, or summer "
            "time. If it is the clock, say so with `time_zone: UTC`, or `stamp` and `shift_hours`."
        )
        message += " A copy of SWdown in the output would settle it." * (guard == "phase")
    verdict.stop(guard, message)
    remedies = {
        site: fault["remedy"]
        and {
            **fault["remedy"],
            "time_zone": None if verdict.source.at(site).time_zone is None else "local",
        }
        for site, fault in faults.items()
    }
    verdict.mend(remedies, everywhere=len(faults) == len(sites))


def _judge_stamps(verdict: _Verdict, sites: Sites) -> None:
    """Where a site's files do not show their stamp, the model's other sites may."""
    unproved = {s: own["unproved_start"] for s, own in sites.items() if "unproved_start" in own}
    shown = {own["shown_stamp"] for own in sites.values() if "shown_stamp" in own}
    likely = shown == {"start"} or (not shown and all(unproved.values()))
    doubtful = [
        site
        for site in verdict.unconfirmed("phase", unproved)
        if not any(own["unstable"] for own in sites[site]["fluxes"].values())
    ]
    if likely or not doubtful:
        for site in unproved:
            message = "Each time is taken as the start of its step, though nothing proves that."
            verdict.note("info" if likely else "warning", message, site=site)
        return
    message = (
        f"Nothing in {sites[doubtful[0]]['file']} shows whether a stamp marks the start or the "
        f"end of its step, at {abridge(doubtful)}: it has no time bounds, no copy of SWdown, and "
        "does not span the tower's record exactly. "
    )
    if shown == {"end"}:
        verdict.stop(None, f"{message}The model's other sites stamp the end.")
        verdict.mend({site: {"stamp": "end"} for site in doubtful}, everywhere=True)
    else:
        advice = "Add `stamp: start` or `stamp: end` to its entry, whichever is true."
        verdict.stop_unsettled(
            None, f"{message}{advice} A run with an extra step zero stamps the end."
        )
