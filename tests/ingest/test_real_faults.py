"""Faults as they happen, planted in real runs and towers: each is read, left out or stopped."""

import re

import numpy as np
import pandas as pd
import pytest

from lsm_duck.core.errors import UserError
from tests.support.dialects import offered_lines
from tests.support.planted_faults import can_hide, plant
from tests.support.real_runs import (
    copy_tower,
    read_runs,
    read_towers,
    rolled,
    sites_of,
    tower,
    true_run,
    write_runs,
    wrong_values,
)

# The first has two years.
SITES = ["AU-Emr", "DK-Fou", "AR-SLu", "BW-Ma1", "ZM-Mon"]
FLUXES = ["Qle", "Qh", "NEE"]
DAY = 48


@pytest.fixture
def data(shared):
    return shared / "data"


@pytest.fixture
def runs(data):
    return {site: true_run(data, "cable", site) for site in SITES}


@pytest.fixture
def read(data, tmp_path):
    def read_without_units(runs=None, entry=None):
        write_runs(tmp_path, runs or {}, units=False)
        return read_runs(data, tmp_path, SITES, entry)

    return read_without_units


def each(runs, change):
    return {site: change(run) for site, run in runs.items()}


def every(run, steps):
    return np.arange(len(run)) % steps == 7


def count(outcome, flux):
    return sum(np.isfinite(r.fluxes.get(flux, np.nan)).sum() for r in outcome.runs.values())


def assert_stops_without_a_line(read, runs, words):
    with pytest.raises(UserError, match=words) as error:
        read(runs)
    assert offered_lines(error) == []
    return error


def test_the_clean_run_passes_without_a_warning(data, read, runs):
    outcome = read(runs)
    assert (outcome.said("warning"), wrong_values(data, "cable", outcome)) == ("", 0)
    assert count(outcome, "NEE") == sum(map(len, runs.values()))


@pytest.mark.parametrize(
    ("sunlight", "words"),
    [(True, "DK-Fou its SWdown is not the tower's"), (False, "DK-Fou.*does not follow")],
)
def test_another_towers_run(data, read, runs, sunlight, words):
    theirs = true_run(data, "cable", "ZM-Mon", sunlight)[:17520].set_index(runs["DK-Fou"].index)
    assert_stops_without_a_line(read, runs | {"DK-Fou": theirs}, words)


def test_years_swapped(read, runs):
    runs["AU-Emr"] = rolled(runs["AU-Emr"], 365 * DAY)
    assert_stops_without_a_line(read, runs, "AU-Emr.*does not follow")


def test_a_day_late(read, runs):
    late = each(runs, lambda run: rolled(run, DAY)[31 * DAY : 304 * DAY])
    assert_stops_without_a_line(read, late, r"about (1 day|24\.5h) late")


def test_an_hour_late(read, runs):
    assert_stops_without_a_line(read, each(runs, lambda run: rolled(run, 2)), "late from")


@pytest.mark.parametrize("sunlight", [True, False])
def test_summer_time(data, read, runs, sunlight):
    run = true_run(data, "cable", "DK-Fou", sunlight)
    summer = (run.index.day_of_year >= 86) & (run.index.day_of_year < 303)
    run.index = (run.index + pd.to_timedelta(summer.astype(int), "h")).rename("time")
    assert_stops_without_a_line(read, runs | {"DK-Fou": run[~run.index.duplicated()]}, "DK-Fou")


def test_odd_fill_values(data, read, runs):
    def fill(run):
        rows = every(run, 2000)
        return run.assign(Qle=run.Qle.mask(rows, -999.9), NEE=run.NEE.mask(rows, -99))

    outcome = read(each(runs, fill))
    assert wrong_values(data, "cable", outcome) == 0
    assert count(outcome, "Qh") - count(outcome, "NEE") == 18 + 4 * 9
    assert "exactly -999.9" in outcome.said("warning")


def test_a_placeholder_for_nee(read, runs):
    outcome = read(each(runs, lambda run: run.assign(NEE=0.0)))
    assert count(outcome, "NEE") == 0
    assert "NEE is always 0" in outcome.said("warning")


@pytest.mark.parametrize("fluxes", [FLUXES, ["Qle"], ["NEE"]])
def test_zeros_after_a_crash(data, read, runs, fluxes):
    runs["DK-Fou"].loc["2005-07-20":, fluxes] = 0.0
    outcome = read(runs)
    assert wrong_values(data, "cable", outcome) == 0
    assert np.isfinite(outcome.runs["DK-Fou"].fluxes[fluxes[0]]).sum() == 200 * DAY


@pytest.mark.parametrize(
    ("factor", "candidate"),
    [(86400 / 2.5e6, "units: W/m2, scale: 28.94"), (0.0864, "units: MJ/m2/day")],
)
def test_a_column_without_units_that_is_too_small(read, runs, factor, candidate):
    small = each(runs, lambda run: run.assign(Qle=run.Qle * factor))
    assert_stops_without_a_line(read, small, f"no units are stated.*`{candidate}`")
    entry = f'm: {{path: "runs/{{site}}.parquet", Qle: {{{candidate}}}}}'
    found = read(entry=entry).runs["DK-Fou"].fluxes["Qle"]
    np.testing.assert_allclose(found, runs["DK-Fou"].Qle, rtol=2e-4)


def test_units_as_other_models_state_them(data, read, runs):
    names = {"Qle": "Qle (W/m$^2$)", "NEE": "NEE (g/m2/s CO2)"}
    stated = each(runs, lambda run: run.assign(NEE=run.NEE * 44.009e-6).rename(columns=names))
    outcome = read(stated)
    assert (wrong_values(data, "cable", outcome), count(outcome, "NEE")) == (0, 105_264)


@pytest.mark.parametrize("kept", [0.999, 0.991, 0.9])
def test_gaps_just_where_the_model_is_worst_stop_until_confirmed(data, read, runs, kept):
    for site, run in runs.items():
        errors = (run - pd.DataFrame(tower(data, site).values, run.index)[FLUXES]).abs()
        runs[site] = run.mask(errors > errors.quantile(kept))
    error = assert_stops_without_a_line(read, runs, "Qle has .* gaps")
    confirm = re.search("`(confirm: .*?)`", str(error.value))[1]
    outcome = read(entry=f'm: {{path: "runs/{{site}}.parquet", {confirm}}}')
    assert wrong_values(data, "cable", outcome) == 0


def test_gaps_at_random_pass(read, runs):
    random = np.random.default_rng(0).random
    assert read(each(runs, lambda run: run.mask(random(run.shape) < 0.01))).said("warning") == ""


@pytest.mark.parametrize("steps", [140, 10])
def test_wild_nee_excuses_no_other_flux(read, runs, steps):
    def spoil(run):
        return run.assign(Qh=-run.Qh, NEE=run.NEE.mask(every(run, steps), 300 + run.NEE))

    with pytest.raises(UserError, match="Qh looks sign-flipped") as error:
        read(each(runs, spoil))
    outcome = read(entry=offered_lines(error)[0])
    for site, run in runs.items():
        np.testing.assert_array_equal(outcome.runs[site].fluxes["Qh"], run.Qh)
    assert "looks unstable: NEE" in outcome.said("warning")


def test_a_misspelt_site_in_a_table(data, read, runs, tmp_path):
    def read_as(name):
        table = pd.concat(
            {name if s == "DK-Fou" else s: r for s, r in runs.items()}, names=["site"]
        )
        table.reset_index().to_parquet(tmp_path / f"{name}.parquet")
        return read(entry=f"m: {name}.parquet")

    assert count(read_as("DK_Fou"), "Qle") == 105_264
    with pytest.raises(UserError, match="none for DK-Fou but some for `DK-Fuo`"):
        read_as("DK-Fuo")


@pytest.mark.parametrize("sunlight", [True, False])
@pytest.mark.parametrize("model", ["cable", "noahmp", "ecland"])
def test_every_real_run_passes_at_every_tower_alone(data, tmp_path, model, sunlight):
    for site in sites_of(data):
        write_runs(tmp_path, {site: true_run(data, model, site, sunlight)})
        run = read_runs(data, tmp_path, [site]).runs[site]
        for flux, truth in true_run(data, model, site).items():
            np.testing.assert_array_equal(run.fluxes[flux], truth)


def test_the_old_advice_for_noah_mp_is_half_an_hour_off_and_is_corrected(data, tmp_path):
    (tmp_path / "noahmp").symlink_to(data / "noahmp")
    entry = 'm: {path: "noahmp/{site}/*", stamp: start, shift_hours: 1%s}'
    for line in (entry % "", entry % ", SWdown: none"):
        with pytest.raises(UserError, match="out of time") as error:
            read_runs(data, tmp_path, ["DK-Fou"], line)
        outcome = read_runs(data, tmp_path, ["DK-Fou"], offered_lines(error)[0])
        assert (wrong_values(data, "noahmp", outcome), count(outcome, "Qle")) == (0, 17520)


def test_fill_values_in_a_tower(data, tmp_path):
    met, flux = copy_tower(data, tmp_path, "DK-Fou")
    spoilt = {
        "Qle": (9000, -6999),
        "Tair": (2000, -6999),
        "SWdown": (3000, 9999),
        "CO2air": (4000, 3.9e8),
    }
    with met, flux:
        for name, (row, value) in spoilt.items():
            (flux if name == "Qle" else met)[name][row : row + 40] = value
    found = read_towers(tmp_path, "DK-Fou").towers["DK-Fou"]
    for name, values in tower(data, "DK-Fou").values.items():
        expected = values.copy()
        if name in spoilt:
            expected[spoilt[name][0] :][:40] = np.nan
        np.testing.assert_array_equal(found.values[name], expected)


@pytest.mark.parametrize("steps", [6, -2, 48, 182 * DAY])
def test_a_year_of_a_tower_that_is_off_its_own_weather(data, tmp_path, steps):
    met, flux = copy_tower(data, tmp_path, "AU-Emr")
    with met, flux:
        for name in FLUXES:
            flux[name][-365 * DAY :] = np.roll(flux[name][-365 * DAY :], steps, axis=0)
    outcome, clean = read_towers(tmp_path, "AU-Emr"), tower(data, "AU-Emr")
    for name in FLUXES:
        values = outcome.towers["AU-Emr"].values[name]
        np.testing.assert_array_equal(values[: 366 * DAY], clean.values[name][: 366 * DAY])
        assert np.isnan(values[366 * DAY :]).all()


def test_us_me4_loses_its_faulty_year_and_the_model_is_not_blamed(data, tmp_path):
    for path in data.glob("wild/us-me4/*"):
        (tmp_path / path.name).symlink_to(path)
    rest = "models: {m: '{site}_*_out.nc'}\n"
    outcome = read_towers(tmp_path, "US-Me4", rest=rest)
    found = outcome.towers["US-Me4"]
    assert [int(np.isfinite(found.values[f]).sum()) for f in FLUXES] == [0, 0, 1461 * DAY]
    assert not found.measured["NEE"][1461 * DAY :].any()
    (warning,) = [f for f in outcome.findings if f["severity"] == "warning"]
    assert warning["model"] is None
    assert "In 2000 the tower's heat fluxes run about 4.5h ahead" in warning["message"]
    keep = re.search("`(keep: .*?)`", warning["message"])[1]
    for settings in ((keep, rest), ("", "analysis: {as_published: true}")):
        kept = read_towers(tmp_path, "US-Me4", *settings).towers["US-Me4"]
        assert np.isfinite(kept.values["Qle"]).sum() == 366 * DAY


def test_no_honest_tower_loses_a_value(data):
    assert [f for s in sites_of(data) for f in tower(data, s).findings if "cause" in f] == []


def test_flags_that_fluxnetlsm_has_averaged(data, tmp_path):
    met, flux = copy_tower(data, tmp_path, "DK-Fou")
    with met, flux:
        flux.QC_flag_descriptions = "Fraction (0-1) of aggregated time steps that were observed"
        for name in FLUXES:
            flux[f"{name}_qc"][:] = (flux[f"{name}_qc"][:] == 0).astype("f4")
    found = read_towers(tmp_path, "DK-Fou").towers["DK-Fou"]
    for name in FLUXES:
        np.testing.assert_array_equal(found.measured[name], tower(data, "DK-Fou").measured[name])


@pytest.mark.parametrize("seed", range(60))
def test_a_random_fault_stops_the_build_or_lets_no_wrong_value_in(data, tmp_path, seed):
    fault, outcome = plant(data, tmp_path, seed)
    if fault["kind"] == "truncation" and fault["units"]:
        assert outcome == "right"
    assert outcome != "wrong" or can_hide(fault), fault


@pytest.mark.parametrize("site", ["US-Cop", "AU-TTE", "DK-Fou"])
def test_any_stretch_of_an_honest_run_passes_without_sunlight(data, tmp_path, site):
    run, random = true_run(data, "cable", site), np.random.default_rng(0)
    for _ in range(15):
        start, length = random.integers(len(run) - 1000), random.choice([700, 3000, 20_000])
        write_runs(tmp_path, {site: run[start : start + length]})
        assert wrong_values(data, "cable", read_runs(data, tmp_path, [site])) == 0
