"""Time axes of model output: types, stamps, zones, calendars, steps and split files."""

import numpy as np
import pytest

from lsm_duck.core.errors import UserError
from tests.support.dialects import (
    SECONDS,
    STEPS,
    assert_tidy,
    candidate_lines,
    ingest,
    offered_lines,
    synthetic,
    write,
    write_tower,
)

MET, SEEN, MODEL = synthetic()
SUNNY = MODEL | {"SWdown": MET["SWdown"]}
ROWS = np.arange(STEPS)
LEAP_DAY = ROWS // 48 == 9
DAYS_FROM_1900 = 38035


def rows_of(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


@pytest.mark.parametrize(
    ("time", "units"),
    [
        (SECONDS.astype("i4"), "seconds since 2004-02-20T00:00:00"),
        ((SECONDS / 60 + DAYS_FROM_1900 * 1440).astype("i4"), "minutes since 1900-1-1 0:0:0"),
        ((SECONDS / 86400 + DAYS_FROM_1900).astype("f4"), "days since 1900-01-01"),
        ((SECONDS + 7355 * 86400).astype("f4"), "seconds since 1984-01-01 00:00:00"),
        (SECONDS / 86400 + 731632, "days since 0001-01-01 00:00:00"),
        (SECONDS / 3600, "Hours since 2004-FEB-20 00:00"),
        (SECONDS + 1800, "seconds since 2004-02-20 00:01:00"),
        (SECONDS + 900, "seconds since 2004-02-20"),
        (SECONDS, "seconds since 2004-02-20 00:30:00"),
        (SECONDS, "seconds since 2004-02-20 00:00:00 UTC"),
        (SECONDS + 1800, "seconds since 2004-02-20 00:00:00 -6:00"),
        (SECONDS - 10 * 3600, "seconds since 2004-02-20T00:00:00Z"),
    ],
)
def test_an_axis_that_covers_the_record_settles_itself(folder, out, time, units):
    write(out, MODEL, time=time, time_attributes={"units": units}, time_name="time_counter")
    assert_tidy(ingest(folder).fluxes)


@pytest.mark.parametrize("lead", [0, 900, 1800])
@pytest.mark.parametrize("proof", ["bounds", "SWdown"])
def test_a_stretch_is_settled_by_bounds_or_sunlight(folder, out, lead, proof):
    kept = (ROWS > 100) & (ROWS < 700)
    bounds = {"time_bnds": (("time", "nv"), SECONDS[kept, None] + [0, 1800])}
    columns, extra = (MODEL, bounds) if proof == "bounds" else (SUNNY, None)
    write(out, rows_of(columns, kept), time=SECONDS[kept] + lead, extra=extra)
    assert_tidy(ingest(folder).fluxes, missing=~kept)


@pytest.mark.parametrize("lead", [0, 1800])
@pytest.mark.parametrize("rows", [slice(0, 480), slice(480, None), slice(96, 480)])
def test_whole_days_settle_a_stretch(folder, out, lead, rows):
    write(out, rows_of(MODEL, rows), time=SECONDS[rows] + lead)
    assert_tidy(ingest(folder).fluxes, missing=~np.isin(ROWS, ROWS[rows]))


def test_a_stretch_without_proof_stops_unless_other_sites_show_the_habit(folder, out):
    write(out, rows_of(MODEL, slice(101, 700)), time=SECONDS[101:700])
    with pytest.raises(UserError, match="start or the end") as error:
        ingest(folder)
    assert offered_lines(error) == []
    gaps = (ROWS < 101) | (ROWS >= 700)
    assert_tidy(ingest(folder, "m: {path: runs/{site}.nc, stamp: start}").fluxes, missing=gaps)
    write_tower(folder, "XX-Bbb")
    write(folder / "runs/XX-Bbb.nc", synthetic("XX-Bbb")[2])
    assert_tidy(ingest(folder).fluxes, missing=gaps)
    write(folder / "runs/XX-Bbb.nc", synthetic("XX-Bbb")[2], time=SECONDS + 1800)
    write(out, rows_of(MODEL, slice(101, 700)), time=SECONDS[101:700] + 1800)
    with pytest.raises(UserError, match="other sites stamp the end") as error:
        ingest(folder)
    assert_tidy(ingest(folder, offered_lines(error)[0]).fluxes, missing=gaps)


def test_a_run_that_stops_early_vouches_for_no_other_site(folder, out):
    write(out, rows_of(MODEL, slice(500)), time=SECONDS[:500])
    assert_tidy(ingest(folder).fluxes, missing=ROWS >= 500)
    write_tower(folder, "XX-Bbb")
    with_step_zero = rows_of(synthetic("XX-Bbb")[2], np.r_[0, ROWS])
    write(folder / "runs/XX-Bbb.nc", with_step_zero, time=np.r_[0, SECONDS + 1800])
    with pytest.raises(UserError, match="start or the end of its step, at XX-Aaa, XX-Bbb"):
        ingest(folder)


def test_fluxes_never_move_the_axis(folder, out):
    late = {flux: np.roll(values, 1) for flux, values in MODEL.items()}
    write(out, late)
    np.testing.assert_array_equal(ingest(folder).fluxes["Qle"], late["Qle"])


def test_step_zero(folder, out):
    time = np.r_[0, SECONDS + 1800]
    write(out, {flux: np.r_[np.float32(0), v] for flux, v in MODEL.items()}, time=time)
    assert_tidy(ingest(folder).fluxes)
    write(out, {flux: np.r_[np.float32(3), v] for flux, v in MODEL.items()}, time=time)
    with pytest.raises(UserError, match="step zero"):
        ingest(folder)
    assert_tidy(ingest(folder, "m: {path: runs/{site}.nc, stamp: end}").fluxes)


@pytest.mark.parametrize("lead", [0, 1800])
def test_spin_up_is_dropped(folder, out, lead):
    doubled = {flux: np.r_[2 * v, v] for flux, v in MODEL.items()}
    write(out, doubled, time=np.r_[SECONDS - STEPS * 1800, SECONDS] + lead)
    assert_tidy(ingest(folder).fluxes)


@pytest.mark.parametrize(
    ("fill", "declared"), [(-9999.0, True), (-9999.0, False), (9.97e36, False)]
)
def test_a_padded_axis(folder, out, fill, declared):
    padded = {flux: np.r_[v, np.zeros(9, "f4")] for flux, v in MODEL.items()}
    attributes = {"missing_value": fill} if declared else {}
    write(out, padded, time=np.r_[SECONDS, [fill] * 9], time_attributes=attributes)
    assert_tidy(ingest(folder).fluxes)


def test_utc(folder, out):
    kept = ROWS < 500
    write(out, rows_of(SUNNY, kept), time=SECONDS[kept] - 9.5 * 3600)
    assert_tidy(ingest(folder).fluxes, missing=~kept)
    write(out, rows_of(MODEL, kept), time=SECONDS[kept] - 10 * 3600)
    entry = "m: {path: runs/{site}.nc, time_zone: UTC}"
    with pytest.raises(UserError, match=r"utc_offset: \{XX-Aaa: 10\}"):
        ingest(folder, entry)
    assert_tidy(ingest(folder, entry, "utc_offset: {XX-Aaa: 10}").fluxes, missing=~kept)


def test_a_stretch_in_utc_is_noticed_even_one_hour_from_greenwich(folder, out):
    write_tower(folder, longitude=10.0)
    write(out, rows_of(MODEL, slice(500, None)), time=SECONDS[500:] + 900 - 3600)
    with pytest.raises(UserError, match=r"about 1h early.*`time_zone: UTC`"):
        ingest(folder)
    outcome = ingest(folder, "m: {path: runs/{site}.nc, time_zone: UTC}", "utc_offset: 1")
    assert_tidy(outcome.fluxes, missing=ROWS < 500)


def test_in_utc_the_hours_about_a_skipped_leap_day_are_not_guessed(folder, out):
    time = SECONDS[:-48] - 10 * 3600
    write(out, rows_of(SUNNY, ~LEAP_DAY), time=time, time_attributes={"calendar": "noleap"})
    assert_tidy(ingest(folder).fluxes, missing=slice(9 * 48, 10 * 48 + 20))


def test_a_zone_suffix_on_a_stretch_is_asked_about(folder, out):
    units = {"units": "seconds since 2004-02-20 00:00:00 UTC"}
    write(out, rows_of(MODEL, slice(480)), time=SECONDS[:480], time_attributes=units)
    with pytest.raises(UserError, match="local or in that zone") as error:
        ingest(folder)
    assert_tidy(ingest(folder, candidate_lines(error)[0]).fluxes, missing=ROWS >= 480)


@pytest.mark.parametrize("lead", [0, 900, 1800])
def test_no_leap_calendar(folder, out, lead):
    calendar = {"units": "days since 2000-01-01", "calendar": "noleap"}
    time = (SECONDS[: STEPS - 48] + lead) / 86400 + 4 * 365 + 50
    write(out, rows_of(MODEL, ~LEAP_DAY), time=time, time_attributes=calendar)
    assert_tidy(ingest(folder).fluxes, missing=LEAP_DAY)


@pytest.mark.parametrize("columns", [MODEL, SUNNY])
def test_a_no_leap_label_on_a_run_that_keeps_the_leap_day(folder, out, columns):
    write(out, columns, time_attributes={"calendar": "365_day"})
    assert_tidy(ingest(folder).fluxes)


def test_leap_days_skipped_without_a_label(folder, out):
    write(out, rows_of(SUNNY, ~LEAP_DAY), time=SECONDS[:-48])
    assert_tidy(ingest(folder).fluxes, missing=LEAP_DAY)
    write(out, rows_of(MODEL, ~LEAP_DAY), time=SECONDS[:-48])
    with pytest.raises(UserError, match="leap days") as error:
        ingest(folder)
    assert_tidy(ingest(folder, candidate_lines(error)[0]).fluxes, missing=LEAP_DAY)


@pytest.mark.parametrize("lead", [0, 450, 900])
def test_finer_steps_are_averaged(folder, out, lead):
    fine = {flux: np.stack([v - 2, v + 2], 1).ravel() for flux, v in MODEL.items()}
    for values in fine.values():
        values[7] = np.nan
    write(out, fine, time=np.arange(2 * STEPS) * 900.0 + lead)
    assert_tidy(ingest(folder).fluxes, missing=3)


@pytest.mark.parametrize("lead", [0, 1800, 3600])
def test_a_coarser_step_is_refused_with_lines_that_work(folder, out, lead):
    write(out, rows_of(MODEL, slice(None, None, 2)), time=SECONDS[::2] + lead)
    with pytest.raises(UserError, match="its step is 1h and the tower's is 30min") as error:
        ingest(folder)
    assert offered_lines(error) == ["step: {XX-Aaa: 1h}", "step: 1h"]
    for line in offered_lines(error):
        outcome = ingest(folder, observations=line)
        np.testing.assert_array_equal(outcome.fluxes["Qh"], MODEL["Qh"][::2])
        hourly = (SEEN["Qh"][::2] + SEEN["Qh"][1::2]) / 2
        np.testing.assert_allclose(outcome.towers["XX-Aaa"].values["Qh"], hourly, rtol=1e-6)


def test_files_are_joined_in_time_and_by_variable(folder, out):
    for name, rows in (("b", slice(0, 300)), ("a", slice(290, 600)), ("c", slice(700, None))):
        for flux, values in MODEL.items():
            origin = f"seconds since {np.datetime64('2004-02-20T00:30') + 30 * rows.start}"
            write(
                out.with_name(f"XX-Aaa_{name}_{flux}.nc"),
                {flux: values[rows]},
                time=SECONDS[rows] - SECONDS[rows][0],
                time_attributes={"units": origin},
            )
    assert_tidy(ingest(folder).fluxes, missing=slice(600, 700))


def test_overlapping_files_that_disagree(folder, out):
    write(out, MODEL)
    write(out.with_name("XX-Aaa_old.nc"), {"Qle": MODEL["Qle"][5:] + 1}, time=SECONDS[5:])
    words = r"XX-Aaa\.nc and .*XX-Aaa_old\.nc: overlap and disagree: Qle at 2004-02-20 02:30"
    with pytest.raises(UserError, match=words):
        ingest(folder)


@pytest.mark.parametrize(
    ("time", "attributes", "words"),
    [
        (np.r_[SECONDS[:9], SECONDS[8:-1]], {}, "duplicate time stamps, first 2004-02-20 04:00"),
        (SECONDS * 0, {}, "duplicate"),
        (SECONDS * 48, {}, "daily output"),
        (SECONDS * 48 * 30, {}, "monthly output"),
        (SECONDS / 1800, {"units": "months since 2004-01-01"}, "monthly"),
        (SECONDS + 700 * (ROWS == 9), {}, "does not fit a step"),
        (SECONDS + 600, {}, "do not begin when the tower's do"),
        (SECONDS, {"calendar": "360_day"}, "360_day"),
        (SECONDS, {"units": "seconds"}, "do not say what they count"),
        (np.r_[SECONDS[:-1], 1.8e14], {}, "the limit"),
        (SECONDS + 86400 * 400, {}, "no value within any tower's record"),
    ],
)
def test_unusable_axes_are_refused_by_name(folder, out, time, attributes, words):
    write(out, MODEL, time=time, time_attributes=attributes)
    with pytest.raises(UserError, match=words) as error:
        ingest(folder)
    assert out.name in str(error.value)


@pytest.mark.parametrize("seed", range(120))
def test_any_combination_of_dialects_reads_as_the_tidy_run(folder, out, seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    parts, noleap, spin_up = pick(1, 1, 2, 3), pick(False, False, True), pick(0, 0, 96)
    step, sunny = 1800 // parts, pick(True, False)
    zone = pick(0, -10 * 3600, 5 * 3600) if sunny and not noleap else 0
    kept = ~LEAP_DAY if noleap else ROWS >= 0
    carbon, factor = pick(("umol m-2 s-1", 1), ("gC/m^2/s", 12.011e-6), ("kg C m-2 s-1", 12.011e-9))
    nee, sign = pick(("NEE", 1), ("FCO2", 1), ("nep", -1))
    columns = {
        pick("Qle", "hfls", "latent_heat"): MODEL["Qle"],
        pick("Qh", "FSH", "ftl_gb"): MODEL["Qh"],
        nee: MODEL["NEE"] * sign * factor,
    } | ({pick("SWdown", "FSDS"): MET["SWdown"]} if sunny else {})
    gap = rng.random(STEPS) < pick(0, 0.05)
    fill, dtype, tiles = pick(-9999.0, -1e20, -1e36, np.nan), pick("f4", "f8"), pick(False, True)
    for name, values in columns.items():
        values = np.r_[np.zeros(spin_up) + values[0], np.where(gap, np.nan, values)[kept]]
        values = values.repeat(parts)
        values = np.stack([1.5 * values, 0.5 * values], 1) if tiles else values
        columns[name] = np.where(np.isnan(values), fill, values).astype(dtype)
    count = (kept.sum() + spin_up) * parts
    seconds = np.arange(count) * step - spin_up * 1800 + zone + pick(0, step / 2, step)
    unit, size, time_type = pick(("seconds", 1, "i4"), ("hours", 3600, "f4"), ("days", 86400, "f8"))
    attributes = {name: {"missing_value": fill} for name in columns}
    attributes[nee]["units"] = carbon
    options = {
        "time_name": pick("time", "t", "tstep", "time_counter"),
        "time_attributes": {
            "units": f"{unit} since 2004-01-01 00:00:00{pick('', '', ' UTC')}",
            "calendar": "noleap" if noleap else pick("standard", "gregorian", None),
        },
        "attributes": attributes,
        "dimensions": pick(("time", "patch"), ("y", "time", "patch"), ("time", "x", "patch")),
        "file_format": pick("NETCDF4", "NETCDF3_CLASSIC"),
        "extra": {"patchfrac": (("patch",), [0.5, 0.5])} if tiles else None,
    }
    for index, rows in enumerate(np.array_split(np.arange(count), pick(1, 2, 5))):
        time = ((seconds[rows] + 50 * 86400) / size).astype(time_type)
        write(out.with_name(f"XX-Aaa_{index}.nc"), rows_of(columns, rows), time=time, **options)
    assert_tidy(ingest(folder).fluxes, missing=gap | ~kept)


@pytest.mark.parametrize("late", [86400, 86400 + 900, -2 * 86400 + 1800])
def test_sunlight_settles_a_stretch_that_is_whole_days_off(folder, out, late):
    columns = synthetic()[2] | {"SWdown": synthetic()[0]["SWdown"]}
    write(out, {name: values[:480] for name, values in columns.items()}, time=SECONDS[:480] + late)
    assert_tidy(ingest(folder).fluxes, missing=slice(480, None))


def test_counted_timesteps(folder, out):
    attributes = {"units": "timesteps since 2004-02-20 00:00:00", "tstep_sec": np.float32(1800)}
    write(out, synthetic()[2], time=1 + np.arange(960), time_attributes=attributes)
    assert_tidy(ingest(folder).fluxes)
