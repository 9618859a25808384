"""Synthetic towers written as the networks publish theirs, read from `init` onwards."""

import struct
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.bundle.credit import UNKNOWN, credits
from lsm_duck.cli import main
from lsm_duck.core.errors import UserError
from lsm_duck.ingest.formats import delimited, tower_table
from tests.support.dialects import SITE, START, STEPS, ingest_catalog, synthetic

MET, SEEN, SIMULATED = synthetic()
ONEFLUX = f"FLX_{SITE}_FLUXNET2015_FULLSET_HH_2004-2004_1-4.csv"
BASE = f"AMF_{SITE}_BASE_HH_1-5.csv"
FILLED = np.arange(STEPS) % 5 == 0
RAIN = np.where(np.arange(STEPS) % 50 == 0, 0.9, 0.0)
BIF_HEADER = "SITE_ID,GROUP_ID,VARIABLE_GROUP,VARIABLE,DATAVALUE\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stamps(minutes=30, offset=0):
    times = START + (np.arange(STEPS) * minutes + offset).astype("m8[m]")
    return pl.Series(times.astype("M8[ms]"))


def as_text(columns, minutes=30):
    edges = {"TIMESTAMP_START": stamps(minutes), "TIMESTAMP_END": stamps(minutes, minutes)}
    table = pl.DataFrame(edges | columns).fill_nan(-9999)
    return table.write_csv(datetime_format="%Y%m%d%H%M")


def oneflux(minutes=30, **changes):
    columns = {
        "TA_F_MDS": np.where(FILLED, np.nan, MET["Tair"] - 273.15),
        "TA_F": MET["Tair"].astype("f8") - 273.15,
        "TA_F_QC": 2 * FILLED,
        "SW_IN_POT": MET["SWdown"] * 2,
        "SW_IN_F": MET["SWdown"],
        "VPD_F": MET["VPD"],
        "PA_F": MET["Psurf"] / 1000,
        "P_F": RAIN,
        "LE_F_MDS": SEEN["Qle"],
        "LE_F_MDS_QC": np.where(FILLED, -9999, 0),
        "H_F_MDS": SEEN["Qh"],
        "H_F_MDS_QC": 1 * FILLED,
        "NEE_CUT_REF": SEEN["NEE"] + 1,
        "NEE_CUT_REF_QC": 1 * ~FILLED,
        "NEE_VUT_REF": SEEN["NEE"],
        "NEE_VUT_REF_QC": 3 * FILLED,
    }
    return as_text(columns | changes, minutes)


def base(**columns):
    weather = {"SW_IN": MET["SWdown"], "TA": MET["Tair"] - 273.15}
    return f"# Site: {SITE}\n# Version: 1-5\n" + as_text(weather | columns)


def bif(*rows, site=SITE):
    return BIF_HEADER + "".join(f"{site},{group},GRP,{name},{v}\n" for group, name, v in rows)


def pack(name, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as archive:
        for file, content in files.items():
            archive.writestr(file, content)
    return Path(name)


def found(*arguments):
    result = CliRunner().invoke(main, ["init", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return ingest_catalog(Path("data_catalog.yaml").absolute())


def read(path, met="", flux="", rest=""):
    Path("own.yaml").write_text(
        f"observations:\n  sites: [{SITE}]\n  met: {{path: '{path}', {met}}}\n"
        f"  flux: {{path: '{path}', {flux}}}\n{rest}"
    )
    return ingest_catalog(Path("own.yaml").absolute())


def assert_values(tower, **expected):
    for name, values in expected.items():
        np.testing.assert_allclose(tower.values[name], values, rtol=2e-5, atol=1e-9, err_msg=name)


def test_oneflux_has_its_units_and_flags():
    Path(ONEFLUX).write_text(oneflux(RH=np.where(FILLED, np.nan, 55.0)))
    outcome = found()
    tower = outcome.towers[SITE]
    assert (tower.time == stamps().to_numpy()).all()
    assert_values(tower, **SEEN, Tair=MET["Tair"], Qair=MET["Qair"], Precip=RAIN / 1800)
    # The synthetic air holds 9 hPa of vapour.
    assert_values(tower, RH=np.where(FILLED, 900 / (MET["VPD"] + 9), 55))
    for name in ("Tair", "Qle", "NEE", "RH"):
        assert (tower.measured[name] == ~FILLED).all()
    assert tower.info["latitude"] is None
    assert "No BIF table" in outcome.said("info")
    assert not outcome.said("warning")


def test_hourly_rain_is_a_total_over_the_hour():
    Path(ONEFLUX.replace("HH", "HR")).write_text(oneflux(minutes=60))
    assert_values(found().towers[SITE], Precip=RAIN / 3600)


def test_every_flux_and_the_closure():
    others = {
        "GPP": ("GPP_NT_VUT_REF", 6 - SEEN["NEE"]),
        "Reco": ("RECO_NT_VUT_REF", MET["Wind"]),
        "Rnet": ("NETRAD", 1.25 * (SEEN["Qle"] + SEEN["Qh"])),
        "Qg": ("G_F_MDS", SEEN["Qh"] / 9),
        "SWup": ("SW_OUT", MET["SWdown"] / 5),
        "LWup": ("LW_OUT", MET["Tair"] + 100),
    }
    corrected = {"LE_CORR": SEEN["Qle"] * 1.1, "H_CORR": SEEN["Qh"] * 1.1}
    Path(ONEFLUX).write_text(oneflux(GPP_DT_VUT_REF=RAIN, **dict(others.values()), **corrected))
    tower = read(ONEFLUX, rest=f"analysis: {{fluxes: [{', '.join(others)}]}}").towers[SITE]
    assert_values(tower, **{name: values for name, (_, values) in others.items()})
    assert (tower.measured["GPP"] == ~FILLED).all()
    for closure, factor in (("plumber2", 1.1), ("site", 1.25)):
        tower = read(ONEFLUX, rest=f"analysis: {{closure: {closure}}}").towers[SITE]
        assert_values(tower, Qle=SEEN["Qle"] * factor, Qh=SEEN["Qh"] * factor)


@pytest.mark.parametrize("is_empty", [True, False])
def test_cut_is_taken_where_vut_is_empty_or_the_catalog_says_so(is_empty):
    Path(ONEFLUX).write_text(oneflux(**{"NEE_VUT_REF": RAIN * np.nan} if is_empty else {}))
    tower = read(ONEFLUX, flux="" if is_empty else "NEE: {variable: NEE_CUT_REF}").towers[SITE]
    assert_values(tower, NEE=SEEN["NEE"] + 1)
    assert (tower.measured["NEE"] == FILLED).all()


def test_a_mapping_by_hand_is_not_converted_twice():
    Path(ONEFLUX).write_text(oneflux(P_ERA=RAIN * 2))
    mapping = "Precip: {variable: P_ERA, scale: 0.001}, Psurf: {variable: PA_F, units: kPa}"
    assert_values(read(ONEFLUX, met=mapping).towers[SITE], Precip=RAIN / 500, Psurf=MET["Psurf"])


@pytest.mark.parametrize(
    "names",
    [
        ("LE", "LE_PI", "LE_1_1_1", "LE_PI_F"),
        ("LE_1_1_1", "LE_1_2_1", "LE_PI_F", "LE_SSITC_TEST"),
        ("LE_1_2_1", "LE_1_10_1", "LE_2_1_1", "LE_1_1_A_SD"),
        ("LE_PI_1_1_A", "LE_PI_F_1_1_1", "LE_1_1_A_N"),
        ("LE_PI_F_1_1_1", "LE_PI_F_2_1_1", "LEAF_WET"),
    ],
)
def test_base_prefers_the_bare_name_then_the_first_position(names):
    columns = {name: SEEN["Qle"] + index for index, name in enumerate(names)}
    Path(BASE).write_text(base(**dict(reversed(columns.items())), FC_1_1_1=SEEN["NEE"]))
    outcome = found()
    assert_values(outcome.towers[SITE], Qle=SEEN["Qle"], NEE=SEEN["NEE"])
    assert f"Qle is taken from `{names[0]}`" in outcome.said("info")
    assert outcome.towers[SITE].measured["Qle"].any() == ("_F" not in names[0])


def test_base_fills_count_as_measured_where_an_unfilled_column_agrees():
    sparse = np.where(FILLED, SEEN["Qle"], np.nan)
    Path(BASE).write_text(base(LE=sparse, LE_PI_F=SEEN["Qle"], H=RAIN * np.nan, H_1_1_1=SEEN["Qh"]))
    outcome = read(BASE)
    assert_values(outcome.towers[SITE], Qle=sparse, Qh=SEEN["Qh"])
    assert "`LE` (192 values), and not from `LE_PI_F` (960)" in outcome.said("warning")
    tower = read(BASE, flux="Qle: {variable: LE_PI_F}").towers[SITE]
    assert_values(tower, Qle=SEEN["Qle"])
    assert (tower.measured["Qle"] == FILLED).all()


def reddyproc(time, **more):
    columns = {"Rg": MET["SWdown"], "Tair": MET["Tair"] - 273.15, "Ustar": MET["Wind"] / 9}
    table = pl.DataFrame(time | columns | {"LE": SEEN["Qle"]} | more).fill_nan(-9999)
    Path("Example_XXAaa04.txt").write_text(table.write_csv(separator="\t"))


def in_parts(times):
    hour = times.dt.hour() + times.dt.minute() / 60
    return {"Year": times.dt.year(), "DoY": times.dt.ordinal_day(), "Hour": hour}


@pytest.mark.parametrize(
    "time",
    [
        in_parts(stamps(offset=30)),
        {"DateTime": stamps(offset=30)},
        {"sDateTime": stamps(offset=15)},
        {"TIMESTAMP_MIDDLE": stamps(offset=15)},
    ],
)
def test_reddyproc_after_gap_filling(time):
    filled = {"NEE_uStar_f": SEEN["NEE"], "NEE_uStar_fqc": 1 * FILLED, "NEE_U05_f": RAIN}
    # VPD in kPa is the usual slip in such a file.
    humidity = {"VPD_f": MET["VPD"] / 10, "rH": 900 / (MET["VPD"] + 9)}
    reddyproc(time, NEE=np.where(FILLED, np.nan, SEEN["NEE"]), **filled, **humidity)
    tower = found().towers[SITE]
    assert (tower.time == stamps().to_numpy()).all()
    assert_values(tower, NEE=SEEN["NEE"], Tair=MET["Tair"], VPD=MET["VPD"])
    assert (tower.measured["NEE"] == ~FILLED).all()


def test_reddyproc_that_looks_stamped_at_the_start_is_asked_about():
    reddyproc(in_parts(stamps()))
    with pytest.raises(UserError, match="`stamp: start` or `stamp: end`"):
        found()
    tower = read("Example*", "stamp: start", "stamp: start").towers[SITE]
    assert tower.time[0] == START


def test_a_model_in_the_networks_names_is_no_tower():
    Path(ONEFLUX).write_text(oneflux())
    Path("mine").mkdir()
    Path(f"mine/{SITE}.csv").write_text(base(LE=SIMULATED["Qle"]))
    np.testing.assert_allclose(found().fluxes["Qle"], SIMULATED["Qle"], rtol=1e-6)


def download(prefix, record, *others):
    """Everything but the record holds other values, so that reading it would show."""
    decoy = oneflux(LE_F_MDS=SEEN["Qle"] + 50)
    files = {f"{prefix}_{name}.csv": decoy for name in others}
    return files | {f"{prefix}_{record}.csv": oneflux(), "README.txt": "About these data.\n"}


DOWNLOADS = {
    "FLUXNET2015": download(
        f"FLX_{SITE}_FLUXNET2015", "FULLSET_HH_2004-2004_1-4", "SUBSET_HH_2004-2004_1-4",
        "FULLSET_DD_2004-2004_1-4", "FULLSET_YY_2004-2004_1-4", "ERAI_HH_1989-2014_1-4",
        "AUXNEE_2004-2004_1-4",
    ),
    "Warm Winter 2020 or Drought 2018": download(
        f"FLX_{SITE}_FLUXNET2015", "FULLSET_HH_2004-2020_beta-3", "FULLSET_WW_2004-2020_beta-3"
    ),
    "AmeriFlux FLUXNET": download(
        f"AMF_{SITE}_FLUXNET", "SUBSET_HH_2004-2004_3-5", "ERA5_HH_1981-2021_3-5"
    ),
    "FLUXNET": download(
        f"EUF_{SITE}_FLUXNET", "FLUXMET_HH_2004-2004_v1.3_r1", "BIFVARINFO_HH_2004-2004_v1.3_r1"
    ),
    "ICOS": download(f"ICOSETC_{SITE}", "FLUXNET_HH_L2", "FLUXNET_MM_L2", "VARINFO_FLUXNET_HH_L2")
    | {f"ICOSETC_{SITE}_FLUXES_L2.csv": base(LE=RAIN, FC=RAIN)},
}  # fmt: skip


@pytest.mark.parametrize("product", DOWNLOADS)
@pytest.mark.parametrize("is_unpacked", [False, True])
def test_only_the_record_of_a_download_is_read_and_credited(product, is_unpacked):
    with zipfile.ZipFile(pack("download.zip", DOWNLOADS[product])) as archive:
        archive.extractall("unpacked", None if is_unpacked else [])
    tower = found().towers[SITE]
    assert_values(tower, **SEEN)
    assert (".zip" in Path("data_catalog.yaml").read_text().split("models:")[0]) != is_unpacked
    (credit,) = credits([tower.info | {"site": SITE}], [])
    assert (credit.source, credit.licence[:9]) == (product, "CC BY 4.0")
    assert ("Tier Two" in credit.licence) == (product == "FLUXNET2015")
    assert credit.citation != UNKNOWN


def test_a_path_may_match_the_daily_files_too():
    for name, text in DOWNLOADS["AmeriFlux FLUXNET"].items():
        Path(name).write_text(text)
    assert_values(read("AMF_{site}_*.csv").towers[SITE], **SEEN)


def test_headings_may_be_respelt_and_a_table_may_be_empty():
    header, body = oneflux().split("\n", 1)
    Path("a.csv").write_text(f"{header.replace('_', ' ').title()}\n{body}")
    tower = read("a.csv").towers[SITE]
    assert_values(tower, **SEEN, Tair=MET["Tair"], Precip=RAIN / 1800)
    assert (tower.measured["Qle"] == ~FILLED).all()
    Path("b.csv").write_text(header)
    with pytest.raises(UserError, match="has no time steps"):
        read("b.csv")


def test_a_long_table_is_read_in_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_CHARACTERS", 20_000)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 30_001)
    pack("a.zip", {ONEFLUX: oneflux().replace("\n", "\r\n").rstrip()})
    assert_values(read("a.zip").towers[SITE], **SEEN)


def spoil(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
@pytest.mark.parametrize("offset", [None, 0, 100, 5000, 20_001, -300])
def test_a_damaged_zip_gets_one_message(method, offset):
    path = pack("a.zip", {ONEFLUX: oneflux()}, method)
    if offset is None:
        path.write_bytes(path.read_bytes()[:9000])
    else:
        spoil(path, offset)
    with pytest.raises(UserError, match=r"^[^\n]*a.zip: is a damaged or incomplete zip[^\n]*$"):
        read(path)


def test_init_names_a_damaged_zip():
    Path("a.zip").write_bytes(b"PK")
    assert "a.zip is a damaged or incomplete zip" in CliRunner().invoke(main, ["init"]).output


def test_a_zip_beyond_the_limits_or_without_a_tower_is_refused(monkeypatch):
    path = pack("a.zip", {ONEFLUX: oneflux()})
    content = bytearray(path.read_bytes())
    # The unpacked size, as the zip's directory states it.
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, 3_000_000_000)
    path.write_bytes(content)
    with pytest.raises(UserError, match="unpacks to 3,000 MB, and the limit is 2,000 MB"):
        read(path)
    with pytest.raises(UserError, match=r"holds no half-hourly .* inner\.zip\. Unpack it once"):
        read(pack("b.zip", {"inner.zip": b""}))
    with pytest.raises(UserError, match="holds several towers' tables"):
        read(pack("c.zip", {"one.csv": oneflux(), "two.csv": oneflux()}))
    monkeypatch.setattr(tower_table, "MAX_LINES", 500)
    with pytest.raises(UserError, match="more than 500 lines"):
        read(pack("d.zip", {ONEFLUX: oneflux()}))


PLACE = [(1, "LOCATION_LAT", -30.5), (1, "LOCATION_LONG", 150.25), (2, "IGBP", "EBF")]


def test_a_bif_table_describes_its_site():
    heights = [(4, "HEIGHTC", 0), (5, "HEIGHTC", 20), (6, "HEIGHTC", 24), (7, "HEIGHTC", 1.5)]
    more = [(7, "HEIGHTC_STATISTIC", "Standard Deviation"), (8, "SITE_DESC", 'wet, 5" deep')]
    own = bif(*PLACE, (3, "UTC_OFFSET", 9.5), *heights, *more)
    pack("a.zip", {ONEFLUX: oneflux(), f"ICOSETC_{SITE}_SITEINFO_L2.csv": own})
    Path("FLX_AA-Flx_BIF_LATEST.csv").write_text(bif((1, "IGBP", "GRA")))
    info = found().towers[SITE].info
    keys = ("latitude", "longitude", "igbp", "utc_offset", "canopy_height")
    assert [info[key] for key in keys] == [-30.5, 150.25, "EBF", 9.5, 22]


def test_a_bif_table_that_is_of_no_use_stops_nothing():
    Path(ONEFLUX).write_text(oneflux())
    Path("AMF_XX-Bbb_BIF_1.csv").write_text(bif(*PLACE, site="XX-Bbb"))
    Path("AMF_AA-Flx_BIF_1.xlsx").write_text("no workbook")
    zipfile.ZipFile(content := BytesIO(), "w").close()
    Path("AMF_AA-Flx_BIF_2.xlsx").write_bytes(content.getvalue())
    Path("BIF.csv").write_text(bif((1, "LOCATION_LAT", 95), (2, "IGBP", "GRA")))
    outcome = found()
    assert [outcome.towers[SITE].info[key] for key in ("latitude", "igbp")] == [None, "GRA"]
    for words in ("BIF_1.xlsx is not used", "BIF_2.xlsx is not used", "LOCATION_LAT as `95`"):
        assert words in outcome.said("warning")


def test_a_changed_bif_table_is_a_changed_input(in_process):
    Path(ONEFLUX).write_text(oneflux())
    found()
    lsm_duck.build(tables=["sites"], progress=False)
    for igbp in ("GRA", "CRO"):
        Path("FLX_AA-Flx_BIF_LATEST.csv").write_text(bif((1, "IGBP", igbp)))
        with pytest.raises(UserError, match="FLX_AA-Flx_BIF_LATEST"):
            lsm_duck.connect()
        lsm_duck.build(tables=["sites"], progress=False)
        with lsm_duck.connect() as connection:
            assert connection.sql("select igbp from sites").fetchall() == [(igbp,)]
