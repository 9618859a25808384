"""One site's `Summary` for every model, flux and selection that is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.exchange import gather
from lsm_duck.analysis.flags import flag_bit
from lsm_duck.analysis.selections import LIKE_FOR_LIKE, UNFILTERED, Selection
from lsm_duck.catalog.spec import MEAN_MODEL
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.lake.database import select
from lsm_duck.lake.files import atomic
from lsm_duck.lake.parquet import read_table, write_bulk
from lsm_duck.lake.series import read_series
from lsm_duck.lake.templates import render
from lsm_duck.metrics.resampling import week_weights
from lsm_duck.metrics.summariser import Summariser
from lsm_duck.metrics.summary import summary_frame

KEYS = {
    # 0 is the record itself; the others resample it, and `weeks` of it hold scored timesteps.
    "draw": pl.Int32,
    "weeks": pl.Int32,
    "site": pl.String,
    "flux": pl.String,
    "model": pl.String,
    "filter": pl.String,
    "control": pl.String,
    # Null in the model's own rows; otherwise the benchmark scored on the model's timesteps.
    "benchmark": pl.String,
    # The model has every observed timestep, so the benchmarks' own rows serve as its scale.
    "complete": pl.Boolean,
}


@dataclass
class SiteInputs:
    site: str
    index: int
    timesteps: Path
    simulations: dict[str, Path]
    roles: dict[str, list[str]]
    slots: list[str]
    kept: dict[str, Path]
    dropped: dict[str, list[Path]]
    requests: dict[str, list[Selection]]


class SiteData:
    """A site's series and filters, read on demand."""

    def __init__(self, inputs: SiteInputs) -> None:
        self.inputs = inputs
        self._observed = read_series(inputs.timesteps, DEFAULT_FLUXES)
        self._length = len(self._observed[DEFAULT_FLUXES[0]])
        self._kept: dict[str, NDArray] = {}
        self._series: dict[str, dict[str, NDArray]] = {}
        # By pooling and filter, the eight bytes of the flags: one byte is far quicker to test.
        self._dropped: dict[tuple[str, str], NDArray] = {}
        for cells, files in inputs.dropped.items():
            found = gather(files, inputs.index)
            for name in set(found.column_names) - {"step"}:
                flags = np.zeros(self._length, "<i8")
                flags[found["step"].to_numpy()] = found[name].to_numpy()
                self._dropped[cells, name] = flags.view(np.uint8).reshape(-1, 8).T.copy()

    def observed(self, flux: str) -> NDArray:
        return self._observed[flux]

    def simulated(self, model: str, flux: str) -> NDArray:
        if model == MEAN_MODEL:
            return self._mean_model(flux)
        if model not in self.inputs.simulations:
            return np.full(self._length, np.nan, np.float32)
        if model not in self._series:
            self._series[model] = read_series(self.inputs.simulations[model], DEFAULT_FLUXES)
        return self._series[model][flux]

    def _mean_model(self, flux: str) -> NDArray:
        total, count = np.zeros((2, self._length))
        for model in self.inputs.roles["evaluated"]:
            values = self.simulated(model, flux)
            present = ~np.isnan(values)
            np.add(total, values, out=total, where=present)
            count += present
        with np.errstate(invalid="ignore"):
            return (total / count).astype(np.float32)

    def scored(self, selection: Selection, model: str, flux: str) -> NDArray:
        paired = ~np.isnan(self.observed(flux)) & ~np.isnan(self.simulated(model, flux))
        return paired if selection == UNFILTERED else paired & self.keeps(selection, model, flux)

    def keeps(self, selection: Selection, model: str, flux: str) -> NDArray:
        if selection.threshold:
            byte, bit = divmod(flag_bit(self.inputs.slots.index(model), flux), 8)
            flags = self._dropped[selection.cells, selection.filter][byte]
            return (flags & (1 << bit)) == 0
        if selection.filter not in self._kept:
            flags = read_series(self.inputs.kept[selection.filter], ["kept"])
            self._kept[selection.filter] = flags["kept"]
        return self._kept[selection.filter]


def score_site(inputs: dict[str, Any], out: Path) -> None:
    data = SiteData(SiteInputs(**inputs))
    rows = [(0, 0, *row) for flux in DEFAULT_FLUXES for row in _score_flux(data, flux)]
    _write_rows(out, rows)


def score_week_draws(
    inputs: dict[str, Any], fluxes: dict[str, set[str]], draws: range, seed: int, out: Path
) -> None:
    data = SiteData(SiteInputs(**inputs))
    site, benchmarks = data.inputs.site, data.inputs.roles["benchmarks"]
    times = read_table(data.inputs.timesteps, ["time"])
    weeks = select(render("analysis/weeks"), timesteps=times)["week"].to_numpy()
    weeks, weights = week_weights(weeks, seed, site, draws)
    rows = []
    for flux in sorted(set[str]().union(*fluxes.values())):
        summariser = Summariser(data.observed(flux))
        for model in (model for model in fluxes if flux in fluxes[model]):
            for selection in data.inputs.requests[model]:
                keep = data.scored(selection, model, flux)
                filled = np.count_nonzero(np.bincount(weeks[keep]))
                key = filled, site, flux, model, selection.filter, selection.control
                for benchmark in (None, *(benchmarks if selection == UNFILTERED else ())):
                    name = benchmark or model
                    found = summariser.summarise_resamples(
                        data.simulated(name, flux), keep, weeks, weights, name
                    )
                    rows += [
                        (draw, *key, benchmark, False, *summary.for_seven())
                        for draw, summary in zip(draws, found, strict=True)
                    ]
    _write_rows(out, rows)


def _score_flux(data: SiteData, flux: str) -> Iterator[tuple[Any, ...]]:
    inputs, observed = data.inputs, data.observed(flux)
    summariser = Summariser(observed)
    for model, selections in inputs.requests.items():
        paired = data.scored(UNFILTERED, model, flux)
        if not paired.any():
            continue
        complete = np.array_equal(paired, ~np.isnan(observed))
        # The model itself, and then the benchmarks on its timesteps where their own do not serve.
        own = [each for each in selections if each.control != LIKE_FOR_LIKE]
        rescored = [s for s in selections if s not in own or (s == UNFILTERED and not complete)]
        keeps = {
            each: paired if each == UNFILTERED else paired & data.keeps(each, model, flux)
            for each in selections
        }
        for benchmark in (None, *inputs.roles["benchmarks"]):
            if wanted := rescored if benchmark else own:
                series = data.simulated(benchmark or model, flux)
                found = summariser.summarise(series, [keeps[each] for each in wanted], benchmark)
                for each, summary in zip(wanted, found, strict=True):
                    key = inputs.site, flux, model, each.filter, each.control, benchmark, complete
                    all_ten = each == UNFILTERED and not benchmark
                    yield *key, *(summary if all_ten else summary.for_seven())


def _write_rows(out: Path, rows: Sequence[tuple[Any, ...]]) -> None:
    with atomic(out) as partial:
        partial.write_bytes(summary_frame(KEYS, rows).write_ipc(None).getvalue())


def gather_statistics(
    files: Sequence[Path], outputs: Sequence[tuple[str, Selection | None, Path]]
) -> None:
    """Each output is a model, one of its selections or None for all, and their file."""
    rows = pl.concat(pl.read_ipc(file.read_bytes()) for file in files)
    rows = rows.sort("draw", "flux", "site", maintain_order=True)
    by_model = rows.partition_by("model", as_dict=True)
    for model, selection, path in outputs:
        own = by_model.get((model,), rows.clear())
        if selection:
            own = own.filter(col("filter") == selection.filter, col("control") == selection.control)
        write_bulk(path, own.to_arrow())
