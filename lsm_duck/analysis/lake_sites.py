"""The sites of a lake or bundle that is already built, as the analysis takes them."""

from collections.abc import Iterable, Iterator

from lsm_duck.analysis.study import ModelFlux, Site
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake


def lake_sites(lake: Lake, names: Iterable[str], models: Iterable[str]) -> Iterator[Site]:
    names, models = sorted(names), list(models)
    towers, timesteps = (lake.site_files(table, names) for table in ("observations", "timesteps"))
    runs = {model: lake.site_files("simulations", names, model) for model in models}
    states = {m: lake.site_files("states", names, m) for m in models if "states" in lake.datasets}
    for number, name in enumerate(names):
        simulations = {model: files[name] for model, files in runs.items() if name in files}
        observed = read_table(timesteps[name], lake.fluxes)
        scored = frozenset(
            ModelFlux(model, flux)
            for model, file in simulations.items()
            for simulated in [read_table(file, lake.fluxes)]
            for flux in lake.fluxes
            if max(observed[flux].null_count, simulated[flux].null_count) < len(observed)
        )
        yield Site(
            name=name,
            rows=len(observed),
            place=lake.places[name],
            observations=towers[name],
            states={model: files[name] for model, files in states.items() if name in files},
            number=number,
            timesteps=timesteps[name],
            simulations=simulations,
            scored=scored,
        )
