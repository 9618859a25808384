"""Time lsm-duck beside the NumPy baseline, and print Markdown tables.

    python -m benchmarks.speed [--sites 153] [--seed 0] [--folder DIR] [--only PART ...]
                               [--catalog FILE ...] [--beside CHECKOUT]

cold      the baseline and `build scores fingerprints`, which must agree
first     the plain `build` of two models, which trains the benchmarks
commands  every table, and then every command and Python function
shapes    four sites against five, 200 years against 20, six fluxes against three

The full workload needs 25 GB of disk. Run nothing else meanwhile.
"""

import argparse
import compileall
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from subprocess import SubprocessError

import netCDF4
import yaml

from benchmarks.agreement import disagreements
from benchmarks.measure import Cost, measure
from benchmarks.workload import FLUXES, lengths, write_workload
from lsm_duck.catalog.discovery import find_inputs
from lsm_duck.catalog.load import load_catalog
from lsm_duck.query.files import EXAMPLES

HERE = Path(__file__).resolve().parent
CLI = ("-m", "lsm_duck")
MAIN_JOB = ("scores", "fingerprints")
TWO_MODELS = ("lsm01", "lsm02")
# A command is run again, up to five times in all, until it has taken this long.
REPEAT_SECONDS = 2
SCORE = """
site = lsm_duck.connect('lake').sql('select min(site) from sites').fetchall()[0][0]
query = f"select time, Qle * 1.1 as \\"Qle (W/m2)\\" from observations where site = '{site}'"
run = lsm_duck.connect('lake').sql(query).pl()
for _ in range(CALLS): lsm_duck.score(run, site, 'lake', check=False)
"""


class Benchmark:
    """Each checkout works in a folder of its own, where its lake is `lake`."""

    def __init__(self, checkouts: Sequence[Path], scratch: Path) -> None:
        self.places = [(each, scratch / str(index)) for index, each in enumerate(checkouts)]
        self.ours = self.places[0][1]
        # As pip does on installing. Python may have been told not to keep bytecode itself.
        for each in checkouts:
            compileall.compile_dir(each / "lsm_duck", quiet=1)

    def row(self, title: str, *arguments: object, repeat: bool = False) -> None:
        """Of repeated runs, the median."""
        cells = []
        for checkout, folder in self.places:
            try:
                costs: list[Cost] = [measure(arguments, checkout, folder)]
                while repeat and len(costs) < 5 and sum(c.seconds for c in costs) < REPEAT_SECONDS:
                    costs.append(measure(arguments, checkout, folder))
                cells.append(str(sorted(costs)[len(costs) // 2]))
            except SubprocessError as error:
                print(error, file=sys.stderr)
                cells.append("failed")
        print(f"| {title} | {' | '.join(cells)} |", flush=True)

    def build(self, title: str, catalog: Path, *arguments: str, repeat: bool = False) -> None:
        where = "--catalog", catalog, "--lake", "lake"
        self.row(title, *CLI, "build", *arguments, *where, repeat=repeat)

    def cold_build(self, title: str, catalog: Path, *arguments: str) -> None:
        self.start_afresh(catalog)
        self.build(title, catalog, *arguments)

    def start_afresh(self, catalog: Path) -> None:
        """With no lake, and with the inputs just read, so that no run waits for the disk."""
        for _, folder in self.places:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        for *_, file in find_inputs(load_catalog(catalog)).uses():
            file.read_bytes()

    def change_and_build(self, catalog: Path, *tables: str) -> None:
        for file in catalog.parent.glob(f"models/{TWO_MODELS[0]}/*.nc"):
            with netCDF4.Dataset(file, "a") as run:
                run.revised = time.time()
        self.build("The same after one model changed", catalog, *tables)

    def cold(self, catalog: Path, is_ours: bool) -> None:
        with tempfile.TemporaryDirectory() as expected:
            self.start_afresh(catalog)
            baseline = measure([HERE / "baseline.py", catalog, expected], *self.places[0])
            print(f"| The baseline | {baseline} |", flush=True)
            self.cold_build("The floor: `build simulations`", catalog, "simulations")
            self.cold_build("Cold `build scores fingerprints`", catalog, *MAIN_JOB)
            if wrong := disagreements(self.ours / "lake", Path(expected)):
                sys.exit(f"Rows that differ from the baseline's: {wrong}")
        self.build("The same with nothing changed", catalog, *MAIN_JOB, repeat=True)
        if is_ours:
            self.change_and_build(catalog, *MAIN_JOB)

    def first(self, workload: Path) -> None:
        catalog = two_models(workload, trained=True)
        self.cold_build("First plain `build` of two models, with training", catalog)
        self.change_and_build(catalog)

    def commands(self, catalog: Path) -> None:
        self.cold_build("Cold plain `build --memory 2GB`", catalog, "--memory", "2GB")
        loaded = load_catalog(catalog)
        one, other, *_ = loaded.evaluated_models
        errors = "select flux, avg(error), avg(is_loss::int) from errors where {} group by flux"
        site = min(find_inputs(loaded).towers)
        commands = {
            "`sql` on `metrics`": ["sql", "select flux, avg(value) from metrics group by flux"],
            "`sql` on one site's `errors`": ["sql", errors.format(f"site = '{site}'")],
            "`sql` on one model's `errors`": ["sql", errors.format(f"model = '{one}'")],
            **{
                f"Example `{file.stem}`": ["sql", "-f", file.stem]
                for file in sorted(EXAMPLES.glob("*.sql"))
                # It reads a file of the user's.
                if file.stem != "ensemble_parameters"
            },
            "`explain`": ["explain", one],
            "`explain --where`": ["explain", one, "--where", "Tair > 290"],
            "`compare`": ["compare", one, other],
            "`report`": ["report"],
            "`plot`": ["plot"],
        }
        for title, arguments in commands.items():
            self.row(title, *CLI, *arguments, "--lake", "lake", repeat=arguments[0] == "sql")
        size = (self.ours / "report.html").stat().st_size
        print(f"| The report's size | {size / 1e6:.1f} MB |", flush=True)
        self.row("`export`", *CLI, "export", "bundle", "--lake", "lake")
        self.row("`verify`", *CLI, "verify", "bundle", repeat=True)
        self.row("`check`", *CLI, "check", "--catalog", catalog)
        calls = {
            "`connect` and a query": "lsm_duck.connect('lake').sql('from scores').fetchall()",
            "`build`, with nothing changed": f"lsm_duck.build({str(catalog)!r}, 'lake')",
            "`explain`": f"lsm_duck.explain({one!r}, 'lake')",
            "`compare`": f"lsm_duck.compare({one!r}, {other!r}, 'lake')",
            "`report`": "lsm_duck.report('lake')",
            "`plot`": "lsm_duck.plot(lake='lake')",
            "`export` and `verify`": "lsm_duck.verify(lsm_duck.export('second', 'lake'))",
            "`score`, once": SCORE.replace("CALLS", "1"),
            "`score`, 101 times": SCORE.replace("CALLS", "101"),
        }
        for title, call in calls.items():
            self.row(f"Python's {title}", "-c", f"import lsm_duck\n{call}")

    def shapes(self, folder: Path, seed: int) -> None:
        """Plain builds of two models, and the commands whose time needs no large lake."""
        for title, years in {
            "Five sites": lengths(5),
            "Four sites": lengths(4),
            "A site of 20 years and one of 2": [20, 2],
            "A site of 200 years and one of 2": [200, 2],
        }.items():
            self.cold_build(title, two_models(workload(folder, years, seed), trained=False))
        five_sites = workload(folder, lengths(5), seed, FLUXES)
        for fluxes in (FLUXES, FLUXES[:3]):
            catalog = two_models(five_sites, trained=True, fluxes=fluxes)
            self.cold_build(f"Five sites and {len(fluxes)} fluxes, with training", catalog)
        where = "--catalog", catalog, "--lake", "lake"
        self.row("`predictability clusters` there", *CLI, "predictability", "clusters", *where)
        towers = (f"--towers={catalog.parent / name}" for name in ("met", "flux"))
        self.row("`init` there", *CLI, "init", catalog.parent / "models", *towers)
        self.row("`demo`", *CLI, "demo", "demo")
        self.row("`--help`", *CLI, "--help", repeat=True)
        self.row("Python importing duckdb", "-c", "import duckdb", repeat=True)

    def heading(self, title: object) -> None:
        names = [checkout.name for checkout, _ in self.places]
        print(f"\n| {title} | {' | '.join(names)} |\n|---|{'---|' * len(names)}", flush=True)


def workload(folder: Path, years: list[int], seed: int, fluxes: Sequence[str] = FLUXES[:3]) -> Path:
    name = f"{len(years)}-sites-{sum(years)}-years-{len(fluxes)}-fluxes-seed-{seed}"
    if not (catalog := folder / name / "data_catalog.yaml").exists():
        write_workload(catalog.parent, years, seed, fluxes)
    return catalog


def two_models(workload: Path, trained: bool, fluxes: Sequence[str] = FLUXES[:3]) -> Path:
    """A catalog beside the workload's. Without roles, it trains the five default models."""
    settings = yaml.safe_load(workload.read_text())
    empirical = [] if trained else settings["benchmarks"] + settings["best"]
    settings["models"] = {name: settings["models"][name] for name in (*empirical, *TWO_MODELS)}
    if trained:
        del settings["benchmarks"], settings["best"]
    if len(fluxes) > 3:
        settings["analysis"] = {"fluxes": list(fluxes)}
    catalog = workload.with_name("two_models.yaml")
    catalog.write_text(yaml.safe_dump(settings))
    return catalog


def main() -> None:
    parts = ["cold", "first", "commands", "shapes"]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--sites", type=int, default=153, help="0 leaves the workload out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="keep the workloads here between runs")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--catalog", nargs="+", type=Path, default=[], help="time these as well")
    parser.add_argument("--beside", nargs="+", type=Path, default=[], help="other checkouts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, only = (options.folder or Path(temporary)).resolve(), options.only
        benchmark = Benchmark([HERE.parent, *map(Path.resolve, options.beside)], Path(temporary))
        catalogs = {file.resolve(): False for file in options.catalog}
        if options.sites and only != ["shapes"]:
            catalogs[workload(folder, lengths(options.sites), options.seed)] = True
        for catalog, is_ours in catalogs.items():
            benchmark.heading(f"{catalog.parent.name}/{catalog.name}")
            # The baseline trains nothing.
            if "cold" in only and not load_catalog(catalog).trained_models:
                benchmark.cold(catalog, is_ours)
            if "first" in only and is_ours:
                benchmark.first(catalog)
            elif "first" in only:
                benchmark.cold_build("First plain `build`", catalog)
            if "commands" in only:
                benchmark.commands(catalog)
        if "shapes" in only:
            benchmark.heading("Plain `build` of two models")
            benchmark.shapes(folder, options.seed)


if __name__ == "__main__":
    main()
