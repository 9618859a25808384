"""Time and memory of training the five default models on a synthetic workload.

    python benchmarks/workload.py WORKLOAD
    python benchmarks/training.py WORKLOAD [BUILD OPTIONS]

The build is cold, so its time includes reading the towers. The baseline runs beside it.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from measure import measure


def main(workload, options):
    full = workload / "data_catalog.yaml"
    patterns = yaml.safe_load(full.read_text())["observations"]
    with TemporaryDirectory() as folder:
        # Without models or roles, a catalog trains the defaults.
        catalog = Path(folder, "data_catalog.yaml")
        observations = {key: str(workload / pattern) for key, pattern in patterns.items()}
        catalog.write_text(yaml.safe_dump({"observations": observations}))
        commands = {
            "training": ["-m", "lsm_duck", "build", "simulations", "--catalog", catalog, *options],
            "baseline": [Path(__file__).with_name("baseline.py"), full, Path(folder, "baseline")],
        }
        for name, arguments in commands.items():
            seconds, peak = measure([sys.executable, *arguments])
            print(f"{name}: {seconds:.1f} s, {peak / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
