"""Trees and the LSTM must be refitted, so they leave out groups of sites."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from lsm_duck.core.empirical_models import Learner
from lsm_duck.core.jobs import Runner
from lsm_duck.empirical import trees
from lsm_duck.empirical.sites import (
    MANY_SITES,
    Columns,
    Setup,
    SiteFile,
    Sites,
    folds,
    write_predictions,
)

# With few sites each one matters to the fit. With many, a sixth can be spared to save time.
GROUPS_FOR_FEW, GROUPS_FOR_MANY = 16, 6


class Method(Protocol):
    """The modules `trees` and `sequences`."""

    def prepare(
        self, spec: Learner, setup: Setup, site: str, file: SiteFile, site_count: int
    ) -> NDArray: ...

    def fit_and_predict(
        self, spec: Learner, setup: Setup, teachers: Sequence[str], pupils: Sites, known: NDArray
    ) -> Iterator[tuple[str, Columns]]: ...


def train_learner(
    spec: Learner,
    sites: Sites,
    outputs: Mapping[str, Path],
    groups: int | None,
    setup: Setup,
    run: Runner,
) -> dict[str, list[str]]:
    """Write each site's predictions, and return the fluxes predicted there."""
    method = _method(spec)
    jobs = [partial(method.prepare, spec, setup, *site, len(sites)) for site in sites.items()]
    known = dict(zip(sites, run(f"{spec.kind}: preparing", jobs), strict=True))

    default = GROUPS_FOR_MANY if len(sites) >= MANY_SITES else GROUPS_FOR_FEW
    fits = [
        partial(
            train_fold,
            spec=spec,
            setup=setup,
            teachers=[site for site in sites if site not in fold],
            pupils=pupils,
            known=np.array(inputs),
            outputs={site: outputs[site] for site in pupils},
        )
        for fold in folds(sites, groups or default)
        for inputs, pupils in _by_known_inputs(fold, known).items()
    ]
    done = run(f"{spec.kind}: training", fits)
    return {site: fluxes for batch in done for site, fluxes in batch.items()}


def _by_known_inputs(fold: Sites, known: Mapping[str, NDArray]) -> dict[tuple[bool, ...], Sites]:
    """A site without LAI gets a model that never saw LAI, not one that is fed a guess."""
    groups: dict[tuple[bool, ...], dict[str, SiteFile]] = {}
    for site, file in fold.items():
        groups.setdefault(tuple(known[site]), {})[site] = file
    return dict(groups)


def _method(spec: Learner) -> Method:
    if spec.kind != "LSTM":
        return trees
    # Only here, since JAX is optional and slow to import.
    from lsm_duck.empirical import sequences

    return sequences


def train_fold(
    spec: Learner,
    setup: Setup,
    teachers: Sequence[str],
    pupils: Sites,
    known: NDArray,
    outputs: Mapping[str, Path],
) -> dict[str, list[str]]:
    predictions = _method(spec).fit_and_predict(spec, setup, teachers, pupils, known)
    # Threads would add in a varying order.
    with threadpool_limits(1):
        return write_predictions(predictions, pupils, outputs, setup)
