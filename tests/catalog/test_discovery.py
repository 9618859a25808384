import pytest

from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.lines import changed, entry_line
from lsm_duck.catalog.load import load_catalog
from lsm_duck.core.errors import UserError

SITES = ("US-Ha1", "US-Ha10", "US-Ha1b")


@pytest.fixture
def find(tmp_path):
    def find(pattern, files, more="", sites=SITES, tower="{site}_*_KIND.nc"):
        towers = [tower.replace("{site}", s).replace("*", "2001_X") for s in sites]
        for name in (*files, *(t.replace("KIND", k) for t in towers for k in ("Met", "Flux"))):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        met, flux = (tower.replace("KIND", kind) for kind in ("Met", "Flux"))
        path = tmp_path / "c.yaml"
        path.write_text(
            f"models:\n  m: '{pattern}'\nobservations:\n  met: {met}\n  flux: {flux}\n  {more}"
        )
        return find_inputs(load_catalog(path))

    return find


def names(inputs):
    return {site: [path.name for path in paths] for site, paths in inputs.runs["m"].items()}


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("r/{site}.nc", "r/@.nc"),
        ("r/{site}*", "r/@_out.nc"),
        ("r/*{site}*.nc", "r/local_@_gl9.@.nc"),
        ("r/local_{site}_*.{site}.nc", "r/local_@_gl9.@.nc"),
        ("r/{site}*/out.nc", "r/@/out.nc"),
        ("r/**/{site}_[0-9]?.nc", "r/a/b/@_1x.nc"),
        ("r [1]/{site} (copy).nc", "r [1]/@ (copy).nc"),
    ],
)
@pytest.mark.parametrize("towers", [SITES, SITES[:1]])
def test_a_site_takes_only_its_own_files(find, tmp_path, pattern, name, towers):
    inputs = find(pattern, [name.replace("@", site) for site in SITES], sites=towers)
    assert tuple(inputs.towers) == towers
    assert inputs.runs["m"] == {site: (tmp_path / name.replace("@", site),) for site in towers}


def test_a_name_within_another_even_if_that_is_excluded(find):
    inputs = find(
        "r/{site}_*.nc",
        ["r/a_2001.nc", "r/a_2002.nc", "r/a_b_2001.nc", "r/._a_2001.nc"],
        "exclude: [a_b]",
        sites=("a", "a_b"),
        tower="{site}_KIND.nc",
    )
    assert names(inputs) == {"a": ["a_2001.nc", "a_2002.nc"]}


def test_sites_in_any_letter_case(find):
    inputs = find("r/{site}.nc", ["r/us-ha1.nc"], "sites: [US-HA1, us-ha10]")
    assert (list(inputs.towers), names(inputs)) == (list(SITES[:2]), {"US-Ha1": ["us-ha1.nc"]})
    assert "No file for 1 of 2 sites: US-Ha10" in inputs.findings[0]["message"]


def test_half_a_tower_is_left_out_with_a_finding(find):
    inputs = find("{site}.nc", ["US-Ha1.nc", "DE-Tha_1_Met.nc"])
    assert tuple(inputs.towers) == SITES
    assert (inputs.findings[0]["site"], inputs.findings[0]["severity"]) == ("DE-Tha", "warning")


@pytest.mark.parametrize(
    ("pattern", "more", "words"),
    [
        ("r/{site}.nc", "sites: [US-Ha11]", "US-Ha11, which has no met or flux file. Did you mean"),
        ("r/{site}.nc", "step: {US-Hx1: 1h}", "US-Hx1, which is no tower"),
        ("r/{site}.nc", "exclude: [US-Ha1, US-Ha10, US-Ha1b]", "No site"),
        ("r/{site}.nc", "sites: [US-Ha10]", "only files for US-Ha1"),
        ("R/{site}.nc", "", "m: R/"),
        ("r/US-Ha1.nc", "", "needs {site}"),
    ],
)
def test_mistakes(find, pattern, more, words):
    with pytest.raises(UserError, match=words):
        find(pattern, ["r/US-Ha1.nc"], more)


def catalog_of(folder, text, files):
    for name in files.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / "c.yaml").write_text(text)
    return load_catalog(folder / "c.yaml")


def test_lists_of_paths_and_a_sites_own_path(tmp_path):
    text = """
observations:
  met: {path: [a/{site}_met.nc, b/{site}.nc], sites: {Home: {path: home.nc}}}
  flux: {path: [a/{site}_flux.nc, b/{site}.nc], sites: {Home: {path: home.nc}}}
models:
  m: {path: [{site}/heat.nc, {site}/co2.nc], sites: {B: {path: again.nc}}}
"""
    files = "a/A_met.nc a/A_flux.nc b/B.nc home.nc A/heat.nc A/co2.nc B/heat.nc again.nc"
    inputs = find_inputs(catalog_of(tmp_path, text, files))
    assert {site: (t.met[0].name, t.flux[0].name) for site, t in inputs.towers.items()} == {
        "A": ("A_met.nc", "A_flux.nc"),
        "B": ("B.nc", "B.nc"),
        "Home": ("home.nc", "home.nc"),
    }
    assert names(inputs) == {"A": ["heat.nc", "co2.nc"], "B": ["again.nc"]}
    with pytest.raises(UserError, match=r"m: {site}/c02\.nc"):
        find_inputs(catalog_of(tmp_path, text.replace("co2", "c02"), files))


TOWERS = "observations: {met: t/{site}.nc, flux: t/{site}.nc}\nmodels:\n"


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("r/{member}/{site}.nc", "r/#/@.nc"),
        ("r/{site}_{member}.nc", "r/@_#.nc"),
        ("r/{Member}_{site}*.nc", "r/#_@_out.nc"),
        ("r/{site}/p{member}*.nc", "r/@/p#_2004.nc"),
        ("r/{member}/{site}.{member}.nc", "r/#/@.#.nc"),
    ],
)
def test_each_member_takes_only_its_own_files(tmp_path, pattern, name):
    paths = {
        f"e-{member}": {s: name.replace("#", member).replace("@", s) for s in ("A", "A_b")}
        for member in ("1", "2", "10")
    }
    files = " ".join(path for own in paths.values() for path in own.values())
    catalog = catalog_of(tmp_path, f"{TOWERS}  e: {pattern}", f"t/A.nc t/A_b.nc {files}")
    assert catalog.evaluated_models == ("e-1", "e-2", "e-10")
    assert find_inputs(catalog).runs == {
        model: {site: (tmp_path / path,) for site, path in own.items()}
        for model, own in paths.items()
    }


def test_a_line_proposed_for_a_member_mends_its_whole_ensemble(tmp_path):
    files = "t/A.nc r/1/A.nc r/2/A.nc"
    member = catalog_of(tmp_path, TOWERS + "  e: r/{member}/{site}.nc", files).models["e-2"]
    line = entry_line("e-2", changed(member, stamp="end"))
    assert line == 'e: {path: "r/{member}/{site}.nc", stamp: end}'
    models = catalog_of(tmp_path, f"{TOWERS}  {line}", files).models
    assert {name: source.stamp for name, source in models.items()} == {"e-1": "end", "e-2": "end"}


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ("  e: r/{member}/{site}.nc\n  E-1: t/{site}.nc", "two models the name `E-1`"),
        ("  e: s/{member}/{site}.nc", "No file matches"),
    ],
)
def test_mistakes_in_an_ensemble(tmp_path, models, words):
    with pytest.raises(UserError, match=words):
        find_inputs(catalog_of(tmp_path, TOWERS + models, "t/A.nc r/1/A.nc"))
