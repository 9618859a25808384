"""Judge a model over all its sites, and the towers against each other. Pure Python, and quick.

Each guard that stops a build gives the catalog line that fixes the fault and the line that
confirms it as meant.
"""

import math
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from lsm_duck.catalog.lines import changed, entry_line
from lsm_duck.catalog.spec import Source, T
from lsm_duck.core.findings import Finding, Severity, finding
from lsm_duck.core.names import abridge
from lsm_duck.core.variables import DEFAULT_FLUXES, UNITS
from lsm_duck.ingest.units import conversion

# Honest models spread from 0.05 to 14 times as widely as a tower.
SIZE_FACTOR = 50
# A run with this share of wild values says nothing about its sign or phase.
UNSTABLE_SHARE = 0.005
# One heat flux alone may honestly lag its tower by more than their sum does.
LAG_HOURS = {"SWdown": 1.25, "Qle + Qh": 1.75, "Qle": 3.5, "Qh": 3.5}
FEWEST_NEE_SITES = 3
_USUAL_UNITS = {
    "Qle": ("W/m2", "kW/m2"),
    "Qh": ("W/m2", "kW/m2"),
    "NEE": ("umol/m2/s", "mmol/m2/s", "g C m-2 s-1", "mol/m2/s", "kg C m-2 s-1"),
}

Evidence = dict[str, dict[str, Any]]


@dataclass
class _Verdict:
    """A model's faults, gathered so that one catalog line can answer them all."""

    model: str
    source: Source
    fixed: Source
    confirmed: Source
    faults: list[tuple[str, str | None]] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def stop(self, guard: str, message: str, flux: str | None = None) -> None:
        self.faults.append((message, flux))
        self.confirmed = changed(self.confirmed, confirm=(*self.confirmed.confirm, guard))

    def fix(self, by_site: dict[str, dict[str, Any]], everywhere: bool) -> None:
        """One setting for the whole model where that will do, and otherwise one a site."""
        first = next(iter(by_site.values()))
        if everywhere and not self.fixed.sites and all(fix == first for fix in by_site.values()):
            self.fixed = changed(self.fixed, None, **first)
            return
        for site, fix in by_site.items():
            self.fixed = changed(self.fixed, site, **fix)

    def note(self, severity: Severity, message: str, **where: str) -> None:
        self.findings.append(finding(severity, message, model=self.model, **where))

    def unconfirmed(self, guard: str, evidence: dict[str, T]) -> dict[str, T]:
        if not self.source.sites:
            return {} if guard in self.source.confirm else evidence
        return {s: own for s, own in evidence.items() if guard not in self.source.at(s).confirm}

    def conclude(self) -> list[Finding]:
        if not self.faults:
            return self.findings
        message = f"{self.model}: " + " ".join(text for text, _ in self.faults)
        message += f"\nTo fix it, write under `models`:\n  {entry_line(self.model, self.fixed)}"
        if self.confirmed != self.source:
            message += f"\nIf it is meant, write:\n  {entry_line(self.model, self.confirmed)}"
        flux = self.faults[0][1] if len(self.faults) == 1 else None
        return [finding("error", message, model=self.model, variable=flux), *self.findings]


def judge_model(model: str, source: Source, evidence: Evidence) -> list[Finding]:
    present = {site: own for site, own in evidence.items() if any(f in own for f in DEFAULT_FLUXES)}
    if problem := _unusable(evidence, present):
        return [finding("error", f"{model}: {problem}", model=model)]
    verdict = _Verdict(model, source, source, source)
    stable = {site: own for site, own in present.items() if not _is_unstable(own)}
    for flux in DEFAULT_FLUXES:
        if present and not any(flux in own for own in present.values()):
            message = (
                f"The model has no {flux}. If it is under another name, give that as `{flux}`."
            )
            verdict.note("info", message, variable=flux)
        _judge_size(verdict, flux, stable)
    turned = _judge_sign(verdict, "Qle", stable) | _judge_sign(verdict, "Qh", stable)
    turned |= {site for site, own in stable.items() if _is_lopsided(own)}
    # A turned or outsize flux spoils the phase of the sum, and a shifted clock the sign of NEE.
    shifted = _judge_phase(verdict, stable, turned)
    _judge_sign(verdict, "NEE", {s: own for s, own in stable.items() if s not in shifted})
    _judge_stamps(verdict, {s: own for s, own in present.items() if s not in shifted}, stable)
    return verdict.conclude()


def judge_towers(infos: dict[str, dict[str, Any]]) -> list[Finding]:
    return [
        finding(
            "warning",
            f"{site} holds the same fluxes as {abridge(s for s in group if s != site)}, for a "
            "year or more. Exclude all but one, or they count twice.",
            site=site,
        )
        for group in identical_sites(infos)
        for site in group
    ]


def identical_sites(infos: dict[str, dict[str, Any]]) -> list[list[str]]:
    """Groups of sites that share all their fluxes, or a calendar year of one flux."""
    groups = {site: {site} for site in infos}
    holder: dict[str, str] = {}
    for site, info in infos.items():
        for digest in (info["fingerprint"], *info.get("year_digests", ())):
            other = holder.setdefault(digest, site)
            if other not in groups[site]:
                joined = groups[site] | groups[other]
                groups |= dict.fromkeys(joined, joined)
    return sorted(map(list, {tuple(sorted(g)) for g in groups.values() if len(g) > 1}))


def _unusable(evidence: Evidence, present: Evidence) -> str | None:
    if len(evidence) > 1 and any(own.get("unsplit") for own in evidence.values()):
        return (
            "its path has no {site} and its table has no `site` column, but there are several "
            "sites. Name the column with `site_column`, or put {site} in the path."
        )
    if evidence and not present:
        hint = "Its fluxes are all missing."
        cause = next((own["absent"] for own in evidence.values() if "absent" in own), hint)
        return f"it has no value within any tower's record. {cause}"
    return None


def _is_unstable(evidence: dict[str, Any]) -> bool:
    """Wild values that are not simply an ordinary run in the wrong unit."""
    for own in (evidence[flux] for flux in DEFAULT_FLUXES if flux in evidence):
        if own["wild"] > UNSTABLE_SHARE:
            uniform = SIZE_FACTOR < own.get("spread", 0) < 1e12 and own["peak"] < 20
            if not (uniform and (abs(own["corr"]) > 0.3 or own["ordinary"] < 0.2)):
                return True
    return False


def _is_lopsided(evidence: dict[str, Any]) -> bool:
    return any(evidence.get(flux, {}).get("spread", 1) > SIZE_FACTOR for flux in ("Qle", "Qh"))


def _measures(verdict: _Verdict, flux: str, guard: str, evidence: Evidence) -> Evidence:
    judged = verdict.unconfirmed(f"{flux} {guard}", evidence)
    return {site: own[flux] for site, own in judged.items() if "corr" in own.get(flux, ())}


def _judge_size(verdict: _Verdict, flux: str, evidence: Evidence) -> None:
    sites = _measures(verdict, flux, "size", evidence)
    if not sites:
        return
    ratio = math.exp(median(math.log(own["spread"]) for own in sites.values()))
    # Some sites may come from another run, with other units; honest ones stay well within this.
    odd = {s: own for s, own in sites.items() if abs(math.log10(own["spread"] / ratio)) > 2.7}
    if 1 / SIZE_FACTOR <= ratio <= SIZE_FACTOR or (odd and len(sites) == 2):
        odd = {s: own for s, own in sites.items() if abs(math.log10(own["spread"])) > 2.7}
        ratios = {site: own["spread"] for site, own in odd.items()}
    else:
        ratios = {site: ratio for site in sites if site not in odd}
    if not ratios:
        return
    verdict.stop(
        f"{flux} size",
        f"{flux} varies {median(ratios.values()):.2g} times as much as observed at "
        f"{abridge(ratios)}, so its units look wrong. Check the ones proposed here.",
        flux,
    )
    fixes = {s: _size_fix(verdict.source.at(s), flux, evidence[s], r) for s, r in ratios.items()}
    verdict.fix(
        {site: {flux: fix} for site, fix in fixes.items()}, everywhere=len(ratios) == len(sites)
    )


def _size_fix(source: Source, flux: str, evidence: dict[str, Any], ratio: float) -> dict[str, Any]:
    """The usual unit, or else the round factor, that would bring the spread to the tower's."""
    needed = evidence[flux]["factor"] * (source.variable(flux).scale or 1) / ratio
    options: list[tuple[float, str, float | None]] = [
        ((conversion(flux, units) or (1,))[0], units, None) for units in _USUAL_UNITS[flux]
    ]
    if flux == "Qle":
        # Evaporation in kg/m2/s, by the latent heat of vaporisation.
        options.append((2.5e6, UNITS[flux], 2.5e6))
    factor, units, scale = min(options, key=lambda option: abs(math.log(option[0] / needed)))
    if abs(math.log(factor / needed)) > math.log(5):
        per_step = 1 / evidence["step"]
        summed = abs(math.log(per_step / needed)) < math.log(1.35)
        units, scale = UNITS[flux], per_step if summed else 10.0 ** round(math.log10(needed))
    return {"units": units, "scale": scale}


def _looks_turned(flux: str, own: dict[str, float]) -> bool:
    if flux == "NEE":
        return own["corr"] < -0.1
    # Half a day's shift also spoils the correlation, but leaves the long tail where it was.
    against = own["corr"] < -0.2 and own["tail"] < 0.15
    upside_down = own["tail"] < -0.4 and own["seen_tail"] > 0.4 and own["corr"] < 0.2
    return against or upside_down


def _judge_sign(verdict: _Verdict, flux: str, evidence: Evidence) -> set[str]:
    """Returns the sites at which the flux is turned, whether or not that is meant."""
    sites = _measures(verdict, flux, "sign", evidence)
    meant = evidence.keys() - verdict.unconfirmed(f"{flux} sign", evidence).keys()
    turned = {site: own for site, own in sites.items() if _looks_turned(flux, own)}
    most = 2 * len(turned) > len(sites)
    if not most:
        # A few sites are only suspected where the case is plain.
        turned = {site: own for site, own in turned.items() if own["corr"] < -0.6}
    if not turned:
        return meant
    correlation = median(own["corr"] for own in turned.values())
    convention = "negative for uptake" if flux == "NEE" else "positive upward"
    message = (
        f"{flux} looks sign-flipped at {abridge(turned)}: it correlates with the towers at "
        f"{correlation:.2f}. It should be {convention}."
    )
    if flux == "NEE" and (len(sites) < FEWEST_NEE_SITES or not most):
        sign = -next(iter(turned.values()))["sign"]
        advice = f"A single tower can run that way; if it is wrong, set `NEE: {{sign: {sign}}}`."
        verdict.note("warning", f"{message} {advice}", variable=flux)
        return meant
    verdict.stop(f"{flux} sign", message, flux)
    # Sites that look neither way follow the rest; those that are plainly right stay as they are.
    wrong = {s: own for s, own in sites.items() if s in turned or (most and own["corr"] < 0.6)}
    fixes = {site: {"sign": -own["sign"]} for site, own in wrong.items()}
    verdict.fix(
        {site: {flux: fix} for site, fix in fixes.items()}, everywhere=len(wrong) == len(sites)
    )
    return meant | wrong.keys()


def _judge_phase(verdict: _Verdict, evidence: Evidence, turned: set[str]) -> set[str]:
    """Returns the sites that are out of phase, whether or not that is meant."""
    moves, estimated = {}, False
    for site, own in evidence.items():
        # Over a few days, one cloudy morning moves the peak.
        leeway = 2 if own["days"] < 7 else 1
        lags = [
            lag
            for name, lag in reversed(own["lags"].items())
            if abs(lag) > LAG_HOURS[name] * leeway and (site not in turned or name == "SWdown")
        ]
        if own["displaced"] or lags:
            moves[site] = own["displaced"] or round(-lags[0])
            estimated |= not own["displaced"]
    shifted, moves = set(moves), verdict.unconfirmed("phase", moves)
    if not moves:
        return shifted
    listed = abridge(f"{site} ({-hours:+g} h)" for site, hours in moves.items())
    basis = (
        "The hours are estimated from the daily cycle: check them against the run's set-up."
        if estimated
        else "Moved back, its time axis meets the tower's exactly."
    )
    cause = (
        "If its times are UTC, `time_zone: UTC` says so for every site."
        if min(map(abs, moves.values())) < 20
        else "Usual causes are days counted from 1, and a wrong origin or calendar."
    )
    verdict.stop("phase", f"The run is out of phase with the tower at {listed}. {basis} {cause}")
    fixes = {
        site: {
            "stamp": evidence[site]["stamp"],
            "time_zone": None if verdict.source.at(site).time_zone is None else "local",
            "shift_hours": evidence[site]["shift"] + hours,
        }
        for site, hours in moves.items()
    }
    verdict.fix(fixes, everywhere=len(fixes) == len(evidence))
    return shifted


def _judge_stamps(verdict: _Verdict, evidence: Evidence, stable: Evidence) -> None:
    """Where a site's files do not show their stamp, the model's other sites may."""
    unsettled = [site for site, own in evidence.items() if not own["settled"]]
    shown = {own["stamp"] for own in evidence.values() if own["settled"] and not own["shift"]}
    doubtful = list(verdict.unconfirmed("phase", {s: stable[s] for s in unsettled if s in stable}))
    likely = shown == {"start"} or (
        not shown and all(evidence[site]["starts_with_tower"] for site in unsettled)
    )
    if likely or not doubtful:
        for site in unsettled:
            message = "The files do not prove where a stamp lies; taken as the start of a step."
            verdict.note("info" if likely else "warning", message, site=site)
        return
    stamp = "end" if "end" in shown else "start"
    message = (
        f"Nothing in {evidence[doubtful[0]]['file']} shows whether a stamp marks the start or the "
        f"end of its step, at {abridge(doubtful)}: it has no time bounds, no copy of SWdown, and "
        "does not span the tower's record exactly. Choose `stamp: start` or `stamp: end` (CABLE, "
        "JULES and CLM stamp the end; so does a run with an extra step zero)."
    )
    verdict.faults.append((message, None))
    verdict.fix({site: {"stamp": stamp} for site in doubtful}, everywhere=shown <= {stamp})
