"""How a build's work is cut into jobs changes no table. The towers and the faults are synthetic."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import lsm_duck
from lsm_duck.lake.reader import Lake
from tests.support.experiment import Experiment

# Two sites to a block, and one model or flux at a time.
SMALL_JOBS = {
    "analysis.passes.JOB_ROWS": 20_000,
    "analysis.passes.JOB_COLUMNS": 1,
    "analysis.faults.JOB_ROWS": 20_000,
    "analysis.results.TABLE_COLUMNS": 1,
    "pipeline.stages.analysis.MODELS_AT_ONCE": 1,
}


@pytest.fixture(scope="module")
def experiment(tmp_path_factory, in_process):
    """Built and exported both ways. The towers have no Qg, and one model has no NEE."""
    experiment = Experiment(tmp_path_factory.mktemp("jobs"), sites=6, days=42)
    for site, weather in experiment.weather.items():
        experiment.runs["lsm"][site]["Qle"] += np.float32(80) * (weather["Wind"] > 4)
        experiment.runs["other"][site]["Qh"] -= np.float32(90) * (weather["SWdown"] > 500)
        del experiment.runs["other"][site]["NEE"]
    experiment.catalog["analysis"]["fluxes"] = ["Qle", "Qh", "NEE", "Qg"]
    experiment.write()
    for name, limits in {"large": {}, "lake": SMALL_JOBS}.items():
        with pytest.MonkeyPatch.context() as patch:
            for limit, value in limits.items():
                patch.setattr(f"lsm_duck.{limit}", value)
            lake = experiment.build(lake=experiment.folder / name)
            lsm_duck.export(experiment.folder / f"{name}-bundle", lake, sites=experiment.sites[1:])
    return experiment


@pytest.mark.parametrize("ending", ["", "-bundle"])
def test_the_tables_have_the_same_rows_in_the_same_order(experiment, ending):
    large, small = (Lake(experiment.folder / f"{name}{ending}") for name in ("large", "lake"))
    assert large.tables == small.tables
    with large.connect() as one, small.connect() as other:
        assert len(one.sql("select distinct model from conditions").fetchall()) == 2
        for table in large.tables:
            # The cells are dealt into a file for each job, and a join keeps no order.
            order = "order by all" * (table in ("cell_counts", "loss_cells", "errors"))
            ours, theirs = (each.sql(f"from {table} {order}").pl() for each in (one, other))
            assert_frame_equal(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)


def test_a_conditions_pixels_are_those_of_the_timesteps_of_all_jobs(experiment):
    own = "model = 'lsm' and flux = 'Qle'"
    [(x, y)] = experiment.rows(
        f"select distinct x_variable, y_variable from condition_fingerprints where {own} "
        "and rank = 1"
    )
    pixels = f"from condition_fingerprints where {own} and rank = 1"
    found = experiment.rows(
        f"select x_bin, y_bin, n, losses, n_sites, mean_error {pixels} order by all"
    )
    expected = experiment.rows(f"""
        select x_bin, y_bin, count(*), count_if(is_loss), count(distinct site), avg(error)
        from (select site, time, error, is_loss from errors where {own})
        join observations using (site, time)
        join ({pixels})
            on coalesce({x} > x_low::float, true) and coalesce({x} <= x_high::float, true)
            and coalesce({y} > y_low::float, true) and coalesce({y} <= y_high::float, true)
        group by all order by all
    """)
    assert sum(row[2] for row in found) == 6 * 42 * 48
    assert np.array(found) == pytest.approx(np.array(expected, float), abs=1e-4)
