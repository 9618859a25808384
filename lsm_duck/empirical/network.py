"""The LSTM itself, in JAX.

The cell steps through daily mean weather, so months of memory take few steps, and hourly and
half-hourly sites look alike. A small network turns its state and the present weather into fluxes.
"""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

CELLS, HIDDEN = 24, 48
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
# Errors beyond this many standard deviations of a flux count linearly.
HUBER_DELTA = 0.2

# For each layer, its matrix and its bias.
Weights = dict[str, tuple[Any, Any]]

_OPTIMISER = optax.chain(
    optax.clip_by_global_norm(1.0), optax.scale_by_adam(), optax.add_decayed_weights(WEIGHT_DECAY)
)


class Batch(NamedTuple):
    # Day by stretch by input.
    days: NDArray
    # For the last days of each stretch: day by stretch by timestep by input, and by flux.
    steps: NDArray
    targets: NDArray


def fit(
    inputs: int, fluxes: int, batches: Iterator[Batch], updates: int, random: np.random.Generator
) -> Weights:
    # JAX reads this on first use. Otherwise each worker would start a thread for every core.
    os.environ.setdefault("PJRT_NPROC", "1")
    weights = _initial_weights(inputs, fluxes, random)
    state = _OPTIMISER.init(weights)
    for done, batch in enumerate(islice(batches, updates)):
        rate = LEARNING_RATE * (1 + np.cos(np.pi * done / updates)) / 2
        weights, state = _update(weights, state, batch, np.float32(rate))
    return weights


def _initial_weights(inputs: int, fluxes: int, random: np.random.Generator) -> Weights:
    def layer(rows: int, columns: int) -> tuple[NDArray, NDArray]:
        matrix = random.standard_normal((rows, columns)) / np.sqrt(rows)
        return matrix.astype(np.float32), np.zeros(columns, np.float32)

    weights = {
        "gates": layer(inputs + CELLS, 4 * CELLS),
        "first": layer(inputs + CELLS, HIDDEN),
        "second": layer(HIDDEN, HIDDEN),
        "fluxes": layer(HIDDEN, fluxes),
    }
    # The cells start with memories from two days to two months.
    forget = np.log(np.geomspace(2, 60, CELLS))
    weights["gates"][1][: 2 * CELLS] = np.concatenate([forget, -forget])
    return weights


def _dense(layer: tuple[Any, Any], *parts: Any) -> jax.Array:
    matrix, bias = layer
    return jnp.concatenate(parts, axis=-1) @ matrix + bias


@jax.jit
def remember(weights: Weights, days: Any) -> jax.Array:
    """The hidden state as each day begins."""

    def step(state: tuple[Any, Any], day: Any) -> tuple[tuple[Any, Any], Any]:
        hidden, cell = state
        forget, write, read, new = jnp.split(_dense(weights["gates"], day, hidden), 4, axis=-1)
        cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(write) * jnp.tanh(new)
        return (jax.nn.sigmoid(read) * jnp.tanh(cell), cell), hidden

    empty = jnp.zeros((*days.shape[1:-1], CELLS), days.dtype)
    return jax.lax.scan(step, (empty, empty), days)[1]


@jax.jit
def respond(weights: Weights, memory: Any, steps: Any) -> jax.Array:
    """The standardised fluxes. The last layer is bounded, so no input can make them run wild."""
    hidden = jax.nn.silu(_dense(weights["first"], steps, memory))
    return _dense(weights["fluxes"], jnp.tanh(_dense(weights["second"], hidden)))


def _loss(weights: Weights, batch: Batch) -> jax.Array:
    memory = remember(weights, batch.days)[-len(batch.steps) :, :, None]
    memory = jnp.broadcast_to(memory, (*batch.steps.shape[:-1], CELLS))
    outputs = respond(weights, memory, batch.steps)
    errors = optax.huber_loss(outputs, jnp.nan_to_num(batch.targets), delta=HUBER_DELTA)
    return jnp.mean(errors * ~jnp.isnan(batch.targets)) / HUBER_DELTA


@jax.jit
def _update(weights: Weights, state: Any, batch: Batch, rate: Any) -> tuple[Weights, Any]:
    steps, state = _OPTIMISER.update(jax.grad(_loss)(weights, batch), state, weights)
    return jax.tree.map(lambda weight, step: weight - rate * step, weights, steps), state
