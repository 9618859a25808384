import pytest

from lsm_duck.catalog.discovery import find_inputs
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
