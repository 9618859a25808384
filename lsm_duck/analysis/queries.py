"""The steps in sql/analysis/, rendered for the build to run and for `sql --show` to print."""

from collections.abc import Iterable, Mapping, Sequence

from lsm_duck.analysis.study import ModelFlux, Settings
from lsm_duck.lake.database import identifier
from lsm_duck.lake.templates import render

TIMESTEPS = ("cells", "timesteps")
LOSSES = ("errors", "losses")
FILTER_JOIN = ("loss_ratios", "filter_join")
# Pairs are summed together while their drivers number no more than this.
GROUP_DRIVERS = 4
# Neighbours here vary together or hardly at all, and so fill few combinations of bins.
AFFINITY = ("Tair", "SWdown", "LWdown", "Precip", "Qair", "VPD", "RH", "Wind")

Pair = tuple[str, str]


def render_steps(
    names: Iterable[str],
    settings: Settings,
    subjects: Sequence[ModelFlux] = (),
    *,
    held_out: bool = False,
    by_week: bool = False,
    pairs: Sequence[Pair] = (),
    judged_like: Mapping[ModelFlux, ModelFlux] | None = None,
    keys: Sequence[str] = ("site", "time"),
) -> dict[str, str]:
    """Each step's SQL. A step that serves one model and flux serves the first of `subjects`.

    `pairs` are those whose pixels are to be summed. `judged_like` may name another subject that is
    judged at the same timesteps. `keys` are the columns that tell the timesteps apart.
    """
    values = {
        "model_fluxes": subjects,
        "fluxes": list(dict.fromkeys(each.flux for each in subjects)) or settings.analysis.fluxes,
        **(subjects[0]._asdict() if subjects else {}),
        "best": settings.roles["best"],
        "measured_only": settings.analysis.timesteps == "measured",
        "pair_groups": _pair_groups(pairs),
        "axes_used": axes_in(pairs, settings),
        "judged_like": judged_like or {},
        "keys": keys,
        "held_out": held_out,
        "by_week": by_week,
    }
    return {name: render(f"analysis/{name}", settings.grid, **values) for name in names}


def axes_in(pairs: Sequence[Pair], settings: Settings) -> list[str]:
    """Those of their drivers that are no part of a cell."""
    return [name for name in settings.grid.axes if any(name in pair for pair in pairs)]


def chain(steps: dict[str, str], columns: Iterable[str] = ()) -> str:
    """One query, in which each step reads those before it by name. It gives the last one's rows."""
    named = ",\n\n".join(f"{name} as (\n{query}\n)" for name, query in steps.items())
    chosen = ", ".join(map(identifier, columns)) or "*"
    return f"with {named}\n\nselect {chosen} from {[*steps][-1]}"


def _pair_groups(pairs: Sequence[Pair]) -> list[tuple[list[str], list[Pair]]]:
    """Sets of drivers, none within another, each with the pairs that it serves."""
    rank = {driver: index for index, driver in enumerate(AFFINITY)}
    groups: list[list[Pair]] = []
    for pair in sorted(pairs, key=lambda pair: max(rank.get(name, len(rank)) for name in pair)):
        if fitting := [each for each in groups if len(set(pair).union(*each)) <= GROUP_DRIVERS]:
            fitting[0].append(pair)
        else:
            groups.append([pair])
    return [(sorted(set[str]().union(*each)), each) for each in groups]
