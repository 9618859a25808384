"""The loops over timesteps, compiled. Most fill in the arrays that they are given last.

`points` are values in rising order, each standing for its `counts` timesteps, or for one if None.
Indexes are unsigned, which spares Numba a test for negative ones at every step.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from lsm_duck.core.compiling import compiled


@partial(compiled, any_order=True)
def sum_powers(
    observed: NDArray,
    simulated: NDArray,
    tower_origin: float,
    model_origin: float,
    keep: NDArray,
    starts: NDArray,
    sums: NDArray,
) -> None:
    """For each stretch of time: the count, four powers of each series, and three joint sums."""
    for stretch in range(len(starts) - 1):
        n = o1 = o2 = o3 = o4 = m1 = m2 = m3 = m4 = products = errors = squares = 0.0
        for step in range(starts[stretch], starts[stretch + 1]):
            tower, model, kept = np.float64(observed[step]), np.float64(simulated[step]), keep[step]
            o = tower - tower_origin if kept else 0.0
            m = model - model_origin if kept else 0.0
            error = abs(model - tower) if kept else 0.0
            n += 1.0 if kept else 0.0
            o1, o2, o3, o4 = o1 + o, o2 + o**2, o3 + o**3, o4 + o**4
            m1, m2, m3, m4 = m1 + m, m2 + m**2, m3 + m**3, m4 + m**4
            products, errors, squares = products + o * m, errors + error, squares + error**2
        totals = n, o1, o2, o3, o4, m1, m2, m3, m4, products, errors, squares
        for column, total in enumerate(totals):
            sums[stretch, column] = total


def group_sums(
    groups: NDArray, count: int, terms: NDArray, steps: NDArray | None = None
) -> NDArray:
    """Group by term: the sums of each row of `terms`, over these timesteps or over all."""
    sums = np.zeros((count, len(terms)))
    # The length of a tuple is known to the compiler, which then unrolls the inner loop.
    _sum_by_group(groups, tuple(terms), np.arange(len(groups)) if steps is None else steps, sums)
    return sums


@compiled
def _sum_by_group(
    groups: NDArray, terms: tuple[NDArray, ...], steps: NDArray, sums: NDArray
) -> None:
    for step in steps:
        group = groups[np.uint64(step)]
        for term in range(len(terms)):
            sums[group, term] += terms[term][np.uint64(step)]


@compiled
def tag(bits: NDArray, tagged: NDArray) -> None:
    """From the bits of float32s, integers that sort as they do and that end in their timesteps."""
    for step in range(len(bits)):
        # As integers, negative floats run backwards.
        rising = bits[step] ^ ((bits[step] >> 31) & 0x7FFFFFFF)
        tagged[step] = (np.int64(rising) << 32) | step


@compiled
def untag(tagged: NDArray, order: NDArray, bits: NDArray) -> None:
    for index in range(len(tagged)):
        rising = tagged[index] >> 32
        order[index], bits[index] = tagged[index], rising ^ ((rising >> 31) & 0x7FFFFFFF)


@compiled
def pick(values: NDArray, order: NDArray, keep: NDArray, picked: NDArray) -> None:
    """The `values` whose timesteps, in `order`, are kept. `picked` has one place to spare."""
    filled = np.uint64(0)
    for index in range(len(values)):
        picked[filled] = values[index]
        filled += np.uint64(keep[order[index]])


@partial(compiled, any_order=True)
def sum_deviations(points: NDArray, counts: NDArray | None, mean: float) -> float:
    total = 0.0
    for index in range(len(points)):
        total += abs(points[index] - mean) * (1.0 if counts is None else counts[index])
    return total


@partial(compiled, any_order=True)
def bin_linearly(
    points: NDArray,
    counts: NDArray | None,
    low: float,
    high: float,
    first: float,
    step: float,
    mass: NDArray,
) -> None:
    """Share each point from `low` to `high` between the two grid points that it lies between."""
    index, end = np.uint64(0), np.uint64(len(points))
    while index < end and points[index] < low:
        index += np.uint64(1)
    while end > index and points[end - np.uint64(1)] > high:
        end -= np.uint64(1)
    per_step, left = 1 / step, np.uint64(0)
    while index < end:
        if counts is None:
            # Timesteps crowd together, and so are tested many at a time, without a branch.
            count, total, edge = 0.0, 0.0, first + (left + 1) * step
            while index < end and points[index] <= edge:
                passed = np.uint64(0)
                for each in range(index, min(index + np.uint64(64), end)):
                    total += points[each] if points[each] <= edge else 0.0
                    passed += np.uint64(points[each] <= edge)
                index, count = index + passed, count + passed
        else:
            left = np.uint64((points[index] - first) * per_step)
            count, edge = counts[index], first + (left + 1) * step
            total, index = count * points[index], index + np.uint64(1)
        if left >= len(mass) - 1:
            return
        share = (count * edge - total) * per_step
        mass[left] += share
        left += np.uint64(1)
        mass[left] += count - share


@compiled
def sum_by_block(
    values: NDArray,
    weeks: NDArray,
    starts: NDArray,
    weights: NDArray,
    counts: NDArray,
    rises: NDArray,
) -> None:
    """Block by draw: the weighted count, and sum of the rises above the block's first value."""
    for block in range(len(starts) - 1):
        for index in range(starts[block], starts[block + 1]):
            rise, week = np.float32(values[index] - values[starts[block]]), weeks[index]
            for draw in range(weights.shape[1]):
                counts[block, draw] += weights[week, draw]
                rises[block, draw] += weights[week, draw] * rise


@compiled
def find_ranks(
    weeks: NDArray,
    starts: NDArray,
    weights: NDArray,
    counts: NDArray,
    ranks: NDArray,
    found: NDArray,
) -> None:
    """The index of the value at each rank of a draw, first block by block and then one by one."""
    for draw in range(len(ranks)):
        block, before = 0, 0.0
        for column, rank in enumerate(ranks[draw]):
            if rank < before:
                block, before = 0, 0.0
            while before + counts[draw, block] <= rank:
                before += counts[draw, block]
                block += 1
            index = int(starts[block])
            passed = before + weights[weeks[index], draw]
            while passed <= rank:
                index += 1
                passed += weights[weeks[index], draw]
            found[draw, column] = index


@partial(compiled, any_order=True)
def sum_lower(curves: NDArray, firsts: NDArray, steps: NDArray, sums: NDArray) -> None:
    """Read each pair of curves at even steps, counted in their own points, and sum the lower."""
    points = curves.shape[2]
    for sample in range(len(sums)):
        total = 0.0
        for point in range(points):
            lower = np.inf
            for side in range(2):
                position = firsts[side, sample] + point * steps[side, sample]
                left = np.uint32(min(max(int(position), 0), points - 2))
                here, beyond = curves[side, sample, left], curves[side, sample, left + np.uint32(1)]
                lower = np.minimum(lower, here + (position - left) * (beyond - here))
            total += lower
        sums[sample] = total
