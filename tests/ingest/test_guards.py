"""Each guard stops a fault, proposes only a line that mends it, and lets a poor model through."""

import re

import numpy as np
import pytest

from lsm_duck.core.errors import UserError
from tests.support.dialects import (
    SECONDS,
    STEPS,
    assert_tidy,
    ingest,
    offered_lines,
    synthetic,
    write,
    write_tower,
)

SITES = ("XX-Aaa", "XX-Bbb", "XX-Ccc")


def write_runs(folder, change, sites=SITES, only=SITES, **options):
    for site in sites:
        write_tower(folder, site)
        model = synthetic(site)[2]
        if site in only:
            write(folder / f"runs/{site}.nc", model | change(model), **options)
        else:
            write(folder / f"runs/{site}.nc", model)


def stop(folder, words, entry="m: runs/{site}.nc"):
    with pytest.raises(UserError, match=words) as error:
        ingest(folder, entry)
    return error


def with_settings(folder, settings):
    return ingest(folder, f"m: {{path: runs/{{site}}.nc, {settings}}}")


def confirmed(folder, error):
    return with_settings(folder, re.search("`(confirm: .*?)`", str(error.value))[1])


def assert_mended(folder, error):
    (line,) = offered_lines(error)
    for site, run in ingest(folder, line).runs.items():
        assert_tidy(run.fluxes, site)


@pytest.mark.parametrize("fluxes", [["Qle"], ["Qh"], ["NEE"], ["Qle", "Qh", "NEE"]])
@pytest.mark.parametrize("only", [SITES, ["XX-Bbb"]])
def test_signs(folder, fluxes, only):
    write_runs(folder, lambda m: {flux: -m[flux] for flux in fluxes}, only=only)
    error = stop(folder, "(?s)" + ".*".join(f"{flux} looks sign-flipped" for flux in fluxes))
    if "NEE" in fluxes and only != SITES:
        # That tower's NEE could be the turned one.
        assert offered_lines(error) == []
        setting = re.search("`(sites: .*?)`", str(error.value))[1]
        if fluxes == ["NEE"]:
            assert_tidy(with_settings(folder, setting).runs["XX-Bbb"].fluxes, "XX-Bbb")
    else:
        assert_mended(folder, error)
    kept = confirmed(folder, error).runs["XX-Bbb"].fluxes
    np.testing.assert_array_equal(kept[fluxes[0]], -synthetic("XX-Bbb")[2][fluxes[0]])


@pytest.mark.parametrize(
    ("flux", "factor", "candidate"),
    [
        ("Qh", 1e-3, "units: kW/m2"),
        ("Qle", 1800, "units: J/m2/30min"),
        ("NEE", 12.011e-6, "units: g C/m2/s"),
        ("NEE", 12.011e-9, "units: kg C/m2/s"),
        ("NEE", 44.009e-6, "units: g CO2/m2/s"),
        ("NEE", 1e-6, "units: mol/m2/s"),
    ],
)
def test_a_size_cannot_settle_the_units_so_candidates_are_listed(folder, flux, factor, candidate):
    write_runs(folder, lambda m: {flux: m[flux] * factor})
    error = stop(folder, f"{flux} is .* times the size.*`{candidate}`")
    assert offered_lines(error) == []
    assert_tidy(with_settings(folder, f"{flux}: {{{candidate}}}").fluxes)
    np.testing.assert_allclose(confirmed(folder, error).fluxes[flux], synthetic()[2][flux] * factor)


def test_stated_units_are_believed_up_to_a_factor_of_50_with_a_warning(folder):
    write_runs(folder, lambda m: {flux: values * 0.05 for flux, values in m.items()})
    assert "Qle is 0.05" in ingest(folder).said("warning")


def test_one_site_in_other_units(folder):
    write_runs(folder, lambda m: {"Qh": m["Qh"] / 1000}, only=["XX-Bbb"])
    stop(folder, "size of the observed one at XX-Bbb,")


def test_no_line_is_proposed_that_would_mend_only_part(folder):
    write_runs(folder, lambda m: {"Qh": -m["Qh"], "NEE": m["NEE"] * 1e-6})
    assert offered_lines(stop(folder, "(?s)Qh looks.*NEE is")) == []


def test_a_wrong_line_is_caught_too(folder):
    write_runs(folder, lambda m: {})
    assert_mended(folder, stop(folder, "Qh looks", "m: {path: runs/{site}.nc, Qh: {sign: -1}}"))


@pytest.mark.parametrize("hours", [-48, -12, -5, 1, 3, 9.5, 12, 24, 13 * 24])
@pytest.mark.parametrize("only", [SITES, ["XX-Bbb"]])
def test_an_axis_that_is_hours_off(folder, hours, only):
    write_runs(folder, lambda m: {}, only=only, time=SECONDS + hours * 3600)
    assert_mended(folder, stop(folder, "time axis is the tower's, but"))


@pytest.mark.parametrize("sunny", [False, True])
def test_a_false_stamp_in_the_catalog(folder, sunny):
    for site in SITES:
        write_tower(folder, site)
        met, _, model = synthetic(site)
        columns = model | {"SWdown": met["SWdown"]} if sunny else model
        write(folder / f"runs/{site}.nc", columns, time=SECONDS + 1800)
    assert_mended(folder, stop(folder, "stamp: end", "m: {path: runs/{site}.nc, stamp: start}"))


@pytest.mark.parametrize("hours", [-8, -1, 1, 6, 12, 24])
def test_late_values_on_the_right_axis_stop_without_a_line(folder, hours):
    write_runs(folder, lambda m: {flux: np.roll(v, 2 * hours) for flux, v in m.items()})
    error = stop(
        folder, f"^m: The run is out of time.*clouds about .* {'late' if hours > 0 else 'early'}"
    )
    assert offered_lines(error) == []
    lost = slice(-2 * hours, None) if hours > 0 else slice(-2 * hours)
    assert_tidy(with_settings(folder, f"stamp: start, shift_hours: {-hours}").fluxes, missing=lost)
    assert not np.isnan(
        with_settings(folder, "confirm: [phase, Qle sign, Qh sign, NEE sign]").fluxes["Qh"]
    ).any()


def test_one_flux_on_another_clock(folder):
    write_runs(folder, lambda m: {"NEE": np.roll(m["NEE"], 20)})
    stop(folder, "its NEE follows the tower's passing clouds about 10h late")


@pytest.mark.parametrize(
    "copy",
    [
        lambda sun: (sun + np.roll(sun, 1)) / 2,
        lambda sun: (sun + np.roll(sun, -1)) / 2,
        lambda sun: (np.roll(sun, 1) + sun + np.roll(sun, -1)) / 3,
        lambda sun: sun.reshape(-1, 2).mean(1).repeat(2),
        lambda sun: sun.reshape(-1, 6).mean(1).repeat(6),
        lambda sun: np.where(sun < 60, 0, sun.clip(0, 600)),
    ],
)
def test_an_honest_copy_of_sunlight_proves_even_a_sluggish_run(folder, out, copy):
    met, _, model = synthetic()
    late = {flux: np.roll(values, 3) for flux, values in model.items()}
    write(out, late | {"SWdown": copy(met["SWdown"])})
    np.testing.assert_array_equal(ingest(folder).fluxes["Qh"], late["Qh"])


def test_sunlight_must_match_all_through(folder, out):
    met, _, model = synthetic()
    columns = {name: v.copy() for name, v in (model | {"SWdown": met["SWdown"]}).items()}
    for values in columns.values():
        values[480:576] = values[479:575].copy()
    write(out, columns)
    assert offered_lines(stop(folder, "SWdown is not the tower's on 2 of 20 days")) == []


def test_below_three_sites_the_sign_of_nee_is_only_a_finding(folder):
    write_runs(folder, lambda m: {"NEE": -m["NEE"]}, sites=SITES[:2])
    assert "NEE looks sign-flipped" in ingest(folder).said("warning")


NOISE = np.random.default_rng(0).normal(size=STEPS).astype("f4")


@pytest.mark.parametrize(
    "change",
    [
        lambda m: {flux: values * 0.2 for flux, values in m.items()},
        lambda m: {"NEE": m["NEE"] * 10},
        lambda m: dict.fromkeys(m, 30 * NOISE),
        lambda m: {flux: np.roll(values, 1) for flux, values in m.items()},
        lambda m: {"Qle": m["Qle"] + m["Qh"], "Qh": 5 * NOISE},
        lambda m: {"Qle": m["Qle"].clip(0, 200), "Qh": m["Qh"].round()},
        lambda m: {"Qle": m["Qle"] * (0.5 ** (np.arange(STEPS) / 48)) * (np.arange(STEPS) < 480)},
    ],
    ids=["faint", "strong", "noise", "a step late", "too wet", "capped", "dried out"],
)
def test_a_poor_model_passes(folder, change):
    write_runs(folder, change)
    outcome = ingest(folder)
    assert all(np.isfinite(list(run.fluxes.values())).all() for run in outcome.runs.values())


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_an_unstable_run_is_not_taken_for_another_fault(folder, share):
    blown = np.arange(STEPS) >= (1 - share) * STEPS
    wild = np.sign(NOISE) * 10 ** (4 + np.abs(NOISE))
    write_runs(folder, lambda m: {f: np.where(blown, wild, -m[f]) for f in ("Qle", "Qh")})
    outcome = ingest(folder)
    assert "looks unstable" in outcome.said("warning")
    np.testing.assert_array_equal(outcome.fluxes["Qle"][blown], wild[blown])


def test_the_observed_flux_under_the_models_name_is_a_finding(folder, out):
    write(out, synthetic()[2] | {"Qle": synthetic()[1]["Qle"]})
    assert ingest(folder).said("warning").count("is a copy of the observed") == 1


@pytest.mark.parametrize("fill", [-6999, -999.9, 9999, -99, 1e10, -8888.8, 3333])
def test_a_far_out_value_that_recurs_is_missing_unless_confirmed(folder, out, fill):
    missing = np.arange(STEPS) % 50 == 5
    write(out, {flux: np.where(missing, fill, v) for flux, v in synthetic()[2].items()})
    outcome = ingest(folder)
    assert_tidy(outcome.fluxes, missing=missing)
    kept = with_settings(folder, re.search("`(confirm: .*?)`", outcome.said("warning"))[1])
    assert (kept.fluxes["Qle"][missing] == np.float32(fill)).all()


def test_a_fill_value_is_found_before_finer_steps_are_averaged(folder, out):
    fine = {flux: values.repeat(2) for flux, values in synthetic()[2].items()}
    for values in fine.values():
        values[11::100] = -6999
    write(out, fine, time=np.arange(2 * STEPS) * 900.0)
    assert_tidy(ingest(folder).fluxes, missing=slice(5, None, 50))


@pytest.mark.parametrize("level", [0, -1, 12.5])
def test_a_constant_is_a_placeholder(folder, out, level):
    write(out, synthetic()[2] | {"NEE": np.full(STEPS, level, "f4")})
    outcome = ingest(folder)
    assert list(outcome.fluxes) == ["Qle", "Qh"]
    assert f"NEE is always {level}" in outcome.said("warning")


@pytest.mark.parametrize(
    "rows", [slice(500, None), slice(300, 450), slice(0, 200), slice(930, 950)]
)
@pytest.mark.parametrize("level", [0, 31.5])
def test_a_run_that_stops_varying(folder, out, rows, level):
    columns = {flux: values.copy() for flux, values in synthetic()[2].items()}
    for values in columns.values():
        values[rows] = level
    write(out, columns)
    outcome = ingest(folder)
    assert_tidy(outcome.fluxes, missing=rows)
    assert outcome.said("warning")
