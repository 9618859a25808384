"""Train empirical models out of sample, and say what could not be done."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple

from lsm_duck.catalog.spec import Training
from lsm_duck.core.empirical_models import Learner, Regression, Spec, parse_name
from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import Finding
from lsm_duck.core.jobs import Runner
from lsm_duck.empirical.clusters import find_clusters
from lsm_duck.empirical.coverage import (
    NO_ROWS,
    obstacle,
    outcome_findings,
    survey,
    usable_sites,
)
from lsm_duck.empirical.refitting import train_learner
from lsm_duck.empirical.regression import train_regression, variants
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
    setups = {
        name: Setup(tuple(wanted[name]), measured, seed, scratch / str(index))
        for index, name in enumerate(specs)
    }
    failures = {name: obstacle(spec, sites, gaps) for name, spec in specs.items()}
    regressions = [
        (name, variant)
        for name, spec in specs.items()
        if isinstance(spec, Regression) and not failures[name]
        for variant in variants(name, spec, usable_sites(spec, sites, gaps), gaps)
    ]
    # A clustering cannot be shared out, so all models' are found side by side.
    jobs = [partial(find_clusters, v.spec, v.teachers, setups[name]) for name, v in regressions]
    clustered = list(zip(regressions, run("Clustering the weather", jobs), strict=True))

    def train_one(name: str, spec: Spec) -> Trained:
        setup, fluxes = setups[name], dict[str, list[str]]()
        setup.scratch.mkdir(parents=True, exist_ok=True)
        if isinstance(spec, Learner) and not failures[name]:
            usable = usable_sites(spec, sites, gaps)
            fluxes = train_learner(spec, usable, outputs[name], training.groups, setup, run)
        for (owner, variant), clusters in clustered:
            if owner == name and clusters:
                fluxes |= train_regression(variant, clusters, outputs[name], setup, run)
        if not fluxes:
            return Trained(name, {}, [], failures[name] or NO_ROWS)
        findings = outcome_findings(name, spec, sites, gaps, setup.fluxes, fluxes)
        return Trained(name, dict(sorted(fluxes.items())), findings)

    return starmap(train_one, specs.items())


def check_installed(spec: Spec) -> None:
    is_lstm = isinstance(spec, Learner) and spec.kind == "LSTM"
    if is_lstm and not (find_spec("jax") and find_spec("optax")):
        raise UserError(
            "Training the LSTM needs JAX and optax. In lsm-duck's source folder, run: "
            'pip install ".[lstm]"'
        )
