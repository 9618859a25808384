"""`init` on synthetic files laid out as modellers keep them, and on real ones."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.catalog.spec import State
from lsm_duck.cli import main
from tests.support.dialects import SECONDS, STEPS, synthetic, write

SITES = ("XX-Aa1", "XX-Aa10")
FLAGS = {"Qle_qc": np.zeros(STEPS, "f4")}
CABLE = {"Source": "CABLE LSM output file"}
MET, OBSERVED, SIMULATED = synthetic()


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(pattern, columns=SIMULATED, sites=SITES, **options):
    for site in sites:
        write(Path(pattern.replace("{site}", site)), columns, **options)


def put_towers(folder="towers", sites=SITES, flags=FLAGS, **options):
    put(folder + "/{site}_met.nc", MET, sites, **options)
    put(folder + "/{site}_flux.nc", OBSERVED | flags, sites)


def init(*arguments):
    return CliRunner().invoke(main, ["init", *map(str, arguments)], catch_exceptions=False)


def found(catalog="data_catalog.yaml"):
    """By site the towers' flux files, and by model and site the runs' files."""
    inputs = find_inputs(load_catalog(Path(catalog)))

    def short(paths):
        return sorted(str(Path(path).relative_to(Path.cwd())) for path in paths)

    return (
        {site: short(files.flux) for site, files in inputs.towers.items()},
        {m: {site: short(own) for site, own in runs.items()} for m, runs in inputs.runs.items()},
    )


def spelt_out(layouts, sites=SITES):
    return {
        model: {site: [path.replace("{site}", site) for path in paths] for site in sites}
        for model, paths in layouts.items()
    }


def test_each_layout_is_one_well_named_model():
    layouts = {
        "cable": ["runs/cable/{site}_out.nc"],
        "jules": ["runs/jules/output/local_{site}_fluxnet2015_gl9.{site}.nc"],
        "clm": ["runs/clm/{site}/hist/h0.2004-02.nc", "runs/clm/{site}/hist/h0.2004-03.nc"],
        "months": ["runs/months/{site}_2004_10.nc", "runs/months/{site}_2004_9.nc"],
        "years": ["runs/years/2003/{site}.nc", "runs/years/2004/{site}.nc"],
        "noah-old": ["runs/noah/old/{site}/2004022000.LDASOUT_DOMAIN1"],
        "noah-new": ["runs/noah/new/{site}/2004022000.LDASOUT_DOMAIN1"],
        "run_2019": ["runs/run_2019/{site}.nc"],
        "run_2020": ["runs/run_2020/{site}.nc"],
        "exp1": ["runs/tests/exp1_{site}.nc"],
        "exp2": ["runs/tests/exp2_{site}.nc"],
        "wet": ["runs/{site}/wet.nc"],
        "dry": ["runs/{site}/dry.nc"],
        "GBM": ["runs/empirical/GBM/{site}.nc"],
        "it's [new]": ["runs/it's [new]/{site}.nc"],
    }
    put_towers()
    for paths in layouts.values():
        for path in paths:
            put(path)
    layouts["split"] = ["runs/split/{site}_Qh.nc", "runs/split/{site}_hfls.nc"]
    for path, name in zip(layouts["split"], ("Qh", "hfls"), strict=True):
        put(path, {name: SIMULATED["Qh"]})
    Path("runs/r.csv").write_text("site,time,Qle\nXX-Aa1,2004-02-20 00:00,1\n")
    assert "Left out" not in init().stdout
    assert found()[1] == spelt_out(layouts | {"r": ["runs/r.csv"]})


def test_every_file_that_is_left_out_is_listed():
    put_towers()
    put_towers("lone", ["XX-Bbb"])
    Path("lone/XX-Bbb_met.nc").unlink()
    put("m/{site}.nc", sites=(*SITES, "XX-Ccc"))
    put("m/{site}.daily.nc", time=SECONDS * 48)
    put("m/{site}_restart.nc", facts=CABLE)
    put("m/{site}_soil.nc", {"SoilMoist": MET["Wind"]})
    put("m/{site}_forcing.nc", MET)
    put("m/XX-Aa1_from_XX-Aa10.nc")
    for number in range(60):
        Path(f"broken{number}.nc").write_text("no")
    put("nameless.nc")
    said = init().stdout
    for line in (
        "lone/XX-Bbb_flux.nc: looks like a tower's file, but no tower",
        "m/XX-Ccc.nc: there is no tower for its site",
        "m/{site}.daily.nc (2 files at XX-Aa1, XX-Aa10): is daily output",
        "m/{site}_restart.nc (2 files at XX-Aa10, XX-Aa1): is from CABLE, but not its output",
        "m/{site}_soil.nc (2 files at XX-Aa10, XX-Aa1): has no forcing or flux",
        "m/{site}_forcing.nc (2 files at XX-Aa10, XX-Aa1): looks like a tower's file, but another",
        "m/XX-Aa1_from_XX-Aa10.nc: could be a run at XX-Aa1 or XX-Aa10",
        "nameless.nc: names no site",
        *(f"broken{number}.nc: cannot be read" for number in range(60)),
    ):
        assert f"Left out: {line}" in said
    assert found()[1] == spelt_out({"m": ["m/{site}.nc"]})


def test_a_pattern_takes_no_other_runs_files():
    layouts = {"model": ["runs/{site}_2004.nc"], "tuned": ["runs/{site}_2004_tuned.nc"]}
    put_towers()
    for (path,) in layouts.values():
        put(path)
    init("runs", "--towers", "towers")
    assert found()[1] == spelt_out(layouts)


def test_paths_start_from_the_catalogs_folder():
    put_towers()
    put("runs/m/{site}.nc")
    init("--catalog", "sub/c.yaml")
    assert 'm: "../runs/m/{site}.nc"' in Path("sub/c.yaml").read_text()


def test_a_site_that_a_run_spells_otherwise():
    put_towers()
    put("m/{site}.nc", sites=("XX_Aa1", "xxaa10"))
    init()
    assert found()[1] == {"m": {"XX-Aa1": ["m/XX_Aa1.nc"], "XX-Aa10": ["m/xxaa10.nc"]}}


def test_a_tables_site_column_decides():
    put_towers()
    Path("tuned_at_XX-Aa1.csv").write_text(
        "site,time,Qle\nXX-Aa1,2004-02-20,1\nXX-Aa10,2004-02-20,1"
    )
    Path("XX-Aa1.csv").write_text("site,time,Qle\nXX-Bbb,2004-02-20,1")
    assert "Left out: XX-Aa1.csv: there is no tower for its site" in init().stdout
    assert list(found()[1].values()) == [{site: ["tuned_at_XX-Aa1.csv"] for site in SITES}]


def test_a_catalog_is_never_overwritten():
    Path("data_catalog.yaml").write_text("mine")
    result = init()
    assert (result.exit_code, Path("data_catalog.yaml").read_text()) == (1, "mine")
    assert "exists" in result.stderr


@pytest.mark.parametrize(
    ("path", "columns", "facts", "arguments"),
    [
        ("obs/{site}_flux.nc", SIMULATED, {}, ()),
        ("a/{site}.nc", MET | SIMULATED, {}, ()),
        ("a/{site}.nc", MET | SIMULATED | {"Tair_qc": FLAGS["Qle_qc"]}, {"source": "OzFlux"}, ()),
        ("a/{site}.nc", MET | SIMULATED, CABLE, ("--towers", "a")),
        ("a/{site}.nc", SIMULATED, {}, ("--towers", ".")),
    ],
)
def test_model_output_is_never_taken_for_a_tower(path, columns, facts, arguments):
    put("Met/{site}_met.nc", MET | {"Tair_qc": FLAGS["Qle_qc"]})
    put(path, columns, facts=facts)
    result = init(*arguments)
    assert (result.exit_code, Path("data_catalog.yaml").exists()) == (1, False)
    assert "Found no towers" in result.stderr
    assert "lsm-duck fetch" in result.stderr


def test_towers_without_flags_must_be_named():
    put_towers(flags={})
    put("a/{site}_flux.nc")
    assert "name their folders or files with --towers" in init().stderr
    init("--towers", "towers")
    towers, runs = found()
    assert (towers["XX-Aa1"], list(runs)) == (["towers/XX-Aa1_flux.nc"], ["a"])
    put("towers/{site}_cable_flux.nc")
    assert "could each hold the observed" in init("--towers", "towers", "--catalog", "c").stderr


def test_a_copy_of_the_towers_is_no_rival_but_a_changed_one_is():
    put_towers()
    shutil.copytree("towers", "towers_backup")
    assert "Left out: towers_backup/{site}_flux.nc" in init().stdout
    put("towers_backup/{site}_flux.nc", SIMULATED | FLAGS)
    assert "could each hold the observed" in init("--catalog", "c").stderr


def place(latitude):
    return {"extra": {"latitude": ((), latitude), "longitude": ((), 12.02)}}


def test_every_towers_folder_is_used_and_a_shared_site_comes_from_the_first():
    sites = ("IT-CA1", "IT-CA2", "IT-CA3")
    put_towers("one", ("IT-CA1", "IT-CA3"), **place(42.38))
    put_towers("two", ("IT-CA2", "IT-CA3"), **place(42.38))
    put("runs/m/{site}.nc", sites=sites, **place(42.38))
    assert (
        "Left out: two/IT-CA3_flux.nc" in init("runs", "--towers", "one", "--towers", "two").stdout
    )
    assert found() == (
        {s: [f"{at}/{s}_flux.nc"] for s, at in zip(sites, ("one", "two", "one"), strict=True)},
        spelt_out({"m": ["runs/m/{site}.nc"]}, sites),
    )


def test_a_run_goes_to_no_site_that_it_does_not_name():
    put_towers(sites=["IT-CA1"], **place(42.3804))
    put("IT-CA1/IT-CA2.nc", **place(42.3804))
    put("near.nc", **place(42.3772))
    put("nowhere.nc")
    put("there.nc", **place(42.3804))
    init()
    assert found()[1] == {"there": {"IT-CA1": ["there.nc"]}}


def link(shared, *folders):
    for folder in folders:
        Path(folder).symlink_to(shared / "data" / folder)


def test_three_real_models(shared):
    link(shared, "plumber2", "cable", "noahmp", "ecland")
    assert "Left out: ecland/{site}/restartout.nc (15 files" in init().stdout
    towers, runs = found()
    assert [len(own) for own in (towers, *runs.values())] == [15] * 5
    assert {model: own["DK-Fou"] for model, own in runs.items()} == {
        "cable-branch": ["cable/branch/DK-Fou_2005-2005_FLUXNET2015_Met_R1_S0_out.nc"],
        "cable-main": ["cable/main/DK-Fou_2005-2005_FLUXNET2015_Met_R0_S0_out.nc"],
        "ecland": ["ecland/DK-Fou/o_co2.nc", "ecland/DK-Fou/o_efl.nc"],
        "noahmp": ["noahmp/DK-Fou/200412312300.LDASOUT_DOMAIN1"],
    }
    assert "fluxes: [Qle, Qh, NEE, GPP, Reco, Rnet, Qg]" in Path("data_catalog.yaml").read_text()


def test_a_run_that_lacks_its_companion_file_at_one_site_is_still_one_model(shared):
    link(shared, "plumber2")
    for name in ("DK-Fou/o_efl.nc", "ZM-Mon/o_efl.nc", "ZM-Mon/o_co2.nc"):
        Path("ecland", name).parent.mkdir(parents=True, exist_ok=True)
        Path("ecland", name).symlink_to(shared / "data/ecland" / name)
    init()
    (run,) = found()[1].values()
    assert {site: len(files) for site, files in run.items()} == {"DK-Fou": 1, "ZM-Mon": 2}


def test_two_real_runs_are_no_towers(shared):
    link(shared, "cable")
    assert "Found no towers" in init().stderr


def test_real_towers_of_four_kinds_in_one_catalog(shared):
    link(shared, "wild")
    init(*(f"wild/{name}" for name in ("bondville", "cn-cng", "pals", "preston", "us-me4")))
    inputs = find_inputs(load_catalog(Path("data_catalog.yaml")))
    assert {site: (own.met[0].name, own.flux[0].name) for site, own in inputs.towers.items()} == {
        "AU-Preston": ("AU-Preston_metforcing_v1.nc", "AU-Preston_clean_observations_v1.nc"),
        "Bondville": ("Bondville1997_csiro.nc", "Bondville1997_csiro.nc"),
        "CN-Cng": tuple(f"CN-Cng_2008-2009_FLUXNET2015_{kind}.nc" for kind in ("Met", "Flux")),
        "ElSaler2": ("ElSaler2Fluxnet.1.4_met.nc", "ElSaler2Fluxnet.1.4_flux.nc"),
        "Mopane": ("MopaneFluxnet.1.4_met.nc", "MopaneFluxnet.1.4_flux.nc"),
        "US-Me4": tuple(f"US-Me4_1996-2000_LaThuile_{kind}.nc" for kind in ("Met", "Flux")),
    }
    assert sorted((s, len(own)) for runs in inputs.runs.values() for s, own in runs.items()) == [
        ("AU-Preston", 2), ("Bondville", 1), ("CN-Cng", 1), ("ElSaler2", 1), ("ElSaler2", 1),
        ("US-Me4", 1),
    ]  # fmt: skip


def test_a_known_models_states_are_proposed_where_they_can_be_read(in_process):
    put_towers()
    soil = {"SoilMoist": (("time", "soil"), np.ones((STEPS, 6), "f4"))}
    put("wet/{site}.nc", SIMULATED | {"SWE": np.zeros(STEPS, "f4")}, facts=CABLE, extra=soil)
    unfit = {"SoilMoist": (("soil",), np.ones(6)), "SWE": (("time",), np.full(STEPS, -9999.0))}
    put("dry/{site}.nc", facts=CABLE, extra=unfit)
    ecland = {"facts": {"modelID": "ecLand"}}
    put("spread/{site}/o_efl.nc", {flux: SIMULATED[flux] for flux in ("Qle", "Qh")}, **ecland)
    put("spread/{site}/o_gg.nc", {}, extra=soil, **ecland)
    put("lone/{site}/o_gg.nc", {}, extra=soil, **ecland)
    assert "topsoil, snow" in init().output
    models = load_catalog(Path("data_catalog.yaml")).models
    assert models["wet"].states == {"topsoil": State("SoilMoist", 1), "snow": State("SWE")}
    assert models["dry"].states == {}
    assert models["spread"].states == {"topsoil_mm": State("SoilMoist", 1)}
    assert CliRunner().invoke(main, ["check", "--jobs=1"]).exit_code == 0
