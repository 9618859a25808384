"""A model's own states, such as a soil layer's moisture, placed in time as its fluxes are.

Their values are not converted or checked, since only the modeller knows what they should be.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.spec import Source, State
from lsm_duck.core.names import suggest
from lsm_duck.ingest.checks.evidence import StampReading
from lsm_duck.ingest.checks.states import StatesNote
from lsm_duck.ingest.dialects import GRID_DIMENSIONS, LAYER_DIMENSION, TILE_DIMENSION
from lsm_duck.ingest.formats import tiles
from lsm_duck.ingest.formats.clock import Stamps, show_span
from lsm_duck.ingest.formats.file import File
from lsm_duck.ingest.formats.netcdf import NetcdfFile
from lsm_duck.ingest.formats.numbers import LARGEST
from lsm_duck.ingest.records import Axis
from lsm_duck.ingest.series import Series, Values, read_chosen
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.time.placing import Placement, place
from lsm_duck.ingest.time.stamps import in_other_calendar
from lsm_duck.lake.series import ranges


def read_states(
    model: str, site: str, files: Sequence[Path], source: Source, timing: StampReading, axis: Axis
) -> tuple[Values, StatesNote]:
    """Every state, with NaN where it has no value. `timing` is how the fluxes were placed."""
    subject = Subject(model, site, source)
    series, names = read_unplaced(files, subject, source.states)
    placed = {name: np.full(axis.length, np.nan, np.float32) for name in source.states}
    if series:
        placement = Placement(timing["stamp"], timing["shift"])
        series = series if series.noleap == timing["noleap"] else in_other_calendar(series)
        is_alike = (series.step, series.zone or 0) == (timing["step"], timing["zone"])
        if not (is_alike and placement.fits(series, axis)):
            raise subject.refusal(
                series.path,
                f"its states must have the clock and the steps of {show_span(timing['step'])} "
                "that the fluxes have. Write them so, or take them out of `states`.",
            )
        placed |= {name: place(series, name, placement, axis) for name in series.values}
    absent = {
        name: suggest(state.variable, names)
        for name, state in source.states.items()
        if not series or name not in series.values
    }
    return placed, StatesNote(ranges=ranges(placed), absent=absent, findings=subject.findings)


def read_unplaced(
    files: Sequence[Path], subject: Subject, states: Mapping[str, State]
) -> tuple[Series | None, list[str]]:
    """Those of the states that the files hold, on their own clock, and the names in the files."""
    names: dict[str, None] = {}

    def read(file: File) -> tuple[Stamps, Values] | None:
        names.update(dict.fromkeys(file.names))
        held = {n: own for n, state in states.items() if (own := file.names.find(state.variable))}
        if not held:
            return None
        stamps = file.stamps(next(iter(held.values())))
        return stamps, {name: _values(file, name, own, states[name]) for name, own in held.items()}

    return read_chosen(files, subject, read), list(names)


def _values(file: File, name: str, variable: str, state: State) -> NDArray[np.float32]:
    if isinstance(file, NetcdfFile):
        values = _one_layer(file, name, variable, state)
    elif state.layer:
        problem = f"a table has no layers. For the state `{name}`, name the layer's own column."
        raise file.subject.refusal(file.path, problem)
    else:
        values = file.series(variable)
    units = str(file.attributes(variable).get("units") or "").strip()
    layer = f"layer {state.layer} of " if state.layer else ""
    words = f", with the units `{units}`" * bool(units)
    words += f", times {state.scale:g}" if state.scale else ""
    file.subject.note("info", f"The state `{name}` is {layer}`{variable}`{words}.", name)
    return (values.astype(np.float64) * (state.scale or 1)).clip(-LARGEST, LARGEST).astype("f4")


def _one_layer(file: NetcdfFile, name: str, variable: str, state: State) -> NDArray:
    """Tiles are combined, and layers never: their mean would pass for a layer's own values."""
    subject, entry = file.subject, f"Under `states.{name}`"
    file.layers.pop(variable, None)
    sizes = file.dimensions(variable)
    unknown = [
        dimension
        for dimension in sizes
        if dimension.lower() not in GRID_DIMENSIONS and not re.search(TILE_DIMENSION, dimension)
    ]
    named = [dimension for dimension in unknown if re.search(LAYER_DIMENSION, dimension)]
    layers = named or (unknown if state.layer or not state.tiles else [])
    shape = tiles.show_shape(sizes) or "no layers"
    count = sizes[layers[0]] if layers else 1
    problem = None
    if layers[1:]:
        problem = "It is not clear which are its layers. Write the one layer as its own variable."
    elif layers and not state.layer:
        problem = f"{entry}, choose a layer: `{{variable: {variable}, layer: 1}}` is the first."
        problem += " If they are tiles, add `tiles` there." * (not named)
    elif (state.layer or 1) > count:
        problem = f"It has no layer {state.layer}."
    if problem:
        raise subject.refusal(file.path, f"`{variable}` has {shape}. {problem}")
    if layers and state.layer:
        file.layers[variable] = layers[0], state.layer - 1
    if not (others := file.dimensions(variable)) or not file.is_timed(variable):
        return file.series(variable)
    if not state.tiles and (tiles.rule_for(file, others) or "").lower() == "sum":
        raise subject.refusal(
            file.path,
            f"`{variable}` has {shape}, and a state is seldom the sum of its tiles. {entry}, add "
            "`tiles: NAME` with the variable that holds their areas, or `mean`, or `sum`.",
        )
    return tiles.combine(file, variable, others, summable=True, chosen=state.tiles)
