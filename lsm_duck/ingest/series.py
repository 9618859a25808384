"""Read the files of one source at one site, and join them on one regular time axis."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm_duck.catalog.downloads import ZIP
from lsm_duck.catalog.spec import TABLE_SUFFIXES, Stamp
from lsm_duck.core.findings import Severity
from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.ingest.formats.clock import (
    MAX_STEPS,
    Stamps,
    from_noleap,
    show_span,
    show_time,
    usual_gap,
)
from lsm_duck.ingest.formats.file import File
from lsm_duck.ingest.formats.netcdf import open_netcdf
from lsm_duck.ingest.known_models import KnownModel
from lsm_duck.ingest.quantities import Conversion, Terms, locate, read_quantity
from lsm_duck.ingest.subject import Subject

LONGEST_STEP = 6 * HOUR
_STEPS = np.array([*(step for step in range(60, LONGEST_STEP + 1, 60) if DAY % step == 0), DAY])

Values = dict[str, NDArray[np.float32]]
Opener = Callable[[Path, Subject], AbstractContextManager[File]]


@dataclass
class Series:
    """Values at the stamps `first + i * step`, on the files' own clock and calendar."""

    path: Path
    first: int
    step: int
    length: int
    values: Values
    noleap: bool = False
    zone: int | None = None
    stamp: Stamp | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    applied: dict[str, Conversion] = field(default_factory=dict)
    model: KnownModel | None = None

    @property
    def last(self) -> int:
        return self.first + (self.length - 1) * self.step


@dataclass
class _Part:
    path: Path
    stamps: Stamps
    values: Values
    facts: dict[str, Any]
    applied: dict[str, Conversion]
    model: KnownModel | None


def open_file(path: Path, subject: Subject, glance: bool = False) -> AbstractContextManager[File]:
    """At a `glance`, only the first rows of a network's table are read."""
    suffix = path.suffix.lower()
    if suffix not in TABLE_SUFFIXES and (subject.is_model or suffix != ZIP):
        return open_netcdf(path, subject)
    from lsm_duck.ingest.formats.tabular import open_table
    from lsm_duck.ingest.formats.tower_table import open_tower_table

    if subject.is_model:
        return nullcontext(open_table(path, subject))
    return nullcontext(open_tower_table(path, subject, glance))


def read_series(
    paths: Sequence[Path],
    subject: Subject,
    wanted: tuple[str, ...],
    optional: tuple[str, ...] = (),
    extras: Callable[[File, dict[str, Terms]], Values] | None = None,
    opener: Opener = open_file,
) -> Series | None:
    """The files must hold one of `wanted`. None if they have no rows for the site."""
    parts, lacking = [], []
    for path in paths:
        with opener(path, subject) as file:
            if _lies_beside(file, paths):
                continue
            located = locate(file, (*wanted, *optional))
            if not located:
                lacking.append(file)
                continue
            parts.append(_read_part(file, located, extras))
            lacking += [] if any(name in located for name in wanted) else [file]
    _check_variables(parts, lacking, subject, wanted, optional, file)
    return _join_timed(parts, subject)


def read_chosen(
    paths: Sequence[Path], subject: Subject, read: Callable[[File], tuple[Stamps, Values] | None]
) -> Series | None:
    """Whatever `read` takes from each file, joined in the same way. None if it takes nothing."""
    parts = []
    for path in paths:
        with open_file(path, subject) as file:
            if not _lies_beside(file, paths) and (found := read(file)):
                parts.append(_Part(path, *found, file.facts(), {}, file.model))
    return _join_timed(parts, subject)


def _lies_beside(file: File, paths: Sequence[Path]) -> bool:
    """Whether it is a restart or the like, which a pattern matched along with the output."""
    return bool(file.model and not file.model.holds_output(file.path.name) and len(paths) > 1)


def _join_timed(parts: list[_Part], subject: Subject) -> Series | None:
    parts = [part for part in map(_without_blank_times, parts) if len(part.stamps.seconds)]
    return _join(parts, subject) if parts else None


def _read_part(
    file: File,
    located: dict[str, Terms],
    extras: Callable[[File, dict[str, Terms]], Values] | None,
) -> _Part:
    stamps = file.stamps(next(iter(located.values()))[0][1])
    read = {name: read_quantity(file, name, terms) for name, terms in located.items()}
    values = {name: values for name, (values, _) in read.items()}
    applied = {name: conversion for name, (_, conversion) in read.items()}
    values |= extras(file, located) if extras else {}
    return _Part(file.path, stamps, values, file.facts(), applied, file.model)


def _check_variables(
    parts: list[_Part],
    lacking: list[File],
    subject: Subject,
    wanted: tuple[str, ...],
    optional: tuple[str, ...],
    example: File,
) -> None:
    held = {name for part in parts for name in part.values}
    for name in (*wanted, *optional):
        chosen = subject.settings.variable(name).variable
        if chosen and chosen.lower() != "none" and name not in held:
            problem = (
                f"the catalog reads {name} from `{chosen}`, but the file has: {example.names}."
            )
            raise subject.refusal(example.path, problem)
    if not held.intersection(wanted):
        raise subject.refusal(
            example.path,
            f"none of {', '.join(wanted)} is there under a known name. It has: {example.names}.",
            {wanted[0]: {"variable": "NAME"}},
        )
    for file in lacking:
        # A known model spreads its output over companion files.
        severity: Severity = "info" if file.model else "warning"
        subject.note(severity, f"{file.path.name} holds none of {', '.join(wanted)}.")


def _without_blank_times(part: _Part) -> _Part:
    if np.isnan(part.stamps.seconds.sum()):
        timed = ~np.isnan(part.stamps.seconds)
        part.stamps.seconds = part.stamps.seconds[timed]
        part.values = {name: values[timed] for name, values in part.values.items()}
    return part


def _join(parts: list[_Part], subject: Subject) -> Series:
    head = parts[0]
    _check_alike(parts, subject)
    seconds = head.stamps.seconds
    if len(parts) == 1 and (step := _exact_step(seconds)):
        first, length, values = _snap(seconds[0], step, subject), len(seconds), head.values
    else:
        step = _usual_step(parts, subject)
        first, rows = _rows(parts, step, subject)
        length = max(int(row.max()) for row in rows) + 1
        values = _merge(parts, rows, length, subject)
    stamps, applied = head.stamps, {k: v for part in parts for k, v in part.applied.items()}
    return Series(
        head.path, first, step, length, values, stamps.noleap, stamps.zone, stamps.stamp,
        head.facts, applied, head.model,
    )  # fmt: skip


def _check_alike(parts: list[_Part], subject: Subject) -> None:
    head = parts[0]
    for part in parts[1:]:
        pair = f"{head.path} and {part.path}"
        stated = {head.stamps.stamp, part.stamps.stamp} - {None}
        clocks = {(p.stamps.noleap, p.stamps.zone or 0) for p in (head, part)}
        if len(stated) > 1 or len(clocks) > 1:
            problem = "differ in calendar, time zone or time bounds, so they cannot be joined."
            raise subject.refusal(pair, problem)
        if (apart := degrees_apart(head.facts, part.facts) or 0) > 0.05:
            raise subject.refusal(pair, f"lie {apart:.2f} degrees apart. Narrow the path.")


def degrees_apart(here: dict[str, Any], there: dict[str, Any]) -> float | None:
    """The larger of the differences in latitude and longitude, if both places have both."""
    keys = ("latitude", "longitude")
    if any(place.get(key) is None for place in (here, there) for key in keys):
        return None
    return max(abs((here[key] - there[key] + 180) % 360 - 180) for key in keys)


def _exact_step(seconds: NDArray) -> int | None:
    if len(seconds) < 2:
        return None
    step = seconds[1] - seconds[0]
    regular = step in _STEPS and len(seconds) <= MAX_STEPS and (np.diff(seconds) == step).all()
    return int(step) if regular and abs(seconds[0]) < 1e12 else None


def _usual_step(parts: list[_Part], subject: Subject) -> int:
    steps = {}
    for part in parts:
        if (gap := usual_gap(part.stamps.seconds)) and len(part.stamps.seconds) > 2:
            steps[_known_step(gap, part.path, subject)] = part.path
    if len(steps) > 1:
        listed = ", ".join(f"{path} has {show_span(step)}" for step, path in steps.items())
        raise subject.refusal("the files have different steps", f"{listed}. Narrow the path.")
    if steps:
        return next(iter(steps))
    gap = usual_gap(np.concatenate([part.stamps.seconds for part in parts]))
    if not gap:
        raise subject.refusal(
            parts[0].path,
            "has a single or duplicate time stamp, so the length of its step is unknown.",
        )
    return _known_step(gap, parts[0].path, subject)


def _known_step(gap: float, path: Path, subject: Subject) -> int:
    if gap > 1.05 * LONGEST_STEP and abs(gap / DAY - 1) > 0.03:
        raise subject.refusal(
            path,
            f"is {'monthly' if gap > 27 * DAY else 'coarse'} output, with a step of "
            f"{gap / HOUR:.3g} hours. Write it at a step of at most 6 hours, or as daily means.",
        )
    step = int(_STEPS[np.abs(_STEPS - gap).argmin()])
    if abs(step - gap) > 0.03 * step:
        problem = (
            f"its step of {gap:.4g} s is not whole minutes that divide a day. Check the times."
        )
        raise subject.refusal(path, problem)
    return step


def _snap(seconds: float, step: int, subject: Subject) -> int:
    """The first stamp without its rounding error, or an origin such as 00:01:00."""
    grid = np.gcd(step // 2, 900)
    nearest = int(round(seconds / grid) * grid)
    if abs(nearest - seconds) > 120:
        return round(seconds)
    if abs(nearest - seconds) >= 1:
        subject.note("info", f"Time stamps moved by {nearest - seconds:+.0f} s, onto the clock.")
    return nearest


def _rows(parts: list[_Part], step: int, subject: Subject) -> tuple[int, list[NDArray]]:
    """The first stamp, and each file's rows on the axis that begins there."""
    times = [part.stamps.seconds for part in parts]
    low, high = min(t.min() for t in times), max(t.max() for t in times)
    if (high - low) / step >= MAX_STEPS or max(-low, high) > 1e12:
        problem = f"its times span more than {MAX_STEPS:,} steps, the limit, or lie out of range."
        raise subject.refusal(parts[0].path, problem)
    rows = [np.rint((t - low) / step).astype(np.int64) for t in times]
    origins = [t - row * step for t, row in zip(times, rows, strict=True)]
    origin = float(np.median(np.concatenate(origins)))
    drift = 0.0
    for part, row, own in zip(parts, rows, origins, strict=True):
        worst = int(np.abs(own - origin).argmax())
        drift = max(drift, abs(own[worst] - origin))
        if drift > 0.2 * step:
            problem = f"the stamp {_show(part, worst)} does not fit a step of {show_span(step)}."
            raise subject.refusal(
                part.path, f"{problem} Times must be evenly spaced, though they may have gaps."
            )
        counts = np.bincount(row - row.min())
        if counts.max() > 1:
            twice = _show(part, int((row == row.min() + (counts > 1).argmax()).argmax()))
            raise subject.refusal(
                part.path,
                f"has duplicate time stamps, first {twice}. Usual causes are a restart, repeated "
                "spin-up, summer time, or several sites in one file.",
            )
    if drift >= 1:
        subject.note("info", f"Time stamps drift by up to {drift:.0f} s; put back on the step.")
    return _snap(origin, step, subject), rows


def _merge(parts: list[_Part], rows: list[NDArray], length: int, subject: Subject) -> Values:
    merged: Values = {}
    for index, (part, row) in enumerate(zip(parts, rows, strict=True)):
        for name, values in part.values.items():
            if name not in merged:
                merged[name] = np.full(length, np.nan, np.float32)
            earlier = merged[name][row]
            clash = np.abs(earlier - values) > 1e-6 * np.abs(values)
            if clash.any():
                at = int(clash.argmax())
                other = next(p for p, r in zip(parts[:index], rows, strict=False) if row[at] in r)
                raise subject.refusal(
                    f"{other.path} and {part.path}",
                    f"overlap and disagree: {name} at {_show(part, at)} is {earlier[at]:g} and "
                    f"{values[at]:g}. Narrow the path so that it matches one run.",
                )
            merged[name][row] = np.where(np.isnan(values), earlier, values)
    return merged


def _show(part: _Part, row: int) -> str:
    seconds = round(part.stamps.seconds[row])
    return show_time(from_noleap(seconds) if part.stamps.noleap else seconds)
