import pytest

import lsm_duck
from tests.support.awkward_names import full_lake


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    return full_lake(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def whole_bundle(lake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle") / "whole"
    return lsm_duck.export(folder, lake, timesteps=True, cells=True)
