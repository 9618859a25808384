import re
import subprocess
import sys
from pathlib import Path

import pytest

from lsm_duck.catalog import load, settings, sources
from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.lines import entry_line
from lsm_duck.catalog.load import load_catalog
from lsm_duck.catalog.spec import VariableSettings
from lsm_duck.core.errors import UserError

ROOT = Path(__file__).parents[2]
TOWERS = "observations:\n  met: '{site}_met.nc'\n  flux: '{site}_flux.nc'\n"
FULL = f"""{TOWERS}
models:
  A: runs/a/{{site}}.nc
  B:
    path: runs/b/*_{{site}}.nc
    stamp: end
    NEE: {{variable: NEE, units: g C m-2 s-1, sign: -1}}
benchmarks: [A, 1lin]
filters:
  hot: Tair > 303
analysis:
  timesteps: measured
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "data_catalog.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_catalog(path)

    return read


def test_defaults_and_roles(read, tmp_path):
    catalog = read(FULL)
    assert catalog.lake == tmp_path / "lake"
    assert catalog.models["B"].variables == {"NEE": VariableSettings("NEE", "g C m-2 s-1", -1)}
    assert catalog.evaluated_models == ("B",)
    assert catalog.trained_models == ("1lin", "6km729lag", "RF", "GBM")
    assert catalog.named == {"A", "1lin"}
    assert read(TOWERS + "benchmarks: []\nbest:\n").empirical_models == ()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FULL.replace("\n", "\r\n"),
        FULL.replace("'", ""),
        FULL.replace("{site}", "{Site}").replace("runs/a/", "runs\\a\\"),
        FULL.replace("stamp: end", "Stamp: END").replace("NEE:", "nee:").replace("[A,", "[a,"),
        FULL.replace(" > ", "\xa0>\xa0").replace("\n", "\n\n"),
        FULL.replace("A: runs/a/{site}.nc", "A: {path: runs/a/{site}.nc}"),
    ],
)
def test_however_it_is_saved(read, text):
    assert read(text) == read(FULL)


def test_names_stay_text(read):
    odd = """<b>x</b> 'y' "z\""""
    catalog = read(f"{TOWERS}  sites: [NO, 001]\nmodels:\n  1.10: a\n  true: b\n  {odd}: c\n")
    assert catalog.sites == ("NO", "001")
    assert list(catalog.models) == ["1.10", "true", odd]


def test_analysis(read):
    text = "analysis: {drivers: [RH, swdown, Wind], limits: {Wind: [0, 1e1]}, thresholds: 80}"
    analysis = read(TOWERS + text).analysis
    assert analysis.limits == {"RH": None, "SWdown": (0, 1350), "Wind": (0, 10)}
    assert analysis.pairs == (("RH", "SWdown"), ("RH", "Wind"))
    assert analysis.thresholds == (80,)
    assert set(read(TOWERS + "analysis: {limits: data}").analysis.limits.values()) == {None}
    assert read(TOWERS + "analysis: {bins: 233}").analysis.bins == 233


def test_models_can_share_settings(read):
    models = read(TOWERS + "models:\n  A: &a {path: a, stamp: end}\n  B: {<<: *a, path: b}").models
    assert (models["B"].paths, models["B"].stamp) == (("b",), "end")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("modles: {}", "line 4: unknown key `modles`. Did you mean `models`?"),
        ("models: {A: {path: a, stmap: end}}", "`models.A`: unknown key `stmap`. Did you mean"),
        ("models: {A: {path: a, stamp: late}}", "`models.A.stamp`: `late` is not known"),
        ("models: {A: {stamp: end}}", "needs a `path`"),
        ("models: {A: {path: a, NEE: {sign: 2}}}", "1 or -1"),
        ("models: {A: a, A: b}", "`A` is given twice"),
        ("models: {A: a, a: b}", "letter case"),
        ("models: {Mean of models: a}", "reserved for the mean"),
        ("models: {A: '{site}_{year}.nc'}", "{year} means nothing"),
        ("models: {A: []}", "needs a path"),
        ("models: {A: ['{member}.nc', b.nc]}", "needs it in all"),
        ("models: {A: '{member}.nc'}\nbest: [A]", "`A` is an ensemble"),
        ("models: {A: {sites: {'*': {path: a}}}}", "cannot have a `path`"),
        ("lake: '{member}'", "{member} means nothing"),
        ("models:\n  A: *.nc", "starts with * in quotes"),
        ("models:\n\tA: a", "tabs"),
        ("models: [a]", "`key: value`"),
        ("benchmarks: [1lin]", "at least two"),
        ("best: RF, GBM", "in brackets"),
        ("models: {CABLE: a}\nbest: [CABEL]", "Did you mean `CABLE`?"),
        ("filters: {LRF80: Tair > 1}", "built-in"),
        ("analysis: {bins: 234}", "`bins: 233`"),
        ("analysis: {bins: 1001, drivers: [Tair]}", "from 1 to 1,000"),
        ("analysis: {thresholds: [0.95]}", "from 1 to 100"),
        ("analysis: {limits: {Tair: [300, 200]}}", "a low and a higher limit"),
        ("analysis: {limits: {RH: [0, 100]}}", "not a driver"),
        ("analysis: {pairs: [[Tair, Tair]]}", "different drivers"),
        ("analysis: {seed: .nan}", "should be a number"),
        ("training: {groups: 1}", "from 2"),
        ("  step: 7min", "divides the day"),
        ("  sites: []", "is empty"),
        pytest.param("#" * 300_000, "too large", id="large"),
        pytest.param("lake: " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_names_its_cause(read, text, words):
    with pytest.raises(UserError, match=re.escape(words)) as error:
        read(TOWERS + text)
    assert "\n" not in str(error.value)


def test_mistakes_in_several_places_come_together(read):
    with pytest.raises(UserError, match=r"(?s)models\.A.*models\.B.*analysis"):
        read(TOWERS + "models: {A: {pth: a}, B: {pth: b}}\nanalysis: {bin: 3}")


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "is empty"), (FULL.encode("utf-16"), "UTF-8"), (TOWERS.replace("{site}", "a"), "sites:")],
)
def test_unusable_files(read, content, words):
    with pytest.raises(UserError, match=words):
        read(content)


def test_a_written_line_reads_back_the_same(read):
    entry = """'a: "b"': {path: "{site} [1]/é.nc", time_zone: "UTC-3:30", shift_hours: -0.5,
      time: {units: "days since 2000-01-01 00:00"}, fill: [-1e30, 9], confirm: [phase], Qh: [a, b],
      sites: {NO: {path: [a, b], stamp: end, NEE: {scale: 1e-06}}}}"""
    ((name, source),) = read(f"{TOWERS}models:\n  {entry}").models.items()
    assert read(f"{TOWERS}models:\n  {entry_line(name, source)}").models == {name: source}
    assert (source.time_zone, source.stamp, source.at("no").stamp) == (-3.5, None, "end")


def test_the_projects_catalog_says_how_to_get_data(read):
    catalog = read((ROOT / "data_catalog.yaml").read_text())
    assert (len(catalog.evaluated_models), len(catalog.exclude)) == (11, 17)
    with pytest.raises(UserError, match="lsm-duck fetch"):
        find_inputs(catalog)


def test_the_docs_cover_every_key():
    page = (ROOT / "docs/catalog.md").read_text()
    keys = (
        *load.TOP_KEYS, *sources.OBSERVATION_KEYS, *sources.MODEL_KEYS, *sources.TOWER_KEYS,
        *settings.ANALYSIS_KEYS, *settings.TRAINING_KEYS,
    )  # fmt: skip
    assert [key for key in keys if f"`{key}`" not in page] == []


def test_the_catalog_and_the_guards_load_no_heavy_library():
    code = (
        "import sys, lsm_duck.catalog.load, lsm_duck.catalog.discovery;"
        "import lsm_duck.ingest.checks.guards;"
        "print({'numpy', 'netCDF4', 'pyarrow', 'polars'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
