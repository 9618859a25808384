"""A model's states, from files with layers and tiles, and from tables."""

import netCDF4
import numpy as np
import polars as pl
import pytest
import yaml

from lsm_duck import UserError
from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.ingest.states import read_states
from tests.support.dialects import (
    SECONDS,
    SITE,
    START,
    STEPS,
    ingest_catalog,
    synthetic,
    write,
    write_catalog,
    write_tower,
)

MET, _, FLUXES = synthetic()
RUN = FLUXES | {"SWdown": MET["SWdown"]}
# By step, layer and tile.
WATER = np.random.default_rng(0).random((STEPS, 4, 2)).astype("f4")
AREAS = {"patchfrac": (("patch",), [0.25, 0.75])}


def read_at(site, path):
    outcome, catalog = ingest_catalog(path), load_catalog(path)
    files, source = find_inputs(catalog).runs["m"][site], catalog.models["m"]
    timing, axis = outcome.runs[site].timing, outcome.towers[site].axis
    return read_states("m", site, files, source, timing, axis)[0]


@pytest.fixture
def states(tmp_path):
    write_tower(tmp_path)

    def read(settings, others=""):
        entry = f'm: {{path: "runs/{{site}}*", states: {{{settings}}}, {others}}}'
        return read_at(SITE, write_catalog(tmp_path, entry))

    return read


def put(folder, axes, values, beside=None, **options):
    extra = {"water": (axes, values), **(beside or {})}
    write(folder / f"runs/{SITE}.nc", RUN, extra=extra, **options)


@pytest.mark.parametrize(
    "axes", [("time", "soil", "y", "x"), ("time", "y", "levels", "x"), ("k", "time", "y", "x")]
)
def test_a_layer_is_found_wherever_its_dimension_lies(tmp_path, states, axes):
    [layers] = {*axes} - {"time", "y", "x"}
    order = [("time", layers, "y", "x").index(axis) for axis in axes]
    put(tmp_path, axes, WATER[:, :, :1, None].transpose(order))
    found = states("top: {variable: water, layer: 1}, deep: {variable: WATER, layer: 4, scale: 2}")
    np.testing.assert_array_equal(found["top"], WATER[:, 0, 0])
    np.testing.assert_array_equal(found["deep"], 2 * WATER[:, 3, 0])


def test_tiles_are_weighted_by_area(tmp_path, states):
    put(tmp_path, ("time", "soil", "patch"), WATER, AREAS)
    found = states("a: {variable: water, layer: 2}, b: {variable: water, layer: 2, tiles: mean}")
    np.testing.assert_allclose(found["a"], WATER[:, 1] @ [0.25, 0.75], rtol=1e-6)
    np.testing.assert_allclose(found["b"], WATER[:, 1].mean(1), rtol=1e-6)


@pytest.mark.parametrize(
    ("axes", "settings", "others", "cause"),
    [
        (("soil", "patch"), "water", "", "choose a layer"),
        (("soil", "patch"), "{variable: water, tiles: mean}", "", "choose a layer"),
        (("k", "patch"), "water", "tiles: mean", "choose a layer.*If they are tiles"),
        (("soil", "patch"), "{variable: water, layer: 5}", "", "no layer 5"),
        (("soil", "patch"), "{variable: water, layer: 0}", "", "from 1 to"),
        (("j", "k"), "{variable: water, layer: 1}", "", "not clear which are its layers"),
        (("soil", "veget"), "{variable: water, layer: 1}", "", "seldom the sum"),
        (("soil", "land"), "{variable: water, layer: 1}", "", "a grid of several points"),
        (("soil", "patch"), "{layer: 1}", "", "needs a `variable`"),
    ],
)
def test_layers_are_never_mixed(tmp_path, states, axes, settings, others, cause):
    put(tmp_path, ("time", *axes), WATER)
    with pytest.raises(UserError, match=cause):
        states(f"wet: {settings}", others)


def test_a_state_moves_with_the_fluxes_clock(tmp_path, states):
    """End stamps in UTC, which only the run's SWdown shows. The state is in a file of its own."""
    time, water = SECONDS + 1800 - 10 * 3600, WATER[:, 0, 0].copy()
    write(tmp_path / f"runs/{SITE}_fluxes.nc", RUN, time=time)
    water[7] = -9999
    write(tmp_path / f"runs/{SITE}_soil.nc", {"water": water[3:]}, time=time[3:])
    water[[0, 1, 2, 7]] = np.nan
    np.testing.assert_array_equal(states("wet: water")["wet"], water)

    write(tmp_path / f"runs/{SITE}_soil.nc", {"water": water[::2]}, time=time[::2])
    with pytest.raises(UserError, match="clock and the steps of 30"):
        states("wet: water")


def test_a_state_follows_a_run_that_skips_the_leap_day(tmp_path, states):
    leap_day = np.arange(9 * 48, 10 * 48)
    columns = {
        name: np.delete(v, leap_day) for name, v in (RUN | {"water": WATER[:, 0, 0]}).items()
    }
    write(tmp_path / f"runs/{SITE}.nc", columns, time=SECONDS[:-48])
    expected = WATER[:, 0, 0].copy()
    expected[leap_day] = np.nan
    np.testing.assert_array_equal(states("wet: water")["wet"], expected)


def test_a_column_of_a_table(tmp_path, states):
    time = START.astype("datetime64[ms]") + (1000 * SECONDS).astype(int)
    (tmp_path / "runs").mkdir()
    rows = pl.DataFrame({"time": time, **RUN, "soil water (m3/m3)": WATER[:, 0, 0]})
    rows.write_csv(tmp_path / f"runs/{SITE}.csv")
    np.testing.assert_array_equal(states("wet: soil water")["wet"], WATER[:, 0, 0])
    with pytest.raises(UserError, match="a table has no layers"):
        states("wet: {variable: soil water, layer: 1}")


@pytest.mark.parametrize(
    ("pattern", "name", "step_zero"),
    [("cable/main/DK-Fou_*.nc", "SoilMoist", 0), ("noahmp/DK-Fou/*.LDASOUT_DOMAIN1", "SOIL_M", 1)],
)
def test_real_runs(shared, tmp_path, pattern, name, step_zero):
    [file] = (shared / "data").glob(pattern)
    towers = {side: f"{shared}/data/plumber2/{side}/{{site}}_*.nc" for side in ("Met", "Flux")}
    model = {"path": str(file), "site": "DK-Fou", "states": {"w": {"variable": name, "layer": 2}}}
    catalog = {"observations": towers | {"sites": ["DK-Fou"]}, "models": {"m": model}}
    (path := tmp_path / "data_catalog.yaml").write_text(yaml.safe_dump(catalog))
    with netCDF4.Dataset(file) as dataset:
        expected = np.squeeze(dataset[name][step_zero:])[:, 1]
    np.testing.assert_array_equal(read_at("DK-Fou", path)["w"], expected)
