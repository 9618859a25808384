import pytest
from click.testing import CliRunner

from lsm_duck.cli import main
from tests.support.experiment import Experiment


@pytest.fixture(scope="module")
def built(tmp_path_factory, in_process):
    experiment = Experiment(tmp_path_factory.mktemp("built"))
    experiment.add_model("=1+1 'x'", 1.4)
    experiment.write().build()
    return experiment


@pytest.fixture
def invoke():
    def invoke(*arguments, **options):
        return CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )

    return invoke
