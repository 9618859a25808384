"""The demo's towers, models and catalog."""

from pathlib import Path

import numpy as np

from lsm_duck.core.errors import UserError
from lsm_duck.synthetic.files import write_netcdf
from lsm_duck.synthetic.land import Land, run, simulate
from lsm_duck.synthetic.weather import Columns, ToySite, make_weather

SEED, DAYS = 0, 365
PLACES = (
    ToySite("SY-Boreal", 58.0, 24.0, "ENF", 17.0, 5.0, 0.65, 2.8),
    ToySite("SY-Beech", 48.0, 8.0, "DBF", 26.0, 10.0, 0.7, 4.6),
    ToySite("SY-Prairie", 39.0, -98.0, "GRA", 0.6, 14.0, 0.4, 2.2),
    ToySite("SY-Oak", 38.0, -5.0, "WSA", 8.0, 17.0, 0.3, 1.8),
    ToySite("SY-Shrub", -29.0, 135.0, "OSH", 1.5, 22.0, 0.2, 1.2),
    ToySite("SY-Savanna", -15.0, 25.0, "SAV", 9.0, 25.0, 0.4, 2.4),
    ToySite("SY-Crop", 30.0, 76.0, "CRO", 1.2, 22.0, 0.45, 3.2),
    ToySite("SY-Jungle", -4.0, -58.0, "EBF", 32.0, 26.0, 0.85, 5.2),
)
MODELS = {
    "sound": (Land(), "no fault, but one set of parameters for all sites"),
    "thirsty": (Land(dry_air_leak=8), "above 25 hPa of VPD it evaporates water that it lacks"),
    "stirred": (Land(calm_night_decoupling=0), "it keeps mixing the air on calm nights"),
    "shallow": (Land(bucket_mm=10, wilted=0.1), "its shallow roots wilt after a few dry days"),
    "deepened": (Land(bucket_mm=180), "shallow, mended with deeper roots"),
}
HEADING = "# The lsm-duck demo. The towers and the models are synthetic.\n"
MODEL_LINES = "".join(
    f"  {name}: # {fault}\n    path: runs/{name}/{{site}}.nc\n    states: {{soil_water: SoilWet}}\n"
    for name, (_, fault) in MODELS.items()
)
CATALOG = f"""{HEADING}observations:
  met: towers/{{site}}_Met.nc
  flux: towers/{{site}}_Flux.nc

models:
{MODEL_LINES}
# `benchmarks` and `best` are left at their defaults, which the build trains on the towers.

filters:
  hot_dry: Tair > 298 and VPD > 15
"""
# Noise of a tower: a floor in the flux's unit, and a share of the flux.
NOISE = {"Qle": (6.0, 0.14), "Qh": (7.0, 0.1), "NEE": (0.9, 0.14)}


def write_demo(folder: Path) -> Path:
    """Returns the catalog. An earlier demo in `folder` is left as the user has it."""
    catalog = folder / "data_catalog.yaml"
    if catalog.is_file() and catalog.read_bytes().startswith(HEADING.rstrip().encode()):
        return catalog
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is in use. Give the demo a new or empty folder.")
    for index, place in enumerate(PLACES):
        generator = np.random.default_rng([SEED, index])
        weather = make_weather(place, DAYS, generator)
        facts: dict[str, float | str] = {
            "latitude": place.latitude,
            "longitude": place.longitude,
            "canopy_height": place.canopy_height,
            "IGBP_veg_short": place.igbp,
        }
        write_netcdf(folder / f"towers/{place.name}_Met.nc", weather, facts)
        write_netcdf(folder / f"towers/{place.name}_Flux.nc", _observe(weather, generator), facts)
        for name, (land, _) in MODELS.items():
            fluxes, wetness = run(land, weather)
            write_netcdf(folder / f"runs/{name}/{place.name}.nc", fluxes | {"SoilWet": wetness})
    catalog.write_text(CATALOG, encoding="utf-8")
    return catalog


def _observe(weather: Columns, generator: np.random.Generator) -> Columns:
    """The toy land with this site's own parameters, seen through a tower's noise."""
    leaf, bucket, light = np.exp(0.12 * generator.normal(size=3))
    usual = Land()
    truth = usual._replace(
        leaf_conductance=usual.leaf_conductance * leaf,
        bucket_mm=usual.bucket_mm * bucket,
        light_use=usual.light_use * light,
    )
    return {
        flux: values
        + (NOISE[flux][0] + NOISE[flux][1] * np.abs(values)) * generator.normal(size=len(values))
        for flux, values in simulate(truth, weather).items()
    }
