import pytest

from tests.support.figures import awkward_experiment


@pytest.fixture(scope="session")
def experiment(tmp_path_factory):
    made = awkward_experiment(tmp_path_factory.mktemp("figures"))
    made.build(jobs=1)
    return made
