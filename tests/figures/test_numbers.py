"""What is drawn, against NumPy on the arrays that the experiment's files were written from."""

from datetime import date, datetime

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.transforms import Bbox
from numpy.testing import assert_allclose

from lsm_duck.reporting.figures.one_site import PERIODS
from lsm_duck.reporting.figures.styles import colour_classes
from lsm_duck.reporting.palette import LOSS_COLOURS, LOSS_RATIO, mean_error
from tests.support.figures import CLIMBING, GAP, HIDDEN, LONG, MATHS, drawn, sheets, words


def data_of(experiment, name, **options):
    (sheet,) = sheets(experiment.lake, name, fluxes="Qle", **options).values()
    return sheet.draw.keywords


@pytest.fixture(scope="module")
def series(experiment):
    """LONG and the tower, where HIDDEN has values too."""
    site = experiment.sites[0]
    both = {"": experiment.observed[site]["Qle"], LONG: experiment.runs[LONG][site]["Qle"]}
    both = {name: values.astype(float) for name, values in both.items()}
    for values in both.values():
        values[GAP] = np.nan
    return both


def site_rows(experiment, name, **options):
    choices = {"sites": experiment.sites[0], "models": [LONG, HIDDEN, MATHS]}
    return data_of(experiment, name, **choices, **options)["site"].rows


def test_cycles_are_taken_on_common_timesteps(experiment, series):
    diurnal, seasonal = (site_rows(experiment, f"{name}_cycle") for name in ("diurnal", "seasonal"))
    for name, values in series.items():
        assert_allclose(diurnal.filter(model=name)["y"], np.nanmean(values.reshape(-1, 48), 0))
        assert_allclose(diurnal.filter(model=name)["x"], np.arange(0.25, 24, 0.5))
        months = [np.nanmean(values[: 31 * 48]), np.nanmean(values[31 * 48 :])]
        assert_allclose(seasonal.filter(model=name)["y"], months)


def test_daily_means_leave_out_days_with_few_timesteps(experiment, series):
    days = series[LONG].reshape(-1, 48)
    whole = np.isfinite(days).sum(1) >= 36
    assert list(np.flatnonzero(~whole)) == [2, 3, 4, 5]
    rows = site_rows(experiment, "time_series").filter(model=LONG)
    assert_allclose(rows["y"], np.nanmean(days[whole], 1))


def test_a_long_record_gets_monthly_means(experiment, series, monkeypatch):
    monkeypatch.setitem(PERIODS, "day", 35)
    rows = site_rows(experiment, "time_series").filter(model=LONG)
    # February has only nine days of values.
    assert rows["middle"].to_list() == [datetime(2010, 1, 16, 12)]
    assert_allclose(rows["y"], np.nanmean(series[LONG][: 31 * 48]))


def test_a_short_period_shows_every_timestep_of_both_its_days(experiment, series):
    rows = site_rows(experiment, "time_series", start=date(2010, 1, 10), end=date(2010, 1, 11))
    assert_allclose(rows.filter(model="")["y"], series[""][9 * 48 : 11 * 48])


def test_taylor_statistics(experiment, series):
    observed, simulated = (values[np.isfinite(values)] for values in series.values())
    found = site_rows(experiment, "taylor").filter(model=LONG).select("sd_ratio", "correlation")
    expected = simulated.std() / observed.std(), np.corrcoef(observed, simulated)[0, 1]
    assert_allclose(found.row(0), expected)


def test_density(experiment, series):
    observed, simulated = (values[np.isfinite(values)] for values in series.values())
    low, high = np.quantile(observed, [0.001, 0.999])
    counts, edges = np.histogram(simulated, 50, (low - (high - low) / 4, high + (high - low) / 4))
    rows = site_rows(experiment, "density").filter(model=LONG)
    assert_allclose(rows["y"], (counts / len(simulated) / np.diff(edges))[counts > 0])
    assert_allclose(rows["x"], ((edges[1:] + edges[:-1]) / 2)[counts > 0])


def test_the_matrix_averages_absolute_biases_over_the_sites_that_all_models_have(experiment):
    data = data_of(experiment, "metric_matrix", models=[MATHS, LONG, "rough"])
    biases = [
        experiment.runs[LONG][site]["Qle"].mean(dtype=float)
        - experiment.observed[site]["Qle"].mean(dtype=float)
        for site in experiment.sites[1:]
    ]
    assert_allclose(data["means"].filter(model=LONG, metric="mbe")["mean"], np.abs(biases).mean())
    for metric in ("rmse", "corr"):
        standing = dict(data["means"].filter(metric=metric)["model", "standing"].rows())
        assert standing == {MATHS: -1, "rough": 0, LONG: 1}, "in order of their noise"

    site = experiment.sites[0]
    values, histogram = experiment.observed[site]["Qle"], data["observed"].filter(site=site)
    low, high = np.percentile(values, [5, 95])
    assert histogram["low"][0] <= low <= histogram["high"][0]
    assert histogram["low"][-1] <= high <= histogram["high"][-1]
    assert_allclose(histogram["site_mean"][0], values.mean(dtype=float))


def test_the_all_models_column_holds_only_the_models_shown(experiment):
    options = {"models": [HIDDEN, LONG], "pairs": [("Tair", "VPD")]}
    together, *own, timesteps = data_of(experiment, "fingerprints", **options)["columns"]
    ratios = [{(x, y): v for x, y, v in c.pixels["x_bin", "y_bin", "value"].rows()} for c in own]
    for x, y, value in together.pixels["x_bin", "y_bin", "value"].rows():
        present = [ratio[x, y] for ratio in ratios if (x, y) in ratio]
        assert value == pytest.approx(np.sqrt(np.mean(np.square(present))))
    assert timesteps.pixels["value"].sum() == pytest.approx(100)


def test_each_pixel_has_the_colour_place_and_size_of_its_row(experiment):
    options = {"models": LONG, "fluxes": "Qle", "pairs": [("Tair", "VPD")]}
    (sheet,) = sheets(experiment.lake, "fingerprints", **options).values()
    figure, texts = drawn(sheet)
    rows = experiment.rows(
        "select x_low - 273.15, x_high - 273.15, y_low, y_high, loss_ratio, n from fingerprints "
        f"where model = '{LONG}' and flux = 'Qle' and y_variable = 'VPD'"
    )
    # Read the axes as a reader would: from where the first panel's tick labels stand.
    numbers = [
        (text.get_ha(), float(text.get_text().replace("−", "-")), *text.get_position())
        for text, _ in texts
        if text.get_text().lstrip("−").isdigit()
    ]
    up = [(value, y) for side, value, _, y in numbers if side == "right"]
    across = [
        (value, x) for side, value, x, y in numbers if side == "center" and y < up[0][1] + 0.5
    ]
    across = [(value, x) for value, x in across if x < 0.75 + 1.6]
    to_x, to_y = (np.poly1d(np.polyfit(*zip(*ticks, strict=True), 1)) for ticks in (across, up))
    patches = [a for a in figure.artists if isinstance(a, PathPatch) and a.get_fill()]

    def colour_at(x, y):
        covering = [p for p in patches if p.get_path().contains_point((to_x(x), to_y(y)))]
        return to_hex(covering[-1].get_facecolor())

    assert {n < 30 for *_, n in rows} == {True, False}
    for left, right, bottom, top, ratio, n in rows:
        colour = LOSS_COLOURS[sum(ratio >= edge for edge in (5, 20, 30, 50, 80, 95))]
        assert colour_at((left + right) / 2, (bottom + top) / 2) == colour
        assert (colour_at(0.9 * left + 0.1 * right, (bottom + top) / 2) == colour) == (n >= 30)


def test_a_ratio_on_a_break_belongs_to_the_class_above():
    found = colour_classes(LOSS_RATIO, [0, 4.9, 5, 25, 94.9, 95, 100])
    assert list(found) == [0, 0, 1, 2, 5, 6, 6]


def test_inmv_marks_and_benchmark_lines(experiment):
    (sheet,) = sheets(experiment.lake, "inmv", models=LONG, fluxes="Qle").values()
    (axes,) = drawn(sheet)[0].axes
    marks = {line.get_marker(): line.get_xdata() for line in axes.lines}
    own = f"model = '{LONG}' and flux = 'Qle' and filter = 'lrf80'"
    controls = dict(experiment.rows(f"select control, inmv from controls where {own}"))
    assert [(marks["o"][1],)] == experiment.rows(f"select inmv from scores where {own}")
    assert controls == {
        "like_for_like": marks["s"][1],
        "shuffled": marks["^"][1],
        "held_out": marks["D"][1],
    }
    # This model covers every timestep, so the benchmarks' lines are their own scores.
    expected = experiment.rows(
        "select inmv from scores where flux = 'Qle' and model in ('rough', 'fair', 'fine')"
    )
    lines = [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "None"]
    assert_allclose(sorted(lines), sorted(value for (value,) in expected), atol=1e-9)


def test_the_black_rank_is_the_evaluated_models(experiment):
    (sheet,) = sheets(experiment.lake, "ranks", models=LONG, fluxes="Qh").values()
    (line,) = (line for line in drawn(sheet)[0].axes[0].lines if line.get_color() == "black")
    assert [(rank,) for rank in line.get_ydata() if np.isfinite(rank)] == experiment.rows(
        f"select mean_rank from ranks where evaluated = '{LONG}' and model = evaluated "
        "and flux = 'Qh' and metric_group = 'all'"
    )


def test_data_quality_counts_each_site_once(experiment):
    wind = data_of(experiment, "data_quality")["counts"].filter(variable="Wind")
    # The first site lacks 400 of its 1,920 values, which leaves 79 %.
    assert wind["class", "sites"].rows() == [(7, 1), (9, 2)]


def test_a_driver_curve_pools_the_timesteps_of_its_bins(experiment):
    # Wind is the second driver of one pair, the first of another, and missing at times.
    rows = data_of(experiment, "by_driver", models=LONG)["rows"].filter(driver="Wind")
    expected = experiment.rows(
        "select (floor(Wind::double * 12 / 40) + 0.5) * 40 / 12, "
        "100 * avg(is_loss::int), avg(error) "
        f"from errors join observations using (site, time) where model = '{LONG}' and "
        "flux = 'Qle' and Wind is not null and is_loss is not null "
        "group by 1 having count(*) >= 30 order by 1"
    )
    assert len(expected) > 2
    assert_allclose(rows["x", "loss_ratio", "mean_error"].to_numpy(), expected, atol=1e-4)


def test_overlaid_models_share_their_axes(experiment):
    options = {"fluxes": "Qle", "models": [LONG, CLIMBING], "overlay": True}
    (scores,) = sheets(experiment.lake, "inmv", **options).values()
    panels = drawn(scores)[0].axes
    assert len(panels) > 2 and len({axes.get_xlim() for axes in panels}) == 1
    (unfiltered,) = (line.get_xdata() for line in panels[0].lines if line.get_marker() == "o")
    expected = dict(
        experiment.rows("select model, inmv from scores where flux = 'Qle' and filter = 'none'")
    )
    assert list(unfiltered) == [expected[LONG], expected[CLIMBING]]

    (series,) = sheets(
        experiment.lake, "time_series", sites=experiment.sites[1], **options
    ).values()
    (axes,) = drawn(series)[0].axes
    assert len({line.get_color() for line in axes.lines}) == 3, "the tower and two models"


def test_a_budget_bar_stacks_the_excess_over_the_best_models(experiment):
    (sheet,) = sheets(experiment.lake, "error_budget", models=LONG, fluxes="Qh").values()
    figure, texts = drawn(sheet)

    def errors(model):
        runs, towers = experiment.runs[model], experiment.observed
        return np.array([runs[s]["Qh"].astype(float) - towers[s]["Qh"] for s in experiment.sites])

    own, best = errors(LONG), np.array([errors("good"), errors("fine")])
    excess = np.mean(own**2) - np.mean(best**2)
    bars = figure.axes[0].patches
    bias = np.mean(own.mean(-1) ** 2) - np.mean(best.mean(-1) ** 2)
    assert (bars[0].get_x(), bars[0].get_width()) == pytest.approx((0, bias))
    assert sum(bar.get_width() for bar in bars) == pytest.approx(excess)
    rightmost = max(bar.get_x() + bar.get_width() for bar in bars)
    assert rightmost == pytest.approx(sum(max(bar.get_width(), 0) for bar in bars))
    assert figure.axes[0].lines[-1].get_xdata() == pytest.approx([excess])
    assert f"{np.mean(own**2) / np.mean(best**2):.2f}×" in words(texts)


def test_a_conditions_outline_ends_at_its_thresholds_and_holds_its_fault(experiment):
    (sheet,) = sheets(experiment.lake, "condition", models=CLIMBING, fluxes="Qle").values()
    first = f"model = '{CLIMBING}' and flux = 'Qle' and rank = 1"
    bounds = experiment.rows(f"select driver, low, high from condition_bounds where {first}")
    assert sorted(bounds) == [("SWdown", 200, None), ("Wind", 2, None)]
    figure, texts = drawn(sheet)
    outline, *_, of_errors = (a for a in figure.artists if isinstance(a, Rectangle))
    ticks = {(text.get_ha(), text.get_text()): text.get_position() for text, _ in texts[::-1]}
    assert outline.get_xy() == pytest.approx((ticks["center", "2"][0], ticks["right", "200"][1]))

    # The planted error of 80 W/m2 is in the class from 50 to 100.
    colour = mean_error("Qle").colours[-2]
    patches = (a for a in figure.artists if isinstance(a, PathPatch))
    fault = Bbox.union(
        [p.get_path().get_extents() for p in patches if to_hex(p.get_fc()) == colour]
    )
    box = Bbox.union([of_errors.get_bbox()])
    # Left of the outline are the timesteps whose wind is missing. Thin pixels are shrunken.
    assert fault.extents[1:] == pytest.approx(box.extents[1:], abs=0.05)

    ((share, fixed),) = experiment.rows(
        f"select timesteps_pct, inmv_if_fixed from conditions where {first}"
    )
    assert f"covers {share:.1f} % of" in sheet.caption and f"to {fixed:.2f}." in sheet.caption
