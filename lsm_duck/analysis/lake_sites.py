"""The sites of a lake or bundle that is already built, as the analysis takes them."""

from collections.abc import Iterable, Iterator, Sequence

from lsm_duck.analysis.study import ModelFlux, Site
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake


def lake_sites(lake: Lake, names: Iterable[str], models: Iterable[str]) -> Iterator[Site]:
    names, models = sorted(names), list(models)
    towers, timesteps = (lake.site_files(table, names) for table in ("observations", "timesteps"))
    runs = {model: lake.site_files("simulations", names, model) for model in models}
    states = {m: lake.site_files("states", names, m) for m in models if "states" in lake.datasets}
    for number, name in enumerate(names):
        yield Site(
            name=name,
            rows=read_table(timesteps[name], []).num_rows,
            place=lake.places[name],
            observations=towers[name],
            states={model: files[name] for model, files in states.items() if name in files},
            number=number,
            timesteps=timesteps[name],
            simulations={model: files[name] for model, files in runs.items() if name in files},
        )


def scored_at(site: Site, fluxes: Sequence[str]) -> set[ModelFlux]:
    """The fluxes in which both the tower and a model have values."""
    observed = read_table(site.timesteps, fluxes)
    return {
        ModelFlux(model, flux)
        for model, file in site.simulations.items()
        for simulated in [read_table(file, fluxes)]
        for flux in fluxes
        if max(observed[flux].null_count, simulated[flux].null_count) < site.rows
    }
