"""Names, units, signs, tiles and fill values of model output."""

import netCDF4
import numpy as np
import pytest

from lsm_duck.core.errors import UserError
from lsm_duck.ingest.formats.classic import promised_bytes
from lsm_duck.ingest.units import conversion
from tests.support.dialects import STEPS, assert_tidy, candidate_lines, ingest, synthetic, write

MODEL = synthetic()[2]
QLE, QH, NEE = MODEL.values()
CARBON = {"units": "umol/m2/s"}


def test_tidy_values_pass_bit_for_bit_and_without_remark(folder, out):
    write(out, MODEL)
    run = ingest(folder).runs["XX-Aaa"]
    assert {f: v.tobytes() for f, v in run.fluxes.items()} == {
        f: v.tobytes() for f, v in MODEL.items()
    }
    assert run.findings == []


@pytest.mark.parametrize(
    ("columns", "attributes"),
    [
        ({"hfls": QLE, "hfss": QH, "nep": -NEE}, {"nep": CARBON}),
        ({"latent_heat": QLE, "ftl_gb": QH, "nee": NEE}, {"nee": CARBON}),
        ({"f_lfevpa": QLE, "f_fsena": QH, "NEE": NEE}, {}),
        (
            {"FCEV": QLE / 4, "FCTR": QLE / 2, "FGEV": QLE / 4, "FSH": QH, "FCO2": NEE * 44.009e-9},
            {"FCO2": {"units": "kgCO2/m2/s"}},
        ),
        (MODEL | {"NEE": NEE * 12.011e-9}, {"NEE": {"units": "kg C m-2 s-1"}}),
        (
            MODEL | {"NEE": NEE * 12.011e-9},
            {"NEE": {"units": "kg m-2 s-1", "long_name": "CO2 flux expressed as carbon"}},
        ),
        (MODEL | {"Qle": -QLE}, {"Qle": {"positive": "down"}}),
        (
            {"a": -QLE, "Qh": QH, "NEE": NEE},
            {"a": {"standard_name": "surface_downward_latent_heat_flux"}},
        ),
        (MODEL, {"NEE": {"standard_name": "surface_net_downward_mass_flux_of_carbon_dioxide"}}),
    ],
)
def test_what_the_file_settles_needs_no_line(folder, out, columns, attributes):
    write(out, columns, attributes=attributes)
    assert_tidy(ingest(folder).fluxes)


def test_overrides(folder, out):
    write(out, {"a": QLE + QH, "b": QH / -1000, "c": QH, "nep": NEE / -2})
    entry = (
        "m: {path: runs/{site}.nc, Qle: a - c, Qh: {variable: b, units: kW/m2, sign: -1},"
        " NEE: {variable: nep, units: umol/m2/s, scale: 2}}"
    )
    assert_tidy(ingest(folder, entry).fluxes, tolerance=1e-5)
    assert list(ingest(folder, entry.replace("a - c", "none")).fluxes) == ["Qh", "NEE"]


@pytest.mark.parametrize(
    ("variable", "spellings", "factor"),
    [
        (
            "Qle",
            "W/m2|W/m^2|W m-2|Wm-2|W.m-2|W m**-2|w/m²|W m⁻²|[W/m2]|J m-2 s-1|W m^{-2}",
            1,
        ),
        ("Qle", "W/m$^2$|W m$^{-2}$", 1),
        ("Qh", "MJ/m2/day|MJ m-2 d-1", 1e6 / 86400),
        ("NEE", "umol/m^2/s|µmol m-2 s-1|μmol CO2 m-2 s-1|umolCO2/m2s|umol/(m2 s)", 1),
        ("NEE", "g C m-2 s-1|gC/m^2/s|g-C/m2/s", 1e6 / 12.011),
        ("NEE", "kg C m-2 s-1|kgC/m2/s|kg(C)/m2/s", 1e9 / 12.011),
        ("NEE", "gC/m2/day", 1e6 / 12.011 / 86400),
        ("NEE", "g/m2/s CO2|gCO2/m2/s|g CO$_2$ m$^{-2}$ s$^{-1}$", 1e6 / 44.009),
        ("Precip", "mm/30min|mm per 30 min", 1 / 1800),
        ("Psurf", "mb|hPa|mbar", 100),
        ("Precip", "mm/s|kg m-2 s-1", 1),
        ("Precip", "mm/h|mm hr-1", 1 / 3600),
        ("Wind", "m/s|ms-1", 1),
        ("Qair", "g/kg", 0.001),
    ],
)
def test_unit_spellings(variable, spellings, factor):
    for units in spellings.split("|"):
        assert conversion(variable, units) == (pytest.approx(factor, rel=1e-12), 0), units


def test_c_is_celsius_for_air_and_other_units_are_not_guessed():
    assert conversion("Tair", "C") == (1, 273.15)
    for units in ("K", "W", "W/m", "J/m2", "kg/m2/s", "furlongs", "W/m2/s", ""):
        assert conversion("Qle", units) is None


@pytest.mark.parametrize(
    ("columns", "attributes", "words"),
    [
        (MODEL, {"Qle": {"units": "K"}}, "`K`, which are not units of Qle"),
        (MODEL, {"NEE": {"units": None}}, "units of `NEE` are not given"),
        (MODEL, {"NEE": {"units": "kg/m2/s"}}, "carbon or CO2"),
        ({"FCEV": QLE, "FCTR": QLE, "FSH": QH}, {}, "only FCEV and FCTR"),
        ({"soil": QLE}, {}, "none of Qle, Qh, NEE.*It has: time, soil"),
    ],
)
def test_what_is_unclear_is_refused_with_candidates(folder, out, columns, attributes, words):
    write(out, columns, attributes=attributes)
    with pytest.raises(UserError, match=words) as error:
        ingest(folder)
    assert out.name in str(error.value)
    assert candidate_lines(error)


def test_a_variable_that_the_catalog_names_must_exist(folder, out):
    write(out, MODEL)
    with pytest.raises(UserError, match="reads NEE from `NEX`"):
        ingest(folder, "m: {path: runs/{site}.nc, NEE: NEX}")


@pytest.mark.parametrize("fill", [-9999, -1e20, -1e33, -1e36, np.nan])
@pytest.mark.parametrize("key", ["_FillValue", "missing_value", None])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_fill_values(folder, out, fill, key, dtype):
    gap = np.arange(STEPS) % 50 == 7
    columns = {flux: np.where(gap, np.float32(fill), v).astype(dtype) for flux, v in MODEL.items()}
    declared = np.float32(fill) if (key, dtype) == ("_FillValue", "f4") else float(fill)
    write(out, columns, attributes={flux: {key: declared} for flux in MODEL} if key else {})
    assert_tidy(ingest(folder).fluxes, missing=gap)


def test_packed_integers(folder, out):
    columns = {flux: np.rint((v - 100) / 0.02).astype("i2") for flux, v in MODEL.items()}
    for values in columns.values():
        values[5] = -32768
    packing = {"scale_factor": 0.02, "add_offset": 100.0, "_FillValue": np.int16(-32768)}
    write(out, columns, attributes=dict.fromkeys(MODEL, packing), file_format="NETCDF3_CLASSIC")
    assert_tidy(ingest(folder).fluxes, missing=5, tolerance=4e-4)


def test_wild_and_infinite_values_are_kept_and_finite(folder, out):
    wild = QLE.astype("f8")
    wild[:4] = np.inf, -np.inf, 1e300, -1e5
    write(out, MODEL | {"Qle": wild}, attributes={"Qle": {"valid_range": [-2000.0, 2000.0]}})
    outcome = ingest(folder)
    assert outcome.fluxes["Qle"][:4].tolist() == pytest.approx([1e30, -1e30, 1e30, -1e5])
    assert "Qle lies beyond ±1,500 W/m2 at 4 of 960 steps" in outcome.said("warning")


def tiled(*shares):
    return {flux: np.stack([v * s for s in shares], 1) for flux, v in MODEL.items()}


def test_patches_are_weighted_and_an_empty_one_is_ignored(folder, out):
    weights = {"patchfrac": (("patch",), [0.25, 0.75, 0.0])}
    write(out, tiled(2.5, 0.5, np.nan), dimensions=("time", "patch"), extra=weights)
    assert_tidy(ingest(folder).fluxes)


def test_jules_has_its_fractions_on_another_dimension(folder, out):
    weights = {"frac": (("type",), [0.25, 0.75])}
    write(out, tiled(2.5, 0.5), dimensions=("time", "tile"), extra=weights)
    assert_tidy(ingest(folder).fluxes)
    assert_tidy(ingest(folder, "m: {path: runs/{site}.nc, tiles: frac}").fluxes)


def test_vegetation_types_are_summed(folder, out):
    write(out, tiled(0.25, 0.75), dimensions=("time", "y", "veget"))
    assert_tidy(ingest(folder).fluxes)


def test_other_tiles_need_a_line(folder, out):
    write(out, tiled(0.5, 1.5), dimensions=("time", "pft"))
    with pytest.raises(UserError, match="2 `pft`") as error:
        ingest(folder)
    assert_tidy(ingest(folder, candidate_lines(error)[-1]).fluxes)


def test_a_grid_is_refused_even_with_a_tile_rule(folder, out):
    write(out, tiled(1, 1))
    with pytest.raises(UserError, match=r"XX-Aaa\.nc.*grid of several points"):
        ingest(folder, "m: {path: runs/{site}.nc, tiles: mean}")


FORMATS = ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("kept", [0, 30, 5000, -4])
def test_a_truncated_file_is_refused(folder, out, file_format, kept):
    write(out, MODEL, file_format=file_format, dimensions=("x", "time", "y"))
    assert_tidy(ingest(folder).fluxes)
    out.write_bytes(out.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"XX-Aaa\.nc.*truncated"):
        ingest(folder)


@pytest.mark.parametrize("file_format", FORMATS[1:])
@pytest.mark.parametrize("types", [["i2"], ["i2", "f8"], ["f4", "f4"]])
def test_the_promised_size_of_a_file_with_records(tmp_path, file_format, types):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=file_format) as nc:
        nc.createDimension("time", None)
        for index, dtype in enumerate(types):
            nc.createVariable(f"v{index}", dtype, ("time",))[:] = np.arange(6)
    assert promised_bytes(tmp_path / "a.nc") == (tmp_path / "a.nc").stat().st_size


@pytest.mark.parametrize("expression", ["reco - gpp", "-gpp + reco"])
def test_a_difference_of_opposed_fluxes_in_either_order(folder, out, expression):
    nee = synthetic()[2]["NEE"]
    ways = {"gpp": "down", "reco": "up"}
    attributes = {name: {"units": "umol/m2/s", "positive": way} for name, way in ways.items()}
    write(out, {"gpp": 5 - nee, "reco": np.full_like(nee, 5)}, attributes=attributes)
    read = ingest(folder, f"m: {{path: runs/{{site}}.nc, NEE: {expression}}}").fluxes
    np.testing.assert_allclose(read["NEE"], nee, atol=1e-5)
