"""Time lsm-duck beside the NumPy baseline, and print a Markdown table.

    python -m benchmarks.speed [--sites 153] [--seed 0] [--folder DIR] [--only builds ...]
    python -m benchmarks.speed --catalog FILE     # tidy files of your own; none is changed

The full workload needs 25 GB of disk. Run nothing else meanwhile.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.agreement import disagreements
from benchmarks.measure import measure
from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.query.files import EXAMPLES

HERE = Path(__file__).parent
LSM_DUCK = Path(sys.executable).with_name("lsm-duck")
MAIN_JOB = ("scores", "fingerprints")


class Benchmark:
    def __init__(self, catalog: Path, folder: Path, is_ours: bool) -> None:
        self.catalog, self.folder, self.is_ours = catalog, folder, is_ours
        self.lake = folder / "lake"
        loaded = load_catalog(catalog)
        self.inputs, self.models = find_inputs(loaded), loaded.evaluated_models
        self.where = ["--catalog", catalog, "--lake", self.lake]

    def cold(self, title: str, *command: object) -> None:
        """With no lake, and with the inputs just read, so that no run waits for the disk."""
        shutil.rmtree(self.lake, ignore_errors=True)
        towers = [tower.met + tower.flux for tower in self.inputs.towers.values()]
        runs = [files for by_site in self.inputs.runs.values() for files in by_site.values()]
        for files in towers + runs:
            for file in files:
                file.read_bytes()
        once(title, *command)

    def build(self, *arguments: str) -> list[object]:
        return [LSM_DUCK, "build", *arguments, *self.where]

    def builds(self) -> None:
        expected = self.folder / "baseline"
        self.cold("The baseline", sys.executable, HERE / "baseline.py", self.catalog, expected)
        self.cold("The floor: `build simulations`", *self.build("simulations"))
        self.cold("Cold `build scores fingerprints`", *self.build(*MAIN_JOB))
        repeated("Nothing changed", *self.build(*MAIN_JOB))
        if self.is_ours:
            for files in self.inputs.runs[self.models[0]].values():
                files[0].write_bytes(files[0].read_bytes())
            once("One model's files changed", *self.build(*MAIN_JOB))
        if wrong := disagreements(self.lake, expected):
            sys.exit(f"Rows that differ from the baseline's: {wrong}")

    def everything(self) -> None:
        self.cold("Cold, with `controls` too", *self.build(*MAIN_JOB, "controls"))
        self.cold("Cold `build --memory 2GB`, every table", *self.build("--memory", "2GB"))

    def training(self) -> None:
        """Without models or roles, a catalog trains the five defaults."""
        sources = load_catalog(self.catalog).observations
        root = self.catalog.resolve().parent
        paths = {
            key: [str(root / path) for path in getattr(sources, key).paths]
            for key in ("met", "flux")
        }
        catalog = self.folder / "towers_alone.yaml"
        catalog.write_text(
            json.dumps({"observations": paths | {"sites": list(self.inputs.towers)}})
        )
        command = LSM_DUCK, "build", "simulations", "--catalog", catalog, "--lake", self.lake
        self.cold("Reading the towers and training the default models", *command)

    def api(self) -> None:
        call = f"lsm_duck.build({str(self.catalog)!r}, {str(self.lake)!r}, {MAIN_JOB})"
        self.cold("Cold, through the API", sys.executable, "-c", f"import lsm_duck; {call}")
        call = f"lsm_duck.connect({str(self.lake)!r}).sql('from scores').fetchall()"
        repeated("`connect` and a query", sys.executable, "-c", f"import lsm_duck; {call}")

    def queries(self) -> None:
        measure(self.build())
        sql, site = [LSM_DUCK, "sql", "--lake", self.lake], next(iter(self.inputs.towers))
        repeated("Python importing duckdb", sys.executable, "-c", "import duckdb")
        repeated("`--help`", LSM_DUCK, "--help")
        for table, column in {"scores": "inmv", "metrics": "value", "fingerprints": "n"}.items():
            query = f"select flux, avg({column}) from {table} group by flux"
            repeated(f"`sql` on `{table}`", *sql, query)
        errors = "select flux, avg(error), avg(is_loss::int) from errors where {} group by flux"
        one_model = f"model = '{self.models[0]}'"
        repeated("`sql` on one site's `errors`", *sql, errors.format(f"site = '{site}'"))
        repeated("`sql` on one model's `errors`", *sql, errors.format(one_model), times=3)
        for example in sorted(EXAMPLES.glob("*.sql")):
            repeated(f"Example `{example.stem}`", *sql, "-f", example, times=3)

    def commands(self) -> None:
        measure(self.build())
        lake = ["--lake", self.lake]
        with tempfile.TemporaryDirectory(dir=self.folder) as out:
            once("`explain`", LSM_DUCK, "explain", self.models[0], *lake)
            once("`compare`", LSM_DUCK, "compare", *self.models[:2], *lake)
            once("`report`", LSM_DUCK, "report", "--output", f"{out}/report.html", *lake)
            once("`plot`", LSM_DUCK, "plot", "--output", f"{out}/figures", *lake)
            once("`export`", LSM_DUCK, "export", f"{out}/bundle", *lake)
            once("`verify`", LSM_DUCK, "verify", f"{out}/bundle")
            once("`check`", LSM_DUCK, "check", "--catalog", self.catalog)
            once("`demo`", LSM_DUCK, "demo", f"{out}/demo")


def once(title: str, *command: object) -> None:
    seconds, peak = measure(command)
    print(f"| {title} | {seconds:.1f} s | {peak / 1e9:.2f} GB |", flush=True)


def repeated(title: str, *command: object, times: int = 11) -> None:
    """The median, and without the sampling of memory, which would slow a short command."""
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        seconds.append(time.perf_counter() - began)
    print(f"| {title} | {statistics.median(seconds):.3f} s | |", flush=True)


def main() -> None:
    parts = ["builds", "training", "api", "everything", "queries", "commands"]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--sites", default="153")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--catalog", type=Path)
    parser.add_argument("--folder", type=Path, help="keep the workload here between runs")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)) / f"{options.sites}-sites-seed-{options.seed}"
        folder.mkdir(parents=True, exist_ok=True)
        catalog = options.catalog or folder / "data_catalog.yaml"
        if not options.catalog and not catalog.exists():
            measure([sys.executable, HERE / "workload.py", folder, options.sites, options.seed])
        benchmark = Benchmark(catalog, folder, is_ours=not options.catalog)
        print("| Work | Time | Memory |\n|---|---|---|")
        for part in options.only:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
