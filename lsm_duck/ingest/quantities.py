"""Find one of our variables in a file, and bring it to our unit and sign."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.variables import Flux
from lsm_duck.ingest.dialects import record_of
from lsm_duck.ingest.formats.file import File
from lsm_duck.ingest.formats.numbers import LARGEST
from lsm_duck.ingest.subject import Subject
from lsm_duck.ingest.units import conversion

# The parts of a sum: each one's sign, and its name in the file.
Terms = list[tuple[int, str]]


class Conversion(NamedTuple):
    """What was done to the stored values, from which a guard works out its advice."""

    sign: int
    factor: float
    units_stated: bool


def locate(file: File, variables: Iterable[str]) -> dict[str, Terms]:
    """Those of the variables that the file holds."""
    return {variable: terms for variable in variables if (terms := _locate(file, variable))}


def read_quantity(
    file: File, variable: str, terms: Terms
) -> tuple[NDArray[np.float32], Conversion]:
    own = file.subject.settings.variable(variable)
    sign = own.sign or _stated_sign(file, variable, terms)
    total, factor = None, 1.0
    for term_sign, name in terms:
        factor, offset = _conversion(file, variable, name)
        # A sum keeps its own signs; the sign of a lone variable is already in `sign`.
        multiplier = factor * sign * (own.scale or 1) * (term_sign if len(terms) > 1 else 1)
        values = file.series(name, summable=variable != "SWdown")
        if (multiplier, offset) != (1, 0) or len(terms) > 1:
            values = values.astype(np.float64) * multiplier + offset
        total = values if total is None else total + values
    assert total is not None
    _note_repairs(file.subject, variable, terms, sign, factor)
    if total.dtype != np.float32:
        total = total.clip(-LARGEST, LARGEST).astype(np.float32)
    stated = own.units or all(_stated_units(file, name) for _, name in terms)
    return total, Conversion(sign, factor, bool(stated))


@cache
def _split(expression: str) -> Terms:
    parts = re.findall(r"([+-]?)\s*([^\s+-][^+-]*)", expression)
    return [(-1 if sign == "-" else 1, name.strip()) for sign, name in parts]


def _find(file: File, expression: str) -> Terms:
    """Empty unless the file has every term."""
    terms = [(sign, file.names.find(name) or "") for sign, name in _split(expression)]
    return terms if all(name for _, name in terms) else []


def _aliases(file: File, variable: str) -> tuple[str, ...]:
    return (*filter(None, [file.own_name(variable)]), variable, *record_of(variable).aliases)


def _standard_names(variable: str) -> dict[str, str]:
    """Each with the way in which it counts as positive."""
    record = record_of(variable)
    name = record.standard_name if isinstance(record, Flux) else None
    return {name.format(f"{way}ward"): way for way in ("up", "down")} if name else {}


def _locate(file: File, variable: str) -> Terms:
    chosen = file.subject.settings.variable(variable).variable
    if chosen and chosen.lower() == "none":
        return []
    if chosen:
        name = file.names.find(chosen)
        turned = f"-{chosen.lower()}" in record_of(variable).aliases
        return [(-1 if turned else 1, name)] if name else _find(file, chosen)
    if file.model and (reason := file.model.unlike_towers.get(variable)):
        file.subject.note(
            "info", f"{file.model.name}'s {variable} is not used: {reason}.", variable
        )
        return []
    for alias in _aliases(file, variable):
        if (terms := _find(file, alias)) and not _is_mere_letter(file, terms):
            return terms
    if standard := _standard_names(variable):
        named = [n for n in file.names if str(file.attributes(n).get("standard_name")) in standard]
        if len(named) == 1:
            return [(1, named[0])]
    _refuse_part_of_sum(file, variable)
    return []


def _is_mere_letter(file: File, terms: Terms) -> bool:
    """`h` is sensible heat beside `le`, and elsewhere an hour or a height."""
    return terms[0][1] == "h" and "le" not in file.names


def _refuse_part_of_sum(file: File, variable: str) -> None:
    for alias in _aliases(file, variable):
        present = [name for _, name in _split(alias) if file.names.find(name)]
        if len(present) > 1:
            raise file.subject.refusal(
                file.path,
                f"{variable} is {alias}, but the file has only {' and '.join(present)}. "
                "Say what makes it up, or leave it out.",
                {variable: {"variable": " + ".join(present)}},
                {variable: {"variable": "none"}},
            )


def _stated_sign(file: File, variable: str, terms: Terms) -> int:
    """-1 for a name such as `nep`, and for a flux that says that it goes the other way."""
    # A term that is subtracted, as in `-GPP + Reco`, points the other way than the sum.
    name = next((name for sign, name in terms if sign > 0), None)
    if name is None:
        return -1 if len(terms) == 1 else 1
    record, attributes = record_of(variable), file.attributes(name)
    stated = re.match("up|down", str(attributes.get("positive")).lower())
    way = (
        stated[0] if stated else _standard_names(variable).get(str(attributes.get("standard_name")))
    )
    return -1 if isinstance(record, Flux) and way not in (None, record.positive) else 1


def _stated_units(file: File, name: str) -> str:
    attributes = file.attributes(name)
    return str(attributes.get("units", attributes.get("unit", ""))).strip()


def _conversion(file: File, variable: str, name: str) -> tuple[float, float]:
    attributes, ours = file.attributes(name), record_of(variable).unit
    units = file.subject.settings.variable(variable).units or _stated_units(file, name)
    if not units and (file.is_table or ours in ("W/m2", "m2/m2", "kg/kg")):
        file.subject.note("info", f"`{name}` has no units; taken as {ours}.", variable)
        return 1.0, 0.0
    if found := conversion(variable, units):
        return found
    as_carbon = re.sub(r"(?i)g", "g C ", units, count=1)
    if found := conversion(variable, as_carbon):
        described = f"{attributes.get('standard_name')} {attributes.get('long_name')}"
        if re.search(r"(?i)as[ _]carbon(?![ _]dioxide)|carbon mass", described):
            return found
        raise file.subject.refusal(
            file.path,
            f"the units of `{name}`, `{units}`, do not say whether the mass is carbon or CO2.",
            *({variable: {"units": as_carbon.replace(" C ", f" {x} ")}} for x in ("C", "CO2")),
        )
    stated = f"`{units}`, which are not units of {variable}" if units else "not given"
    raise file.subject.refusal(
        file.path,
        f"the units of `{name}` are {stated}. Give the true ones, such as {ours}, "
        "with a `scale` if they need one.",
        {variable: {"units": "UNITS"}},
    )


def _note_repairs(subject: Subject, variable: str, terms: Terms, sign: int, factor: float) -> None:
    scale = factor * (subject.settings.variable(variable).scale or 1)
    names = " ".join(f"{'-' if s < 0 and len(terms) > 1 else '+'} `{n}`" for s, n in terms)
    repairs = [
        f"read from {names.removeprefix('+ ')}" * (names.lower() != f"+ `{variable.lower()}`"),
        f"multiplied by {scale:.6g} for its units" * (scale != 1),
        "its sign turned" * (sign < 0),
    ]
    if any(repairs):
        subject.note("info", f"{variable}: {', '.join(filter(None, repairs))}.", variable)
