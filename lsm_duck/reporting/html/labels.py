"""The labels, units, colours and limits that the page's scripts take from the records."""

from collections.abc import Iterable, Sequence
from math import isfinite

from lsm_duck.analysis.budget import ENERGY
from lsm_duck.core.text import CONTROLS_MEANING, LIKE_FOR_LIKE_MEANING
from lsm_duck.core.variables import MEANINGS, axis_label, display_unit
from lsm_duck.diagnosis.budget_words import PARTS
from lsm_duck.metrics.definitions import METRICS
from lsm_duck.reporting import palette, wording
from lsm_duck.reporting.html.queries import SHOWN_METRICS


def labels(
    fluxes: tuple[str, ...], drivers: Iterable[str], best: Sequence[str]
) -> dict[str, object]:
    scales = {
        "loss_ratio": palette.LOSS_RATIO,
        "n_sites": palette.SITES,
        "n": palette.COUNTS,
        "inmv": palette.INMV,
    }
    return {
        "fluxes": fluxes,
        "variables": {
            name: {
                "title": axis_label(name),
                "meaning": MEANINGS.get(name),
                "unit": display_unit(name)._asdict(),
            }
            for name in (*fluxes, *drivers)
        },
        # No unit and no decimals stand for those of the flux.
        "metrics": [
            {"name": metric.name, "label": metric.label, "shown": metric.name in SHOWN_METRICS}
            | ({} if metric.unit == "flux" else {"unit": metric.unit, "decimals": 2})
            for metric in METRICS.values()
        ],
        "budget": {"parts": PARTS, "colours": palette.BUDGET_COLOURS, "energy": ENERGY},
        "scales": {name: _scale(scale) for name, scale in scales.items()},
        "fluxScales": {
            flux: {
                "error": _scale(palette.mean_error(flux)),
                "excess": _scale(palette.excess_error(flux)),
                "change": _scale(palette.error_change(flux)),
            }
            for flux in fluxes
        },
        "beyondColours": palette.BEYOND_BENCHMARKS,
        "seriesColours": palette.SERIES_COLOURS,
        "thin": palette.THIN_TIMESTEPS,
        "meanings": {
            "inmv": wording.INMV_MEANING,
            "metrics": wording.METRICS_MEANING,
            "loss": wording.loss_meaning(best),
            "excess": wording.excess_meaning("absolute", best),
            "squaredExcess": wording.excess_meaning("squared", best),
            "state": wording.STATE_MEANING,
            "cell": wording.CELL_MEANING,
            "controls": CONTROLS_MEANING,
            "likeForLike": LIKE_FOR_LIKE_MEANING,
        },
    }


def _scale(scale: palette.Scale) -> dict[str, object]:
    """JSON has no infinity, so an open end is null."""
    return scale._asdict() | {"breaks": [each if isfinite(each) else None for each in scale.breaks]}
