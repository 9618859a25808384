"""An explanation in words and tables."""

from collections.abc import Sequence

from lsm_duck.core.text import SCORE_MEANING
from lsm_duck.core.variables import display_unit
from lsm_duck.diagnosis import phrases
from lsm_duck.diagnosis.phrases import amount, estimated, estimated_amount
from lsm_duck.diagnosis.results import Condition, Figures, FluxExplanation, Result
from lsm_duck.diagnosis.writeup import Writeup

NO_CONDITION = {
    "worse everywhere": "It is worse everywhere: at low, middle and high values of every driver.",
    "worse": "It is worse overall.",
    "better": "Overall it is better than they are.",
    "unclear": "Overall it differs from them by no more than chance could explain.",
}


def writeup(
    model: str,
    best: Sequence[str],
    result: Result,
    fluxes: Sequence[FluxExplanation],
    skipped: Sequence[str],
) -> Writeup:
    out = phrases.opening(
        f"Where {model} loses to {', '.join(best)}",
        result,
        "Below, excess is the model's absolute error minus the mean of the best models'.",
        "The loss ratio is how often its error is larger than all of theirs.",
        "A model as good as they are has no excess, and a loss ratio of",
        f"{100 / (len(best) + 1):.0f} %.",
        SCORE_MEANING,
        "Ranges are 95 % intervals.",
        phrases.left_out(skipped, "no judged timestep"),
    )
    for flux in fluxes:
        _add_flux(out, flux, result.by)
    return out


def _add_flux(out: Writeup, flux: FluxExplanation, by: str | None) -> None:
    overall, name = flux.overall, flux.flux
    out.heading(2, name)
    out.paragraph(
        f"On {phrases.extent(flux)}, the mean absolute error is",
        f"{amount(overall.absolute_error, name)} against their",
        f"{amount(overall.reference_absolute_error, name)}: {_standing(overall, name)}.",
        _heavy_sites(flux),
    )
    if by:
        _add_groups(out, flux, by)
    if not flux.conditions:
        out.paragraph(
            NO_CONDITION[flux.verdict],
            "No condition both stands out and holds up when tested on other sites or weeks.",
        )
    for rank, condition in enumerate(flux.conditions, 1):
        out.heading(3, f"{rank}. {condition.words}")
        phrases.add_condition(out, condition, name, _weight(flux, condition, rank), versions=False)
    if rest := flux.elsewhere:
        out.paragraph(f"In the other {rest.timesteps_pct:.0f} %, {_standing(rest, name)}.")


def _heavy_sites(flux: FluxExplanation) -> str:
    """The two sites that hold most of the excess, if they do so on few of the timesteps."""
    heavy = flux.sites[:2]
    excess, n = sum(site.excess_pct for site in heavy), sum(site.n for site in heavy)
    timesteps = 100 * n / flux.overall.n
    if flux.overall.standing != "worse" or excess < max(50, 2 * timesteps):
        return ""
    return (
        f"{' and '.join(site.site for site in heavy)} hold {excess:.0f} % of the excess, "
        f"on {timesteps:.0f} % of the timesteps."
    )


def _weight(flux: FluxExplanation, condition: Condition, rank: int) -> str:
    """A share of the excess means nothing to a model that has none overall."""
    if flux.overall.standing != "worse":
        return phrases.moved(condition, flux.flux)
    return (
        f"and {condition.excess_pct:.0f} % of the excess{' beyond the above' * (rank > 1)}; "
        f"concentration {condition.concentration:.1f}"
    )


def _standing(figures: Figures, flux: str) -> str:
    assert figures.loss_ratio
    return (
        f"the excess is {estimated_amount(figures.excess, flux)} and the loss ratio "
        f"{estimated(figures.loss_ratio, 0, unit='%')}"
    )


def _add_groups(out: Writeup, flux: FluxExplanation, by: str) -> None:
    header = [by, "timesteps", "mean error", "absolute error", "theirs", "excess", "loss ratio"]
    rows = [
        [
            group.name,
            f"{figures.timesteps_pct:.1f} %",
            amount(figures.mean_error, flux.flux, "+", unit=False),
            amount(figures.absolute_error, flux.flux, unit=False),
            amount(figures.reference_absolute_error, flux.flux, unit=False),
            estimated_amount(figures.excess, flux.flux, unit=False),
            f"{figures.loss_ratio.value:.0f} %" if figures.loss_ratio else "-",
        ]
        for group in flux.groups
        for figures in [group.figures]
    ]
    out.paragraph(f"By {by}, with errors in {display_unit(flux.flux).label}:")
    out.table(header, rows)
