"""Each guard stops a fault with a line that mends it, and lets a poor model through."""

import numpy as np
import pytest

from lsm_duck.core.errors import UserError
from tests.ingest.factory import (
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


def assert_stopped_then_mended(folder, words, entry="m: runs/{site}.nc"):
    with pytest.raises(UserError, match=words) as error:
        ingest(folder, entry)
    fix, confirmation = offered_lines(error)
    for site, run in ingest(folder, fix).runs.items():
        assert_tidy(run.fluxes, site)
    return ingest(folder, confirmation)


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        ({"Qle": -1}, "Qle looks sign-flipped"),
        ({"Qh": -1}, "Qh looks sign-flipped"),
        ({"NEE": -1}, "NEE looks sign-flipped"),
        ({"Qle": -1, "Qh": -1, "NEE": -1}, "Qle looks.*Qh looks.*NEE looks"),
        ({"Qh": 1e-3}, "Qh varies 0.001 times"),
        ({"Qle": 1000}, "Qle varies"),
        ({"Qle": 1800, "Qh": 1800}, "Qle varies"),
        ({"Qle": 1 / 2.5e6}, "Qle varies"),
        ({"NEE": 12.011e-6}, "NEE varies"),
        ({"NEE": -12.011e-9}, "NEE varies.*NEE looks sign-flipped"),
    ],
)
def test_signs_and_units(folder, factors, words):
    write_runs(folder, lambda m: {flux: m[flux] * factor for flux, factor in factors.items()})
    confirmed = assert_stopped_then_mended(folder, words)
    for flux, factor in factors.items():
        np.testing.assert_allclose(confirmed.fluxes[flux], synthetic()[2][flux] * factor)


@pytest.mark.parametrize("factor", [-1, 1e-3])
def test_one_site_from_another_run(folder, factor):
    write_runs(folder, lambda m: {"Qh": m["Qh"] * factor}, only=["XX-Bbb"])
    assert_stopped_then_mended(folder, "at XX-Bbb")


def test_a_wrong_line_is_caught_too(folder):
    write_runs(folder, lambda m: {})
    assert_stopped_then_mended(folder, "Qh looks", "m: {path: runs/{site}.nc, Qh: {sign: -1}}")


@pytest.mark.parametrize("hours", [-48, -12, -5, 1, 3, 10, 12, 24, 13 * 24])
@pytest.mark.parametrize("only", [SITES, ["XX-Bbb"]])
def test_an_axis_that_is_hours_off(folder, hours, only):
    write_runs(folder, lambda m: {}, only=only, time=SECONDS + hours * 3600)
    assert_stopped_then_mended(folder, rf"^m: The run is out of phase.*XX-Bbb \(.{abs(hours)} h\)")


@pytest.mark.parametrize("hours", [-8, 2, 6, 11])
def test_values_that_are_hours_late_on_the_right_axis(folder, hours):
    write_runs(folder, lambda m: {flux: np.roll(v, 2 * hours) for flux, v in m.items()})
    with pytest.raises(UserError, match=r"^m: The run is out of phase") as error:
        ingest(folder)
    fixed = ingest(folder, offered_lines(error)[0]).fluxes
    lost = slice(-2 * hours, None) if hours > 0 else slice(-2 * hours)
    assert_tidy(fixed, missing=lost)


def test_below_three_sites_the_sign_of_nee_is_only_a_finding(folder):
    write_runs(folder, lambda m: {"NEE": -m["NEE"]}, sites=SITES[:2])
    assert "NEE looks sign-flipped" in ingest(folder).said("warning")


NOISE = np.random.default_rng(0).normal(size=STEPS).astype("f4")


@pytest.mark.parametrize(
    "change",
    [
        lambda m: {flux: values * 0.05 for flux, values in m.items()},
        lambda m: {"NEE": m["NEE"] * 14},
        lambda m: dict.fromkeys(m, 30 * NOISE),
        lambda m: dict.fromkeys(m, 0 * NOISE),
        lambda m: {flux: np.roll(values, 2) for flux, values in m.items()},
        lambda m: {"Qle": m["Qle"] + m["Qh"], "Qh": 5 * NOISE},
    ],
    ids=["faint", "strong", "noise", "constant", "an hour late", "too wet"],
)
def test_a_poor_model_passes(folder, change):
    write_runs(folder, change)
    assert len(ingest(folder).runs) == 3


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_an_unstable_run_is_not_taken_for_another_fault(folder, share):
    blown = np.arange(STEPS) >= (1 - share) * STEPS
    wild = np.sign(NOISE) * 10 ** (4 + np.abs(NOISE))
    write_runs(folder, lambda m: {f: np.where(blown, wild, -m[f]) for f in ("Qle", "Qh")})
    outcome = ingest(folder)
    assert "Unstable run" in outcome.said("warning")
    np.testing.assert_array_equal(outcome.fluxes["Qle"][blown], wild[blown])


def test_the_observed_flux_under_the_models_name_is_a_finding(folder, out):
    write(out, synthetic()[2] | {"Qle": synthetic()[1]["Qle"]})
    assert ingest(folder).said("warning").count("is a copy of the observed") == 1


def test_wild_values_that_are_all_alike_may_be_a_fill_value(folder, out):
    missing = np.arange(STEPS) % 50 == 5
    write(out, {flux: np.where(missing, -6999, v) for flux, v in synthetic()[2].items()})
    assert "list it under `fill`" in ingest(folder).said("warning")
    assert_tidy(ingest(folder, "m: {path: runs/{site}.nc, fill: -6999}").fluxes, missing=missing)
