"""A comparison in words and tables."""

from collections.abc import Iterator, Sequence

from lsm_duck.core.text import SCORE_MEANING, counted, number, percent
from lsm_duck.core.variables import display_unit
from lsm_duck.diagnosis import phrases
from lsm_duck.diagnosis.phrases import amount, estimated, estimated_amount
from lsm_duck.diagnosis.results import Change, FluxComparison, Group, Result
from lsm_duck.diagnosis.writeup import Writeup

# Of more sites than twice this, a table shows only those that changed most either way.
SITES_EACH_WAY = 10
VERDICTS = {
    "better": "got better",
    "worse": "got worse",
    "mixed": "got better by one measure and worse by another",
    "unclear": "changed by no more than chance could explain",
}


def summary(fluxes: Sequence[FluxComparison], lost: Sequence[str]) -> Iterator[str]:
    """A paragraph for each flux, and one on regressions: first if there is any, else last."""
    reasons = [f"In {f.flux}: {'; '.join(f.regressions)}." for f in fluxes if f.regressions]
    reasons += [f"B lacks {' and '.join(lost)}, which A has."] if lost else []
    if reasons:
        yield " ".join(["Regression.", *reasons])
    yield from map(_flux_summary, fluxes)
    if not reasons:
        near = " and ".join(f.flux for f in fluxes if f.verdict == "worse")
        excuse = f" The change in {near} is too slight, or could be chance with so many tests."
        yield "Nothing counts as a regression." + excuse * bool(near)


def _flux_summary(flux: FluxComparison) -> str:
    name, overall = flux.flux, flux.overall
    record = f"on {percent(flux.coverage_pct)} of the record"
    if flux.verdict == "same":
        return f"{name} did not change, {record}."
    before, change = overall.reference_absolute_error, overall.excess.value
    share = f" ({100 * change / before:+z,.1f} %)" if before else ""
    inmv = f"iNMV went from {flux.inmv.a:.2f} to {flux.inmv.b:.2f}, and " if flux.inmv else ""
    error = f"from {amount(before, name, unit=False)} to {amount(overall.absolute_error, name)}"
    often = f" B is better in {flux.won.value:.0f} % of sites and metrics." if flux.won else ""
    places = (
        f" It got {word} with {first.words}, by {amount(abs(first.figures.excess.value), name)}."
        for word, conditions in (("better", flux.better), ("worse", flux.worse))
        for first in conditions[:1]
    )
    return (
        f"{name} {VERDICTS[flux.verdict]}, {record}: {inmv}the mean absolute error "
        f"{'went ' * (not inmv)}{error}{share}.{often}{''.join(places)}"
    )


def writeup(
    title: str, result: Result, fluxes: Sequence[FluxComparison], skipped: Sequence[str]
) -> Writeup:
    out = phrases.opening(
        title,
        result,
        "Below, changes are B minus A on their common timesteps, and ranges are 95 % intervals.",
        SCORE_MEANING,
        "Lower is better, except in corr and overlap. Metrics are means over sites.",
        phrases.left_out(skipped, "no common timestep"),
    )
    for flux in fluxes:
        _add_flux(out, flux, result.by)
    return out


def _add_flux(out: Writeup, flux: FluxComparison, by: str | None) -> None:
    overall, name = flux.overall, flux.flux
    changes = [flux.inmv, *flux.metrics] if flux.inmv else flux.metrics
    out.heading(2, name)
    out.paragraph(
        f"On {phrases.extent(flux)}, the mean absolute error changes by",
        f"{estimated_amount(overall.excess, name)}.",
        f"The loss ratio goes from {overall.reference_loss_ratio:.1f} % to "
        f"{overall.loss_ratio.value:.1f} %."
        if overall.loss_ratio
        else "",
        f"Of iNMV's sites and metrics, B is better in {estimated(flux.won, 0, unit='%')}."
        if flux.won
        else "",
        flux.carried,
        "One week is too little to say how sure that is." if overall.excess.low is None else "",
        f"B lacks {counted(flux.only_a, 'timestep')} that A has." if flux.only_a else "",
        f"A lacks {counted(flux.only_b, 'timestep')} that B has." if flux.only_b else "",
    )
    if all(change.verdict == "same" for change in changes) and not flux.worse + flux.better:
        out.paragraph("No change.")
        return
    if by:
        _add_groups(out, flux, by)
    out.table(["metric", "A", "B", "change", "verdict"], [_change_row(c) for c in changes])
    for word, conditions in (("Worse", flux.worse), ("Better", flux.better)):
        for each in conditions:
            out.heading(3, f"{word}: {each.words}")
            phrases.add_condition(out, each, name, phrases.moved(each, name), versions=True)
        if not conditions:
            out.paragraph(f"No condition stands out as {word.lower()}.")
    _add_places(out, "type", flux.vegetation, name, "By vegetation type")
    sites = sorted(flux.sites, key=lambda site: -site.figures.excess.value)
    title = "By site"
    if len(sites) > 2 * SITES_EACH_WAY:
        title += f": the first and last {SITES_EACH_WAY} of {len(sites)}; --format json has all"
        sites = sites[:SITES_EACH_WAY] + sites[-SITES_EACH_WAY:]
    _add_places(out, "site", sites, name, title)


def _change_row(change: Change, digits: int = 3) -> list[str]:
    return [
        "iNMV" if change.metric == "inmv" else change.metric,
        number(change.a, digits),
        number(change.b, digits),
        estimated(change.change, digits, "+"),
        change.verdict,
    ]


def _add_groups(out: Writeup, flux: FluxComparison, by: str) -> None:
    name = flux.flux
    header = [by, "timesteps", "mean B - A", "mean |B - A|", "absolute error change", "verdict"]
    rows = [
        [
            group.name,
            f"{figures.timesteps_pct:.1f} %",
            amount(figures.mean_error - figures.reference_mean_error, name, "+", unit=False),
            amount(figures.departure, name, unit=False),
            estimated_amount(figures.excess, name, unit=False),
            figures.standing if figures.departure else "same",
        ]
        for group in flux.groups
        for figures in [group.figures]
    ]
    out.paragraph(f"By {by}, in {display_unit(name).label}:")
    out.table(header, rows)


def _add_places(out: Writeup, kind: str, groups: Sequence[Group], flux: str, title: str) -> None:
    unit = display_unit(flux).label
    header = [kind, "sites", "iNMV A", "iNMV B", "iNMV change", f"absolute error change, {unit}"]
    rows = [
        [
            group.name,
            str(group.figures.n_sites),
            *(_change_row(group.inmv, 2)[1:4] if group.inmv else "---"),
            estimated_amount(group.figures.excess, flux, unit=False),
        ]
        for group in groups
    ]
    has_inmv = any(group.inmv for group in groups)
    shown = [0, *[1] * (kind != "site"), *[2, 3, 4] * has_inmv, 5]
    out.table([header[i] for i in shown], [[row[i] for i in shown] for row in rows], title)
