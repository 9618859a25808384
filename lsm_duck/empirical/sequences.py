"""The LSTM's data: stretches of days for its memory, and timesteps within them for its output."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.empirical_models import Learner
from lsm_duck.core.variables import DAY, HOUR
from lsm_duck.empirical import network
from lsm_duck.empirical.forcing import (
    daily_means,
    day_numbers,
    fading_mean,
    read_forcing,
    recent_inputs,
)
from lsm_duck.empirical.sites import MIN_ROWS, Columns, Setup, SiteFile, Sites

VEGETATION = (
    "ENF", "EBF", "DNF", "DBF", "MF", "CSH", "OSH", "WSA", "SAV", "GRA", "WET", "CRO",
)  # fmt: skip
APART = ("Precip", "CO2air")
# CO2air, canopy height and the vegetation types, which come last among the inputs.
PLACE_INPUTS = len(VEGETATION) + 2
SITES_FOR_PLACE = 150
# Days in a stretch, and those at its start that only fill the memory.
STRETCH, WARM_UP = 128, 48
STRETCHES_PER_BATCH = 16
STEPS_PER_DAY = 2
# Timesteps kept for training, over all sites.
TRAINING_ROWS = 1_000_000
UPDATES_PER_SITE, MIN_UPDATES, MAX_UPDATES = 25, 150, 3_000
# Their predictions are averaged, which takes out much of the luck of one training run.
NETWORKS = 3
# Times the variance of the sites' means, over the square root of their number.
BLUR = 4.0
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
    columns = [values for name, values in recent_inputs(series, file.step) if name not in APART]
    daily = [daily_means(values, file.step) for values in columns]
    columns.append(np.log1p(fading_mean(rain_mm, 6 * HOUR, file.step)))
    daily.append(np.log1p(daily_means(rain_mm, file.step)))
    columns.append(series["CO2air"])
    daily.append(daily_means(series["CO2air"], file.step))

    height, igbp = file.info.get("canopy_height"), file.info.get("igbp")
    place = [np.nan if height is None else np.log1p(max(height, 0))]
    place += [float(igbp == kind) if igbp in VEGETATION else np.nan for kind in VEGETATION]
    steps, days = (
        np.column_stack([*part, np.tile(np.array(place, np.float32), (len(part[0]), 1))]).astype(
            np.float32
        )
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
) -> Iterator[tuple[str, Columns]]:
    samples = [dict(np.load(setup.file(site, "npz"))) for site in teachers]
    samples = [sample for sample in samples if len(sample["steps"])]
    counts = sum(
        (np.isfinite(sample["targets"]).sum(axis=0) for sample in samples),
        np.zeros(len(setup.fluxes)),
    )
    if counts.max() < MIN_ROWS:
        return
    strengths = known.astype(float)
    # Among few sites, these inputs are little more than a site's name, so they start faint.
    strengths[-PLACE_INPUTS:] *= min(1, len(samples) / SITES_FOR_PLACE)
    scalings = {part: _scaling(samples, part, strengths) for part in ("days", "steps")}
    scalings["targets"] = _scaling(samples, "targets", counts >= MIN_ROWS)
    updates = int(np.clip(UPDATES_PER_SITE * len(samples), MIN_UPDATES, MAX_UPDATES))
    batches = _batches(samples, scalings, setup.random("batches"))
    random = setup.random("weights")
    networks = [
        network.fit(len(known), len(counts), batches, updates, random) for _ in range(NETWORKS)
    ]
    mean, weight = scalings["targets"]
    spread = np.divide(1, weight, out=np.zeros_like(weight), where=weight > 0)
    for site, file in pupils.items():
        steps, days, possible = _inputs(spec, file)
        days, day = scalings["days"](days), day_numbers(file.rows, file.step)
        runs = [_outputs(w, _memory(w, days), day, steps, scalings["steps"]) for w in networks]
        outputs = np.mean(runs, axis=0)
        yield site, {
            flux: np.where(possible, mean[i] + outputs[:, i] * spread[i], np.nan)
            for i, flux in enumerate(setup.fluxes)
            if counts[i] >= MIN_ROWS
        }  # fmt: skip


def _scaling(samples: Sequence[Columns], part: str, strengths: NDArray) -> Scaling:
    """One column at a time, to spare memory. A column that never varies is not used."""
    mean, weight = np.zeros((2, len(strengths)), np.float32)
    for index, strength in enumerate(strengths):
        values = np.concatenate([sample[part][:, index] for sample in samples], dtype=float)
        values = values[~np.isnan(values)]
        if len(values):
            mean[index] = values.mean()
            weight[index] = strength / values.std() if np.ptp(values) else 0
    return Scaling(mean, weight)


def _stretch(first: int, length: int) -> NDArray:
    """Day numbers. Those outside the record are mirrored into it, to warm up on like weather."""
    days = np.arange(first, first + STRETCH) % (2 * length)
    return np.minimum(days, 2 * length - 1 - days)


def _batches(
    samples: Sequence[Columns], scalings: dict[str, Scaling], random: np.random.Generator
) -> Iterator[network.Batch]:
    """Each stretch is shifted as a whole, so that the network cannot tell the sites apart."""
    blurs = {part: _blur(samples, scalings[part], part) for part in ("days", "steps")}
    target_mean, target_weight = scalings["targets"]
    while True:
        chosen = random.integers(len(samples), size=STRETCHES_PER_BATCH)
        drawn = [_draw(samples[index], random) for index in chosen]
        days, steps, targets = (np.stack(part, axis=1) for part in zip(*drawn, strict=True))
        shift = random.standard_normal((len(chosen), days.shape[-1]), np.float32)
        yield network.Batch(
            scalings["days"](days) + shift * blurs["days"],
            scalings["steps"](steps) + shift[:, None] * blurs["steps"],
            (targets - target_mean) * target_weight,
        )


def _blur(samples: Sequence[Columns], scaling: Scaling, part: str) -> NDArray:
    """Largest for the inputs that vary more between the sites than within them."""
    between = np.var([scaling(sample[part]).mean(axis=0) for sample in samples], axis=0)
    between[-PLACE_INPUTS:] = scaling.weight[-PLACE_INPUTS:] > 0
    return (BLUR * between / np.sqrt(len(samples))).astype(np.float32)


def _draw(sample: Columns, random: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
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
