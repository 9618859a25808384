"""Each template on a few rows whose result is worked out by hand."""

import pyarrow as pa
import pytest

from lsm_duck.core.variables import DEFAULT_FLUXES, PAPER_LIMITS
from lsm_duck.lake.database import select
from lsm_duck.lake.templates import Grid, render, render_user_query

GRID = Grid(50, {name: PAPER_LIMITS[name] for name in ("SWdown", "Wind")}, (("SWdown", "Wind"),))
QLE, QH = 1, 1 << 21
BOTH = {each: each for each in [(0, "Qle"), (0, "Qh")]}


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
    series = {"": [10, 10, 10, None], "best0_": [12, 12, None, 1], "best1_": [7, None, 7, 1]}
    given = floats(
        SWdown=[0] * 4,
        Wind=[0] * 4,
        **{k + f: v for k, v in series.items() for f in DEFAULT_FLUXES},
    )
    query = render("analysis/timesteps", GRID, best=[0, 1], measured_only=False)
    assert select(query, site_rows=given)["Qh_bar"].to_pylist() == [3, None, None, None]


def test_a_tie_is_not_a_loss():
    given = floats(Qle=[10] * 6, m0_Qle=[13, 7, 13.001, 6, None, 99], Qle_bar=[3, 3, 3, 3, 3, None])
    given = given.append_column("time", pa.array([0] * 6, pa.timestamp("ms")))
    found = select(render("analysis/loss_flags", series=[(0, "Qle")]), site_rows=given)
    assert rows(found, "judged", "lost") == [(1, 0), (1, 0), (1, 1), (1, 1), (0, 0), (0, 0)]


@pytest.mark.parametrize("claimed_rows", [3, 2**21])
def test_flags_are_counted_by_model_and_flux(claimed_rows):
    last = 1 << 62
    given = pa.table(
        {"cell": [1, 1, 1], "judged": [QLE | QH | last] * 3, "lost": [QLE, QLE | last, 0]}
    )
    alike = BOTH | {(20, "NEE"): (0, "Qle")}
    query = render("analysis/cell_counts", alike=alike, held_out=False, rows=claimed_rows)
    found = select(query, loss_flags=given)
    assert rows(found, "m0_Qle_n", "m0_Qle_losses", "m0_Qh_losses", "m20_NEE_losses") == [
        (3, 2, 0, 1)
    ]


def test_a_cell_of_over_two_million_timesteps_is_counted_exactly():
    count = 2**21 + 5
    query = render("analysis/cell_counts", alike=BOTH, held_out=False, rows=count)
    found = select(
        query, loss_flags=f"select 1 as cell, {QLE} as judged, {QLE} as lost from range({count})"
    )
    assert rows(found, "m0_Qle_n", "m0_Qh_n") == [(count, 0)]


def test_a_threshold_met_exactly_drops_the_cell():
    counts = pa.table(
        {"cell": range(6), "m0_Qle_n": [20, 20, 2, 3, 0, 1], "m0_Qle_losses": [19, 18, 1, 1, 0, 1]}
    )
    flags = pa.table({"cell": range(6), "site": [0] * 6, "step": range(6)})
    query = render(
        "analysis/dropped", alike={(0, "Qle"): (0, "Qle")}, thresholds=[95, 50], held_out=False
    )
    found = select(query, cell_counts=counts, loss_flags=flags)
    assert sorted(rows(found, "step", "lrf95", "lrf50")) == [
        (0, 1, 1),
        (1, 0, 1),
        (2, 0, 1),
        (5, 1, 1),
    ]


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
    query = render("analysis/kept", filters=[(name, None)])
    assert select(query, observations=given)["kept0"].to_pylist() == expected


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
