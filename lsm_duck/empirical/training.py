"""Train empirical models out of sample, and say what could not be done."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lsm_duck.catalog.spec import Training
from lsm_duck.core.empirical_models import Learner, Regression, Spec, parse_name
from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding
from lsm_duck.core.jobs import Runner
from lsm_duck.empirical.coverage import (
    NO_ROWS,
    Gaps,
    obstacle,
    outcome_findings,
    survey,
    usable_sites,
)
from lsm_duck.empirical.refitting import train_learner
from lsm_duck.empirical.regression import train_regression
from lsm_duck.empirical.sites import Setup, SiteFile, Sites

__all__ = ["SiteFile", "Trained", "train"]


class Trained(NamedTuple):
    name: str
    # By site, the fluxes predicted there. A site that is left out has no file.
    fluxes: dict[str, list[str]]
    findings: list[Finding]
    # Why the model cannot be trained at all.
    failure: str | None = None


def train(
    wanted: Mapping[str, Sequence[str]],
    sites: Sites,
    outputs: Mapping[str, Mapping[str, Path]],
    training: Training,
    seed: int,
    run: Runner,
    scratch: Path,
) -> Iterator[Trained]:
    """Write `outputs[name][site]`, with the `wanted` fluxes, and yield each model when it is done.

    But for the LSTM's, a flux's predictions do not depend on which others are wanted.
    """
    specs = {name: parse_name(name) for name in wanted}
    for spec in specs.values():
        check_installed(spec)
    gaps = survey(sites, specs.values(), chain(*wanted.values()), run) if specs else {}

    measured = training.forcing == "measured"

    def train_each() -> Iterator[Trained]:
        for index, (name, spec) in enumerate(specs.items()):
            setup = Setup(tuple(wanted[name]), measured, seed, scratch / str(index))
            setup.scratch.mkdir(parents=True, exist_ok=True)
            yield _train_one(name, spec, sites, gaps, outputs[name], training, setup, run)

    return train_each()


def _train_one(
    name: str,
    spec: Spec,
    sites: Sites,
    gaps: Gaps,
    outputs: Mapping[str, Path],
    training: Training,
    setup: Setup,
    run: Runner,
) -> Trained:
    if failure := obstacle(spec, sites, gaps):
        return Trained(name, {}, [], failure)
    usable = usable_sites(spec, sites, gaps)
    if isinstance(spec, Regression):
        fluxes = train_regression(name, spec, usable, gaps, outputs, setup, run)
    else:
        fluxes = train_learner(spec, usable, outputs, training.groups, setup, run)
    if not fluxes:
        return Trained(name, {}, [], NO_ROWS)
    fluxes = dict(sorted(fluxes.items()))
    return Trained(name, fluxes, outcome_findings(name, spec, sites, gaps, setup.fluxes, fluxes))


def check_installed(spec: Spec) -> None:
    is_lstm = isinstance(spec, Learner) and spec.kind == "LSTM"
    if is_lstm and not (find_spec("jax") and find_spec("optax")):
        raise UserError(
            "Training the LSTM needs JAX and optax. In lsm-duck's source folder, run: "
            'pip install ".[lstm]"'
        )
