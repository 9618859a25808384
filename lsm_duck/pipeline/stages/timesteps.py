"""What every model is judged against at a site: cells, the best models' errors, weather filters."""

from lsm_duck.pipeline.session import Session


def check_filters(session: Session) -> None:
    """Before anything slow, so that a typing mistake costs a second."""
    filters = session.catalog.filters
    if unchecked := {n: filters[n] for n in filters if session.due(session.plan.kept[n].values())}:
        from lsm_duck.analysis.filters import check_conditions

        check_conditions(unchecked)


def prepare_timesteps(session: Session) -> None:
    plan, store = session.plan, session.store
    sites = [site for site in session.sites if session.due([plan.timesteps[site]])]
    jobs = [
        {
            "tower_file": store.path(plan.towers[site]),
            "best": [session.simulation_files([m], site).get(m) for m in session.roles["best"]],
            "grid": session.grid,
            "measured_only": session.catalog.analysis.timesteps == "measured",
            "out": store.path(plan.timesteps[site]),
        }
        for site in sites
    ]
    for index, note in session.completed(
        "Binning the weather", "lsm_duck.analysis.timesteps.write_timesteps", jobs
    ):
        store.finish(plan.timesteps[sites[index]], note)

    due = {site: session.due(kept[site] for kept in plan.kept.values()) for site in session.sites}
    sites = [site for site in due if due[site]]
    jobs = [
        {
            "tower_file": store.path(plan.towers[site]),
            "filters": [(*step.detail, store.path(step)) for step in due[site]],
        }
        for site in sites
    ]
    for index, _ in session.completed(
        "Applying weather filters", "lsm_duck.analysis.filters.write_kept", jobs
    ):
        for step in due[sites[index]]:
            store.finish(step)
