"""Trees and the LSTM must be refitted, so they leave out groups of sites."""

from collections.abc import Mapping
from pathlib import Path

from lsm_duck.empirical.coverage import Gaps, absent
from lsm_duck.empirical.names import Learner
from lsm_duck.empirical.sites import Setup, Sites, folds
from lsm_duck.pipeline.executor import Runner

# With few sites each one matters to the fit. With many, a fifth can be spared, to save time.
MANY_SITES = 40
GROUPS_FOR_FEW, GROUPS_FOR_MANY = 16, 6


def train_learner(
    spec: Learner,
    sites: Sites,
    gaps: Gaps,
    outputs: Mapping[str, Path],
    groups: int | None,
    setup: Setup,
    run: Runner,
) -> dict[str, list[str]]:
    """Write each site's predictions, and return the fluxes predicted there."""
    if spec.kind == "LSTM":
        from lsm_duck.empirical.sequences import fit_and_predict, prepare
    else:
        from lsm_duck.empirical.trees import fit_and_predict, prepare

    common = {"spec": spec, "setup": setup}
    jobs = [
        common | {"site": site, "file": file, "site_count": len(sites)}
        for site, file in sites.items()
    ]
    run(f"{spec.kind}: preparing", prepare, jobs)

    jobs = []
    default = GROUPS_FOR_MANY if len(sites) >= MANY_SITES else GROUPS_FOR_FEW
    for fold in folds(sites, groups or default):
        teachers = [site for site in sites if site not in fold]
        for without, pupils in _by_absent_inputs(spec, fold, teachers, gaps).items():
            paths = {site: outputs[site] for site in pupils}
            jobs.append(
                common
                | {"teachers": teachers, "pupils": pupils, "without": without, "outputs": paths}
            )
    done = run(f"{spec.kind}: training", fit_and_predict, jobs)
    return {site: fluxes for batch in done for site, fluxes in batch.items()}


def _by_absent_inputs(
    spec: Learner, fold: Sites, teachers: list[str], gaps: Gaps
) -> dict[tuple[str, ...], dict]:
    """A site without LAI gets a model that never saw LAI, not one that is fed a guess."""
    untaught = [name for name in spec.optional if all(gaps[site][name] == 1 for site in teachers)]
    groups: dict[tuple[str, ...], dict] = {}
    for site, file in fold.items():
        without = tuple(sorted({*untaught, *absent(spec.optional, gaps[site])}))
        groups.setdefault(without, {})[site] = file
    return groups
