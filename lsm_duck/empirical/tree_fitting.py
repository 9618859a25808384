"""Tree ensembles: LightGBM fits them, and a compiled loop predicts with them far faster."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsm_duck.core.compiling import compiled
from lsm_duck.core.errors import UserError

# Timesteps that go down the trees together, and stay in the processor's cache meanwhile.
BLOCK = 1024

# LightGBM's parameters.
Settings = dict[str, str | float]


class Ensemble(NamedTuple):
    """All trees' splits and leaves, end to end. A child is a split, or else ~leaf, of its tree."""

    first_split: NDArray
    feature: NDArray
    threshold: NDArray
    left: NDArray
    right: NDArray
    leaves: NDArray

    def predict(self, inputs: NDArray) -> NDArray:
        """From input by timestep, in float32, with no value missing."""
        totals = np.zeros(inputs.shape[1])
        _descend(*self, inputs, np.empty(BLOCK, self.left.dtype), totals)
        return totals


def fit_ensemble(inputs: NDArray, target: NDArray, settings: Settings) -> Ensemble:
    """From timestep by input."""
    # Only here, since the import takes most of a second.
    try:
        import lightgbm
    except OSError as error:
        raise UserError(
            "RF and GBM need the OpenMP library: `brew install libomp` on macOS, or "
            f"`apt install libgomp1` on Debian and Ubuntu. ({error})"
        ) from error
    parameters = {"verbose": -1, "num_threads": 1, "force_col_wise": True, **settings}
    rows = lightgbm.Dataset(np.ascontiguousarray(inputs), target.copy(), params=parameters)
    booster = lightgbm.train(parameters, rows, keep_training_booster=True)
    return read_ensemble(booster.model_to_string())


def read_ensemble(model: str) -> Ensemble:
    """From LightGBM's text format, which has a line for each field of each tree."""

    def field(name: str, kind: DTypeLike) -> NDArray:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", model)).split(), float).astype(kind)

    splits = field("num_leaves", np.int32) - 1
    # The narrower a child's number, the more timesteps move at once.
    child = np.min_scalar_type(-1 - splits.max())
    exact = field("threshold", np.float64).clip(-1e38, 1e38)
    # Rounded down, a threshold parts float32 values just as it did.
    rounded = exact.astype(np.float32)
    return Ensemble(
        np.concatenate([[0], np.cumsum(splits)]),
        field("split_feature", np.int32),
        np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded),
        field("left_child", child),
        field("right_child", child),
        field("leaf_value", np.float64) / (len(splits) if "\naverage_output\n" in model else 1),
    )


@compiled
def _descend(
    first_split: NDArray,
    feature: NDArray,
    threshold: NDArray,
    left: NDArray,
    right: NDArray,
    leaves: NDArray,
    inputs: NDArray,
    at: NDArray,
    totals: NDArray,
) -> None:
    """Each split moves on the timesteps that are `at` it: a loop that runs many at a time."""
    for start in range(0, len(totals), BLOCK):
        block = totals[start : start + BLOCK]
        for tree in range(len(first_split) - 1):
            first, end = first_split[tree], first_split[tree + 1]
            at[:] = 0 if end > first else ~0
            for split in range(first, end):
                values = inputs[feature[split], start : start + BLOCK]
                here = at.dtype.type(split - first)
                limit, below, above = threshold[split], left[split], right[split]
                for row in range(len(block)):
                    child = below if values[row] <= limit else above
                    at[row] = child if at[row] == here else at[row]
            # A tree has one leaf more than it has splits.
            for row in range(len(block)):
                block[row] += leaves[np.uint32(first + tree + ~at[row])]
