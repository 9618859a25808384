"""`score`: one run that is held in memory, against a lake's tower and benchmarks."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray
from polars import col

from lsm_duck.analysis.queries import LOSSES, chain, render_steps
from lsm_duck.analysis.study import ModelFlux, Settings
from lsm_duck.catalog.sources import read_overrides
from lsm_duck.core.errors import UserError
from lsm_duck.core.findings import gather
from lsm_duck.core.names import known_names
from lsm_duck.ingest.checks.guards import judge_model
from lsm_duck.ingest.formats.memory import NAME, open_in_memory
from lsm_duck.ingest.records import Tower
from lsm_duck.ingest.run import read_run
from lsm_duck.lake.database import select
from lsm_duck.lake.layout import MANIFEST
from lsm_duck.lake.parquet import read_table
from lsm_duck.lake.reader import Lake, find_lake
from lsm_duck.lake.series import read_series, to_arrow
from lsm_duck.metrics.definitions import metric_values
from lsm_duck.metrics.inmv import comparable, inmv_terms
from lsm_duck.metrics.summariser import Summariser
from lsm_duck.metrics.summary import summary_frame

MODEL = "run"
_AS_KEYWORDS = "In `score`, a model's settings are keyword arguments."


def score(
    run: Any,
    site: str | None = None,
    lake: str | Path | None = None,
    catalog: str | Path = "data_catalog.yaml",
    *,
    check: bool = True,
    **reading: Any,
) -> pl.DataFrame:
    """A run's metrics at one of a lake's towers, as a frame of flux, metric and value.

    `run` is an xarray Dataset, a pandas or polars DataFrame, or a dict of arrays, with its times.
    It is read, checked and scored as a build would, but nothing is written. Beside the metrics, a
    flux has `coverage_pct` and, if the lake has the models for them, `inmv` and `loss_ratio`.

    `site` may be left out if the lake has only one. Other keywords are those of a model in the
    catalog, such as `stamp="end"` or `NEE={"units": "g C m-2 s-1"}`. With `check=False` every
    value is scored as it is, without the guards: use that in a loop, once one call has passed them.
    """
    folder = find_lake(lake, catalog)
    manifest = folder / MANIFEST
    stat = manifest.stat() if manifest.exists() else None
    held = _held_site(folder, site and str(site), stat and (stat.st_ino, stat.st_mtime_ns))
    tower, source = held.tower, read_overrides(json.dumps(reading, default=str), held.tower.site)

    def opener(_: Path, subject: Any) -> Any:
        return nullcontext(open_in_memory(run, subject))

    try:
        found = read_run(MODEL, tower, (NAME,), source, held.fluxes, opener, check)
    except UserError as error:
        if f"`models.{MODEL}`" not in str(error):
            raise
        raise UserError(f"{error}\n{_AS_KEYWORDS}") from error
    if check or not found.fluxes:
        verdict = judge_model(MODEL, source, {tower.site: found.evidence}, held.fluxes)
        if errors := [each["message"] for each in verdict if each["severity"] == "error"]:
            raise UserError(f"{errors[0]}\n{_AS_KEYWORDS}")
        for each in gather(found.findings + verdict):
            if each["severity"] == "warning":
                warnings.warn(each["message"], stacklevel=2)
    return held.score(found.fluxes)


class _HeldSite:
    """All that scoring needs of one site. It holds no file open, so a build may go on."""

    def __init__(self, lake: Lake, site: str | None) -> None:
        lake.require("sites", "observations")
        if not {"timesteps", "simulations"} <= lake.datasets.keys():
            lake.require("errors")
        with lake.connect(["sites"]) as connection:
            infos = {row["site"]: row for row in connection.sql("from sites").pl().to_dicts()}
        if site is None and len(infos) > 1:
            raise UserError(f"The lake has {len(infos)} sites. Name one with `site`.")
        (name,) = known_names("site", list(infos) if site is None else site, list(infos))

        def file(dataset: str, model: str | None = None) -> Path | None:
            return lake.site_files(dataset, [name], model).get(name)

        self.fluxes, self.settings = lake.fluxes, Settings.of_lake(lake.provenance, lake.roles)
        tower_file, timesteps_file = file("observations"), file("timesteps")
        if not (tower_file and timesteps_file):
            raise UserError(f"{lake.folder} has no time series for {name}.")
        values = read_series(tower_file, ("time", "SWdown", *self.fluxes))
        self.tower = Tower(name, values.pop("time"), values, {}, infos[name])
        self.timesteps = read_table(timesteps_file)
        self.observed = {flux: self.timesteps[flux].to_numpy() for flux in self.fluxes}
        self.benchmarks = {
            model: read_series(own, self.fluxes)
            for model in lake.roles["benchmarks"]
            if (own := file("simulations", model))
        }
        self._scale: tuple[bytes, pl.DataFrame] | None = None
        self._summarisers = {flux: Summariser(self.observed[flux]) for flux in self.fluxes}
        self._queries: dict[tuple[str, ...], str] = {}

    def score(self, fluxes: Mapping[str, NDArray]) -> pl.DataFrame:
        paired = {flux: ~np.isnan(self.observed[flux] + v) for flux, v in fluxes.items()}
        rows = [(flux, *self._summarisers[flux].summarise(v)[0]) for flux, v in fluxes.items()]
        own = metric_values(summary_frame({"flux": pl.String}, rows), ["flux"])
        scored = [flux for flux in fluxes if paired[flux].any()]
        others = [
            (
                flux,
                "coverage_pct",
                100 * paired[flux].sum() / np.isfinite(self.observed[flux]).sum(),
            )
            for flux in scored
        ]
        if self.settings.roles["benchmarks"]:
            others += self._inmv(own, paired, scored)
        if self.settings.roles["best"] and scored:
            others += self._loss_ratios({flux: fluxes[flux] for flux in scored})
        table = own.select("flux", "metric", "value")
        table = pl.concat([table, pl.DataFrame(others, table.schema, orient="row")])
        return table.sort(col("flux").cast(pl.Enum(self.fluxes)), maintain_order=True)

    def _inmv(
        self, own: pl.DataFrame, paired: Mapping[str, NDArray], fluxes: list[str]
    ) -> Iterator[tuple[str, str, float | None]]:
        """The benchmarks are scored on the run's timesteps, which a loop seldom changes."""
        key = b"".join(flux.encode() + np.packbits(rows).tobytes() for flux, rows in paired.items())
        if not self._scale or self._scale[0] != key:
            rows = [
                (flux, *self._summarisers[flux].summarise(series[flux], [kept])[0])
                for flux, kept in paired.items()
                for series in self.benchmarks.values()
            ]
            values = metric_values(summary_frame({"flux": pl.String}, rows), ["flux"])
            self._scale = key, comparable(values, own, ["flux"])
        count, analysis = len(self.settings.roles["benchmarks"]), self.settings.analysis
        terms = inmv_terms(own, self._scale[1], ["flux"], count, analysis.as_published)
        means = dict(terms.group_by("flux").agg(col("term").mean()).rows())
        return ((flux, "inmv", means.get(flux)) for flux in fluxes)

    def _loss_ratios(
        self, fluxes: Mapping[str, NDArray]
    ) -> Iterator[tuple[str, str, float | None]]:
        subjects = [ModelFlux(MODEL, flux) for flux in fluxes]
        if tuple(fluxes) not in self._queries:
            steps = render_steps((*LOSSES, "site_loss_ratios"), self.settings, subjects)
            self._queries[*fluxes,] = chain(steps)
        columns = dict(zip(self.timesteps.column_names, self.timesteps.columns, strict=True))
        columns |= {each.column("simulated"): to_arrow(fluxes[each.flux]) for each in subjects}
        columns["site"] = pa.nulls(len(self.timesteps), pa.int32())
        ratios = select(self._queries[*fluxes,], timesteps=pa.table(columns)).to_pylist()[0]
        return ((each.flux, "loss_ratio", ratios[each.column("loss_ratio")]) for each in subjects)


@lru_cache(maxsize=32)
def _held_site(folder: Path, site: str | None, version: object) -> _HeldSite:
    """A build replaces the lake's manifest, and so changes `version`."""
    return _HeldSite(Lake(folder), site)
