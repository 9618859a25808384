"""The LSTM's data: stretches of days for its memory, and timesteps within them for its output."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.empirical import network
from lsm_duck.empirical.forcing import (
    daily_means,
    day_numbers,
    fading_mean,
    read_forcing,
    recent_inputs,
)
from lsm_duck.empirical.names import DAY, HOUR, Learner
from lsm_duck.empirical.sites import Series, Setup, SiteFile, Sites
from lsm_duck.variables import FLUXES

VEGETATION = (
    "ENF", "EBF", "DNF", "DBF", "MF", "CSH", "OSH", "WSA", "SAV", "GRA", "WET", "CRO",
)  # fmt: skip
PLACE_INPUTS = len(VEGETATION) + 1
SITES_FOR_PLACE = 150
# Days in a stretch, and those at its start that only fill the memory.
STRETCH, WARM_UP = 128, 48
STRETCHES_PER_BATCH = 16
STEPS_PER_DAY = 2
# Timesteps kept for training, over all sites.
TRAINING_ROWS = 1_000_000
UPDATES_PER_SITE, MIN_UPDATES, MAX_UPDATES = 40, 150, 4_000
# Times the spread of the sites' means, over the square root of their number.
BLUR = 3.0
MIN_ROWS = 50
BLOCK = 8_192


class Scaling(NamedTuple):
    """From the training sites alone. An input that is not to be used has a weight of 0."""

    mean: NDArray
    weight: NDArray

    def __call__(self, values: NDArray) -> NDArray:
        return np.nan_to_num((values - self.mean) * self.weight).astype(np.float32)


def _inputs(spec: Learner, file: SiteFile) -> tuple[NDArray, NDArray, NDArray]:
    """Timestep by input; day by input; where a prediction is possible."""
    series, possible = read_forcing(spec, file)
    rain_mm = series["Precip"].clip(0) * DAY
    columns = [values for name, values in recent_inputs(series, file.step) if name != "Precip"]
    daily = [daily_means(values, file.step) for values in columns]
    columns.append(np.log1p(fading_mean(rain_mm, 6 * HOUR, file.step)))
    daily.append(np.log1p(daily_means(rain_mm, file.step)))

    height, igbp = file.info.get("canopy_height"), file.info.get("igbp")
    place = [np.nan if height is None else np.log1p(max(height, 0))]
    place += [float(igbp == kind) if igbp in VEGETATION else np.nan for kind in VEGETATION]
    steps, days = (
        np.column_stack([*part, np.tile(np.float32(place), (len(part[0]), 1))]).astype(np.float32)
        for part in (columns, daily)
    )
    return steps, days, possible


def prepare(spec: Learner, setup: Setup, site: str, file: SiteFile, site_count: int) -> NDArray:
    """Save the site's days and a sample of its timesteps, and return which inputs it has."""
    steps, days, possible = _inputs(spec, file)
    targets = setup.targets(file, spec.required).T
    rows = np.flatnonzero(possible & ~np.isnan(targets).all(axis=1))
    size = min(len(rows), TRAINING_ROWS // site_count)
    rows = np.sort(setup.random(site).choice(rows, size, replace=False))
    first_rows = np.searchsorted(day_numbers(file.rows, file.step)[rows], np.arange(len(days) + 1))
    np.savez(
        setup.file(site, "npz"),
        days=days,
        steps=steps[rows],
        targets=targets[rows],
        first_rows=first_rows,
    )
    return ~np.isnan(days[0])


def fit_and_predict(
    spec: Learner, setup: Setup, teachers: Sequence[str], pupils: Sites, known: NDArray
) -> Iterator[tuple[str, Series]]:
    samples = [dict(np.load(setup.file(site, "npz"))) for site in teachers]
    samples = [sample for sample in samples if len(sample["steps"])]
    counts = sum((np.isfinite(sample["targets"]).sum(axis=0) for sample in samples), np.zeros(3))
    if counts.max() < MIN_ROWS:
        return
    scalings = {
        part: _scaling([sample[part] for sample in samples], used)
        for part, used in (("days", known), ("steps", known), ("targets", counts >= MIN_ROWS))
    }
    # Among few sites, vegetation and height are little more than a site's name: they start faint.
    for part in ("days", "steps"):
        scalings[part].weight[-PLACE_INPUTS:] *= min(1, len(samples) / SITES_FOR_PLACE)
    updates = int(np.clip(UPDATES_PER_SITE * len(samples), MIN_UPDATES, MAX_UPDATES))
    batches = _batches(samples, scalings, setup.random("batches"))
    weights = network.fit(len(known), batches, updates, setup.library_seed("network"))
    mean, weight = scalings["targets"]
    for site, file in pupils.items():
        steps, days, possible = _inputs(spec, file)
        memory = _memory(weights, scalings["days"](days))
        day = day_numbers(file.rows, file.step)
        outputs = _outputs(weights, memory, day, steps, scalings["steps"])
        yield site, {
            flux: np.where(possible, mean[i] + outputs[:, i] / weight[i], np.nan)
            for i, flux in enumerate(FLUXES)
            if counts[i] >= MIN_ROWS
        }  # fmt: skip


def _scaling(parts: Sequence[NDArray], used: NDArray) -> Scaling:
    values = np.ma.masked_invalid(
        np.concatenate([part[:: len(part) // 2000 + 1] for part in parts])
    )
    mean, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float).filled(0)
    varies = np.ma.ptp(values, axis=0).filled(0) > 0
    weight = np.where(varies, 1 / np.where(varies, spread, 1), 1.0 if len(used) == 3 else 0.0)
    return Scaling(mean.filled(0).astype(np.float32), (weight * used).astype(np.float32))


def _stretch(first: int, length: int) -> NDArray:
    """Day numbers. Those outside the record are mirrored into it, to warm up on like weather."""
    days = np.arange(first, first + STRETCH) % (2 * length)
    return np.minimum(days, 2 * length - 1 - days)


def _batches(
    samples: Sequence[Series], scalings: dict[str, Scaling], random: np.random.Generator
) -> Iterator[network.Batch]:
    """Each stretch is shifted as a whole, so that the network cannot tell the sites apart."""
    means = np.stack([scalings["days"](sample["days"]).mean(axis=0) for sample in samples])
    spread = means.std(axis=0)
    spread[-PLACE_INPUTS:] = scalings["days"].weight[-PLACE_INPUTS:] > 0
    blur = BLUR * spread / np.sqrt(len(samples)) / scalings["days"].weight.clip(1e-20)
    target_mean, target_weight = scalings["targets"]
    while True:
        chosen = random.integers(len(samples), size=STRETCHES_PER_BATCH)
        drawn = [_draw(samples[index], random) for index in chosen]
        days, steps, targets = (np.stack(part, axis=1) for part in zip(*drawn, strict=True))
        shift = (blur * random.standard_normal((len(chosen), len(blur)))).astype(np.float32)
        yield network.Batch(
            scalings["days"](days + shift),
            scalings["steps"](steps + shift[:, None]),
            (targets - target_mean) * np.where(target_weight > 0, target_weight, np.nan),
        )


def _draw(sample: Series, random: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
    """A stretch around a measured timestep, with a few timesteps from each day after warm-up."""
    edges = sample["first_rows"]
    anchor = int(np.searchsorted(edges, random.integers(edges[-1]), side="right")) - 1
    start = anchor - int(random.integers(WARM_UP, STRETCH))
    days = _stretch(start, len(sample["days"]))
    mirrored = days != np.arange(start, start + STRETCH)
    first, last = edges[days[WARM_UP:], None], edges[days[WARM_UP:] + 1, None]
    rows = first + (random.random((len(first), STEPS_PER_DAY)) * (last - first)).astype(int)
    rows = np.minimum(rows, edges[-1] - 1)
    counts = (last > first) & ~mirrored[WARM_UP:, None]
    targets = np.where(counts[..., None], sample["targets"][rows], np.nan)
    return sample["days"][days], sample["steps"][rows], targets


def _memory(weights: network.Weights, days: NDArray) -> NDArray:
    """The network's state as each day begins, from stretches like those that it trained on."""
    firsts = range(-WARM_UP, len(days) - WARM_UP, STRETCH - WARM_UP)
    states = [network.remember(weights, days[_stretch(first, len(days))]) for first in firsts]
    return np.concatenate([state[WARM_UP:] for state in states])[: len(days)]


def _outputs(
    weights: network.Weights, memory: NDArray, day: NDArray, steps: NDArray, scaling: Scaling
) -> NDArray:
    # Whole blocks, the last one padded, so that the network is compiled once.
    blocks = (np.minimum(np.arange(i, i + BLOCK), len(day) - 1) for i in range(0, len(day), BLOCK))
    outputs = [network.respond(weights, memory[day[rows]], scaling(steps[rows])) for rows in blocks]
    return np.concatenate(outputs)[: len(day)]
