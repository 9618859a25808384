"""An explanation or a comparison, in words and tables."""

from collections.abc import Sequence

from lsm_duck.core.names import abridge
from lsm_duck.core.text import number
from lsm_duck.diagnosis.page import Page
from lsm_duck.diagnosis.results import (
    Change,
    Comparison,
    Condition,
    Estimate,
    Explanation,
    Figures,
    FluxComparison,
    FluxExplanation,
    Group,
    Result,
)

SITES_NAMED = 5
# Of more sites than twice this, a table shows only those that changed most either way.
SITES_EACH_WAY = 10
NO_CONDITION = {
    "worse everywhere": "It is worse everywhere: at low, middle and high values of every driver.",
    "worse": "It is worse overall.",
    "better": "Overall it is better than they are.",
    "unclear": "Overall it cannot be told from them.",
}


def page_of(result: Result) -> Page:
    if isinstance(result, Explanation):
        return _explanation_page(result)
    assert isinstance(result, Comparison)
    return _comparison_page(result)


def _explanation_page(result: Explanation) -> Page:
    page = Page()
    page.heading(1, f"Where {result.model} loses to {', '.join(result.best)}")
    page.paragraph(
        "Excess is the model's absolute error minus the mean of the best models'. A model as good",
        f"as they are has none, and a loss ratio of {100 / (len(result.best) + 1):.0f} %.",
        "Ranges are 95 % intervals.",
        _skipped(result.skipped, "no judged timestep"),
    )
    for flux in result.fluxes.values():
        _explained_flux(page, flux)
    return page


def _explained_flux(page: Page, flux: FluxExplanation) -> None:
    overall, unit = flux.overall, flux.unit
    page.heading(2, flux.flux)
    page.paragraph(
        f"On {_extent(flux)}, the mean absolute error is {_error(overall.absolute_error, unit)}",
        f"against their {_error(overall.reference_absolute_error, unit)}:",
        f"{_standing(overall, unit)}.",
    )
    if not flux.conditions:
        page.paragraph(
            NO_CONDITION[flux.verdict],
            "No condition stands out from the rest and holds up where it was not found.",
        )
    for rank, condition in enumerate(flux.conditions, 1):
        page.heading(3, f"{rank}. {condition.words}")
        # A share of the excess means nothing to a model that has none overall.
        share = f"and {condition.excess_pct:.0f} % of the excess{' beyond the above' * (rank > 1)}"
        weight = share if overall.excess.value > 0 else _moved(condition, unit)
        _condition(page, condition, unit, weight, versions=False)
    if rest := flux.elsewhere:
        page.paragraph(f"In the other {rest.timesteps_pct:.0f} %, {_standing(rest, unit)}.")


def _standing(figures: Figures, unit: str) -> str:
    assert figures.loss_ratio
    return (
        f"the excess is {_estimate(figures.excess, _digits(unit), '+', unit)} and the loss ratio "
        f"{_estimate(figures.loss_ratio, 0, unit='%')}"
    )


def _moved(condition: Condition, unit: str) -> str:
    amount = condition.figures.excess.value * condition.figures.timesteps_pct / 100
    return f"which move the overall mean by {_error(amount, unit, '+')}"


def _condition(page: Page, condition: Condition, unit: str, weight: str, versions: bool) -> None:
    figures, episodes = condition.figures, condition.episodes
    theirs, held = ("A", "change") if versions else ("the best models", "excess")
    facts = {"Share": f"{figures.timesteps_pct:.1f} % of the timesteps ({figures.n:,}), {weight}"}
    if figures.loss_ratio:
        facts["Loss ratio"] = _estimate(figures.loss_ratio, 0, unit="%")
        if versions:
            facts["Loss ratio"] += f"; A {number(figures.reference_loss_ratio, 0, ' %')}"
    facts["Mean error"] = (
        f"{_error(figures.mean_error, unit, '+')}; "
        f"{theirs} {_error(figures.reference_mean_error, unit, '+')}"
    )
    facts["Absolute error"] = (
        f"{_error(figures.absolute_error, unit)}; "
        f"{theirs} {_error(figures.reference_absolute_error, unit)}; "
        f"difference {_estimate(figures.excess, _digits(unit), '+')}"
    )
    shares = [f"{share.site} {share.excess_pct:z.0f} %" for share in condition.sites]
    facts["Sites"] = f"{abridge(shares, SITES_NAMED)}, by share of the {held}"
    facts["Confirmed"] = (
        "on sites that it was not found on"
        if condition.confirmed_on == "sites"
        else "on other weeks only; it occurs at too few sites to tell weather from place"
    )
    facts["Timing"] = (
        f"{episodes.pattern}: typically {_duration(episodes.typical_hours)}, "
        f"with {episodes.lone_pct:.0f} % of its timesteps alone"
    )
    for place, episode in enumerate(episodes.worst, 1):
        facts[f"Episode {place}"] = (
            f"{episode.site}, {episode.start} to {episode.end}, "
            f"mean error {_error(episode.mean_error, unit, '+')}, "
            f"difference {_error(episode.excess, unit, '+')}"
        )
    page.facts(facts, condition.predicate)


def _comparison_page(result: Comparison) -> Page:
    page = Page()
    page.heading(1, f"From {result.a} (A, the baseline) to {result.b} (B, the candidate)")
    shares = ", ".join(f"{f.coverage_pct:.3g} % for {f.flux}" for f in result.fluxes.values())
    page.paragraph(*_verdict(result), f"The share of the towers' record compared is {shares}.")
    page.paragraph(
        "Changes are B minus A on their common timesteps, and ranges are 95 % intervals.",
        "Lower is better, except in corr and overlap. Metrics are means over sites.",
        _skipped(result.skipped, "no common timestep"),
    )
    for flux in result.fluxes.values():
        _compared_flux(page, flux)
    return page


def _verdict(result: Comparison) -> list[str]:
    fluxes = result.fluxes.values()
    if result.regression:
        return [
            "Regression.",
            *(f"In {f.flux}: {'; '.join(f.regressions)}." for f in fluxes if f.regressions),
            f"B lacks {' and '.join(result.lost)}, which A has." if result.lost else "",
        ]
    near = [f.flux for f in fluxes if f.inmv and f.inmv.verdict == "worse"]
    return [
        "No significant regression.",
        f"The rise in iNMV for {' and '.join(near)} could be chance among {len(fluxes)} fluxes."
        if near
        else "",
    ]


def _compared_flux(page: Page, flux: FluxComparison) -> None:
    overall, unit = flux.overall, flux.unit
    changes = [flux.inmv, *flux.metrics] if flux.inmv else flux.metrics
    page.heading(2, flux.flux)
    page.paragraph(
        f"On {_extent(flux)}, the mean absolute error goes from",
        _error(overall.reference_absolute_error, unit),
        f"to {_error(overall.absolute_error, unit)},",
        f"a change of {_estimate(overall.excess, _digits(unit), '+')}.",
        f"The loss ratio goes from {overall.reference_loss_ratio:.1f} % to "
        f"{overall.loss_ratio.value:.1f} %."
        if overall.loss_ratio
        else "",
        "One week is too little to say how sure that is." if overall.excess.low is None else "",
        f"B lacks {flux.only_a:,} timesteps that A has." if flux.only_a else "",
        f"A lacks {flux.only_b:,} timesteps that B has." if flux.only_b else "",
    )
    if all(change.verdict == "same" for change in changes) and not flux.worse + flux.better:
        page.paragraph("No change.")
        return
    page.table(["metric", "A", "B", "change", "verdict"], [_change_row(c) for c in changes])
    for word, conditions in (("Worse", flux.worse), ("Better", flux.better)):
        for condition in conditions:
            page.heading(3, f"{word}: {condition.words}")
            _condition(page, condition, unit, _moved(condition, unit), versions=True)
        if not conditions:
            page.paragraph(f"No condition stands out as {word.lower()}.")
    _groups(page, "type", flux.vegetation, unit, "By vegetation type")
    sites = sorted(flux.sites, key=lambda site: -site.figures.excess.value)
    title = "By site"
    if len(sites) > 2 * SITES_EACH_WAY:
        title += f": the first and last {SITES_EACH_WAY} of {len(sites)}; --format json has all"
        sites = sites[:SITES_EACH_WAY] + sites[-SITES_EACH_WAY:]
    _groups(page, "site", sites, unit, title)


def _change_row(change: Change, digits: int = 3) -> list[str]:
    return [
        "iNMV" if change.metric == "inmv" else change.metric,
        number(change.a, digits),
        number(change.b, digits),
        _estimate(change.change, digits, "+"),
        change.verdict,
    ]


def _groups(page: Page, kind: str, groups: Sequence[Group], unit: str, title: str) -> None:
    header = [kind, "sites", "iNMV A", "iNMV B", "iNMV change", f"absolute error change, {unit}"]
    rows = [
        [
            group.name,
            str(group.figures.n_sites),
            *(_change_row(group.inmv, 2)[1:4] if group.inmv else "---"),
            _estimate(group.figures.excess, _digits(unit), "+"),
        ]
        for group in groups
    ]
    has_inmv = any(group.inmv for group in groups)
    shown = [0, *[1] * (kind != "site"), *[2, 3, 4] * has_inmv, 5]
    page.table([header[i] for i in shown], [[row[i] for i in shown] for row in rows], title)


def _skipped(fluxes: Sequence[str], reason: str) -> str:
    return f"Left out, with {reason}: {', '.join(fluxes)}." if fluxes else ""


def _extent(flux: FluxExplanation | FluxComparison) -> str:
    n, sites = flux.overall.n, flux.overall.n_sites
    return (
        f"{n:,} timesteps at {sites} site{'s' * (sites != 1)} "
        f"({flux.coverage_pct:.3g} % of the towers' record)"
    )


def _duration(hours: float) -> str:
    return f"{hours:.3g} h" if hours < 48 else f"{hours / 24:.0f} days"


def _digits(unit: str) -> int:
    return 1 if unit == "W/m2" else 2


def _error(value: float, unit: str, sign: str = "") -> str:
    return f"{value:{sign}z,.{_digits(unit)}f} {unit}"


def _estimate(estimate: Estimate, digits: int, sign: str = "", unit: str = "") -> str:
    form = f",.{digits}f"
    shown = f"{estimate.value:{sign}z{form}} {unit}".rstrip()
    if estimate.low is None:
        return shown
    # An end that rounds to zero keeps its sign, on which the verdict rests.
    return f"{shown} ({estimate.low:{sign}{form}} to {estimate.high:{sign}{form}})"
