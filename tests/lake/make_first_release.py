"""Write first_release.tar.xz: a tiny synthetic project, built and exported by release 0.1.0.

Run this file with a checkout of that release on PYTHONPATH. The archive never needs to change.
"""

import hashlib
import json
import os
import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import lsm_duck

ARCHIVE = Path(__file__).absolute().with_name("first_release.tar.xz")


def contents(connection, table, columns):
    """The number of rows, and a digest of them."""
    names = ", ".join(f'"{name}"' for name in columns)
    rows = connection.sql(f"select {names} from {table} order by all").fetchall()
    return [len(rows), hashlib.sha256(repr(rows).encode()).hexdigest()]


def describe(folder):
    connection = lsm_duck.connect(folder)
    return {
        table: {"columns": columns, "contents": contents(connection, table, columns)}
        for (table,) in connection.sql("show tables").fetchall()
        for columns in [connection.sql(f"from {table}").columns]
    }


def write_project():
    from tests.support.experiment import Experiment

    experiment = Experiment(Path(), sites=3, days=8)
    for model in ("good", "fair"):
        del experiment.runs[model], experiment.catalog["models"][model]
    # Whole numbers keep the archive small.
    for series in (experiment.observed, *experiment.runs.values()):
        for fluxes in series.values():
            fluxes |= {flux: values.round() for flux, values in fluxes.items()}
    del experiment.runs["other"][experiment.sites[0]]["NEE"]
    experiment.catalog |= {"benchmarks": ["rough", "1lin"], "best": ["fine", "1lin"]}
    experiment.catalog["filters"] = {"warm": "Tair > 290"}
    experiment.catalog["analysis"] |= {"bins": 6, "resamples": 10, "pairs": [["Tair", "VPD"]]}
    experiment.write().build()
    lsm_duck.predictability()
    # No table reads these, and they would be most of the archive.
    shutil.rmtree("lake/_store/trials")
    lsm_duck.export("bundle", timesteps=True, cells=True)
    Path("tables.json").write_text(
        json.dumps({name: describe(name) for name in ("lake", "bundle")})
    )


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    assert lsm_duck.__version__ == "0.1.0"
    with TemporaryDirectory() as folder, tarfile.open(ARCHIVE, "w:xz") as archive:
        os.chdir(folder)
        write_project()
        for entry in sorted(Path().iterdir()):
            archive.add(entry, filter=anonymous)
