"""What the write-ups of `explain` and `compare` share."""

import math
from collections.abc import Sequence

from lsm_duck.analysis.conditions.tallies import Mean
from lsm_duck.core.names import abridge
from lsm_duck.core.text import counted, form_of, number, percent
from lsm_duck.core.variables import display_unit
from lsm_duck.diagnosis.results import Condition, Episodes, FluxComparison, FluxExplanation, Result
from lsm_duck.diagnosis.writeup import Writeup
from lsm_duck.metrics.verdicts import Estimate

SITES_NAMED = 5


def amount(value: float, flux: str, sign: str = "", unit: bool = True) -> str:
    return estimated_amount(Estimate(value), flux, sign, unit)


def estimated_amount(value: Estimate, flux: str, sign: str = "+", unit: bool = True) -> str:
    shown = display_unit(flux)
    return estimated(value, shown.decimals + 1, sign, shown.label * unit)


def estimated(estimate: Estimate, digits: int, sign: str = "", unit: str = "") -> str:
    form = form_of(estimate.value, digits)
    shown = f"{estimate.value:{sign}z{form}} {unit}".rstrip()
    if estimate.low is None:
        return shown
    # An end that rounds to zero keeps its sign, on which the verdict rests.
    return f"{shown} ({estimate.low:{sign}{form}} to {estimate.high:{sign}{form}})"


def extent(flux: FluxExplanation | FluxComparison) -> str:
    n, sites = flux.overall.n, flux.overall.n_sites
    return (
        f"{counted(n, 'timestep')} at {counted(sites, 'site')} "
        f"({percent(flux.coverage_pct)} of the towers' record)"
    )


def opening(title: str, result: Result, *legend: str) -> Writeup:
    """`legend` says how to read what follows the summary."""
    writeup = Writeup()
    writeup.heading(1, title)
    if result.where is not None:
        writeup.paragraph(
            f"All of this is for the timesteps where {' '.join(result.where.split())}."
        )
    for paragraph in result.summary:
        writeup.paragraph(paragraph)
    writeup.paragraph(*legend)
    return writeup


def left_out(fluxes: Sequence[str], reason: str) -> str:
    return f"Left out, with {reason}: {', '.join(fluxes)}." if fluxes else ""


def moved(condition: Condition, flux: str) -> str:
    change = condition.figures.excess.value * condition.figures.timesteps_pct / 100
    return f"which move the overall mean absolute error by {amount(change, flux, '+')}"


def add_condition(
    writeup: Writeup, condition: Condition, flux: str, weight: str, versions: bool
) -> None:
    """`weight` says how much it matters."""
    figures = condition.figures
    own, theirs, held = ("B ", "A", "change") if versions else ("", "the best models", "excess")
    facts = {"Share": f"{figures.timesteps_pct:.1f} % of the timesteps ({figures.n:,}), {weight}"}
    if condition.inmv_if_fixed is not None:
        facts["If fixed"] = (
            f"iNMV would go from {condition.inmv:.2f} to {condition.inmv_if_fixed:.2f}"
        )
    facts["Mean error"] = (
        f"{own}{amount(figures.mean_error, flux, '+')}; "
        f"{theirs} {amount(figures.reference_mean_error, flux, '+')}"
    )
    facts["Absolute error"] = (
        f"{own}{amount(figures.absolute_error, flux)}; "
        f"{theirs} {amount(figures.reference_absolute_error, flux)}; "
        f"{held} {estimated_amount(figures.excess, flux, unit=False)}"
    )
    if figures.loss_ratio:
        facts["Loss ratio"] = own + estimated(figures.loss_ratio, 0, unit="%")
        if versions:
            facts["Loss ratio"] += f"; A {number(figures.reference_loss_ratio, 0, ' %')}"
    for mean in condition.means:
        facts[f"Error in {mean.variable}" if mean.kind == "error" else f"Mean {mean.variable}"] = (
            f"{_mean(mean, mean.inside)} here; {_mean(mean, mean.outside)} elsewhere"
        )
    if shares := [f"{s.site} {s.excess_pct:.0f} %" for s in condition.sites if round(s.excess_pct)]:
        facts["Sites"] = f"{abridge(shares, SITES_NAMED)}, by share of the {held}"
    facts["Confirmed"] = (
        "on sites that did not set its thresholds"
        if condition.confirmed_on == "sites"
        else "on other weeks only; with so few sites, the site and not the weather may be the cause"
    )
    if figures.standing == "unclear":
        facts["Confirmed"] += f"; but the {held} is uneven, and its interval holds zero"
    writeup.facts(facts | _episode_facts(condition.episodes, flux, held), condition.predicate)


def _mean(mean: Mean, value: float | None) -> str:
    if value is None:
        return "none"
    if mean.kind == "error":
        return amount(value, mean.variable, "+")
    # Three figures of the larger of the two, so that no snow reads as 0.
    larger = max(abs(mean.inside or 0), abs(mean.outside or 0)) or 1
    return f"{round(value, 2 - math.floor(math.log10(larger))):zg}"


def _episode_facts(episodes: Episodes, flux: str, held: str) -> dict[str, str]:
    hours = episodes.typical_hours
    typical = f"{hours:.3g} h" if hours < 48 else f"{hours / 24:.0f} days"
    facts = {"Timing": f"{episodes.pattern}, typically of {typical}"}
    if not episodes.worst:
        facts["Episodes"] = "every one is mostly gap-filled, or has impossible forcing"
    for place, episode in enumerate(episodes.worst, 1):
        facts[f"Episode {place}"] = (
            f"{episode.site}, {episode.start} to {episode.end}, "
            f"mean error {amount(episode.mean_error, flux, '+')}, "
            f"{held} {amount(episode.excess, flux, '+', unit=False)}"
            + f" ({'; '.join(episode.doubts)})"
            * bool(episode.doubts)
        )
    return facts
