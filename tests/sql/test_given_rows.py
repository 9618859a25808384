"""Each template on a few rows whose result is worked out by hand."""

import pyarrow as pa
import pytest

from lsm_duck.analysis.queries import FILTER_JOIN, LOSSES, TIMESTEPS, chain, render_steps
from lsm_duck.analysis.study import ModelFlux, Settings
from lsm_duck.catalog.spec import Analysis
from lsm_duck.core.variables import PAPER_LIMITS
from lsm_duck.lake.database import select
from lsm_duck.lake.templates import Grid, render, render_user_query

GRID = Grid(50, {name: PAPER_LIMITS[name] for name in ("SWdown", "Wind")}, (("SWdown", "Wind"),))
SETTINGS = Settings(Analysis(fluxes=("Qle",)), GRID, {"best": ["RF", "GBM"]})


def run(steps, held_out=False, **tables):
    queries = render_steps(steps, SETTINGS, [ModelFlux("lsm", "Qle")], held_out=held_out)
    return select(chain(queries), **tables)


def floats(**columns):
    return pa.table({name: pa.array(values, pa.float32()) for name, values in columns.items()})


def rows(table, *names):
    return list(zip(*(table[name].to_pylist() for name in names), strict=True))


def test_bins_are_closed_on_the_left_and_clamped():
    given = floats(SWdown=[0, 26.999, 27, 54, 1349.9, 1350, -5, 1e30, None])
    found = select(render_user_query("select {{ bin('SWdown') }} as bin from t", GRID, {}), t=given)
    assert found["bin"].to_pylist() == [0, 0, 1, 2, 49, 49, 0, 49, None]


def test_a_missing_driver_is_a_bin_of_its_own():
    query = (
        "select cell, {{ bin_in('cell', 'SWdown') }} as x, {{ bin_in('cell', 'Wind') }} as y "
        "from (select {{ cell_key() }} as cell from t)"
    )
    given = floats(SWdown=[0, 1350, None, 0, None], Wind=[4, 4, 4, None, None])
    found = select(render_user_query(query, GRID, {}), t=given)
    assert rows(found, "x", "y") == [(0, 5), (49, 5), (None, 5), (0, None), (None, None)]
    assert len(set(found["cell"].to_pylist())) == 5


def test_the_bar_is_the_largest_error_and_needs_every_best_model():
    given = floats(
        SWdown=[0] * 4,
        Wind=[0] * 4,
        Qle=[10, 10, 10, None],
        RF_Qle_simulated=[12, 12, None, 1],
        GBM_Qle_simulated=[7, None, 7, 1],
    )
    assert run(TIMESTEPS, side_by_side=given)["Qle_bar"].to_pylist() == [3, None, None, None]


def test_a_tie_is_not_a_loss_and_a_gap_is_not_judged():
    given = floats(
        Qle=[10] * 6,
        lsm_Qle_simulated=[13, 7, 13.5, 6, None, 99],
        Qle_bar=[3, 3, 3, 3, 3, None],
        site=[0] * 6,
        cell=[0] * 6,
    ).append_column("time", pa.array([0] * 6, pa.timestamp("ms")))
    assert rows(run(LOSSES, timesteps=given), "lsm_Qle_error", "lsm_Qle_lost") == [
        *((3, False), (-3, False), (3.5, True), (-4, True)),
        *((None, None), (None, None)),
    ]


def losses(*timesteps):
    """Each is a cell, whether its week is odd, and whether the model lost."""
    cell, odd_week, lost = zip(*timesteps, strict=True)
    places = {"site": [0] * len(cell), "time": range(len(cell))}
    return pa.table({"cell": cell, "odd_week": odd_week, "lsm_Qle_lost": lost, **places})


def test_cells_count_judged_timesteps_and_losses():
    given = losses((1, True, True), (1, False, False), (1, True, None), (2, True, None))
    found = run(["cell_counts"], losses=given)
    assert sorted(rows(found, "cell", "lsm_Qle_n", "lsm_Qle_losses")) == [(1, 2, 1), (2, 0, 0)]


def test_a_loss_ratio_reaches_a_threshold_only_when_the_exact_one_does():
    n, lost = [20, 1000, 2, 3, 0, 2**31 - 1], [19, 949, 1, 1, 0, 2**31 - 2]
    counts = {"lsm_Qle_n": pa.array(n, pa.int32()), "lsm_Qle_losses": pa.array(lost, pa.int32())}
    found = run(["loss_ratios"], cell_counts=pa.table({"cell": range(6), **counts}))
    assert found["lsm_Qle_loss_ratio"].to_pylist() == [95, 94, 50, 33, 0, 99]


@pytest.mark.parametrize(
    ("held_out", "expected"), [(False, {0: 66, 1: 66, 2: 66, 3: 100}), (True, {0: 0, 1: 0, 2: 100})]
)
def test_each_timestep_gets_the_ratio_of_its_cell_or_of_the_other_weeks(held_out, expected):
    given = losses((1, True, True), (1, True, True), (1, False, False), (2, True, True))
    found = run(["cell_counts", *FILTER_JOIN], held_out, losses=given)
    assert dict(rows(found, "time", "lsm_Qle_loss_ratio")) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("daytime", [False, True, True, False]),
        ("windy", [True, False, False, True]),
        # At 20 °C, es is 2,333 Pa, and saturation is at 0.01486 kg/kg.
        ("physical", [True, False, False, False]),
    ],
)
def test_weather_filters_drop_what_is_unknown(name, expected):
    given = floats(
        SWdown=[10, 10.01, 500, None],
        Wind=[2.01, 2, None, 9],
        Tair=[293.15] * 4,
        Psurf=[1e5] * 4,
        Qair=[0.0148, 0.0149, 0.001, 0.001],
        VPD=[23.3, 1, 23.4, None],
    )
    given = given.append_column("time", [range(4)])
    query = render("analysis/weather_filters", filters=[(name, None)])
    assert select(query, observations=given)[f"{name}_keeps"].to_pylist() == expected


def fingerprint(model, flux, counts, losses):
    edges = dict.fromkeys(("x_low", "x_high", "y_low", "y_high"), 0.0)
    keys = {"model": model, "flux": flux, "x_variable": "Tair", "y_variable": "VPD", "y_bin": 0}
    return [
        keys | edges | {"x_bin": index, "n": n, "losses": lost, "loss_ratio": 100 * lost / n}
        for index, (n, lost) in enumerate(zip(counts, losses, strict=True))
    ]


def from_fingerprints(name, *given):
    table = pa.Table.from_pylist([row for each in given for row in each])
    return select(render(f"analysis/{name}"), fingerprints=table)


def test_the_edge_is_the_rarest_twentieth_and_the_centre_the_commonest_half():
    found = from_fingerprints("edges", fingerprint("a", "Qle", [2, 3, 20, 35, 40], [2, 2, 9, 7, 8]))
    assert rows(found, "edge_n", "edge_loss_ratio", "centre_n", "centre_loss_ratio") == [
        (5, 80, 75, 20)
    ]


def test_the_all_model_fingerprint_is_a_root_mean_square():
    found = from_fingerprints(
        "combined_fingerprints",
        fingerprint("a", "Qle", [10, 30], [1, 30]),
        fingerprint("b", "Qle", [10], [7]),
    )
    assert rows(found, "n_models", "loss_ratio", "timesteps_pct") == [(2, 50, 25), (1, 100, 75)]


def test_similarity_pairs_models_and_fluxes_on_solid_pixels():
    counts = [100, 100, 100, 29]
    found = from_fingerprints(
        "similarity",
        fingerprint("a", "Qle", counts, [10, 20, 30, 29]),
        fingerprint("a", "Qh", counts, [30, 20, 10, 29]),
        fingerprint("b", "Qle", counts, [20, 40, 60, 0]),
    )
    assert rows(found, "model", "flux", "other_model", "other_flux", "pixels") == [
        ("a", "Qh", "a", "Qle", 3),
        ("a", "Qle", "a", "Qh", 3),
        ("a", "Qle", "b", "Qle", 3),
        ("b", "Qle", "a", "Qle", 3),
    ]
    assert found["correlation"].to_pylist() == pytest.approx([-1, -1, 1, 1])
    assert found["mean_difference"].to_pylist() == pytest.approx([40 / 3, 40 / 3, 20, 20])
