"""File systems without `flock`, such as some Lustre mounts."""

import fcntl
import os
import subprocess

import netCDF4
import pytest

from lsm_duck import UserError
from tests.support.experiment import COMMAND, Experiment


@pytest.mark.parametrize("number", [524, 37, 38])
def test_a_lake_without_locks_opens_but_is_not_built(tmp_path, in_process, monkeypatch, number):
    def unsupported(*_):
        raise OSError(number, os.strerror(number))

    experiment = Experiment(tmp_path, sites=1, days=7).write()
    experiment.build("sites")
    monkeypatch.setattr(fcntl, "flock", unsupported)
    with pytest.raises(UserError, match=f"lsm-duck.lock .* {experiment.lake} lacks `flock`"):
        experiment.build("sites")
    assert experiment.rows("select count(*) from sites") == [(1,)]


def test_an_input_is_read_though_its_lock_cannot_be_had(tmp_path):
    experiment = Experiment(tmp_path, sites=1, days=7).write()
    file = experiment.folder / f"met/{experiment.sites[0]}.nc"
    with netCDF4.Dataset(file) as dataset:
        assert dataset.disk_format == "HDF5"
    plain = {name: value for name, value in os.environ.items() if not name.startswith("HDF5_")}
    with file.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        subprocess.run([*COMMAND, "build", "sites", "-j1"], cwd=tmp_path, env=plain, check=True)
    assert experiment.rows("select count(*) from sites") == [(1,)]
