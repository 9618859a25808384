import subprocess
import sys
from pathlib import Path

import pytest

from lsm_duck.pipeline import plan
from lsm_duck.pipeline.code import code, files_run_by

LOADED = """
import sys, {}
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("lsm_duck")), sep="\\n")
"""


def folders(module):
    return {file.parent.name for file in files_run_by(module)}


@pytest.mark.parametrize("module", [plan.READING, plan.TRAINING, plan.ANALYSIS])
def test_a_key_covers_every_module_that_python_loads(module):
    loaded = subprocess.check_output([sys.executable, "-c", LOADED.format(module)], text=True)
    assert set(map(Path, loaded.splitlines())) <= files_run_by(module)


def test_the_analysis_is_keyed_by_its_sql_and_by_what_only_workers_import():
    root = Path(plan.__file__).parents[2]
    run = [*root.glob("sql/analysis/*.sql"), *root.glob("sql/macros/*.sql")]
    # These two read a lake that is already built.
    run += (
        f for f in root.glob("lsm_duck/analysis/*.py") if f.stem not in ("headlines", "lake_sites")
    )
    assert len(run) > 10
    assert set(run) <= files_run_by(plan.ANALYSIS)


def test_later_code_redoes_neither_reading_nor_training():
    assert not {"analysis", "macros"} & (folders(plan.READING) | folders(plan.TRAINING))
    assert not {"cli", "figures", "html"} & folders(plan.ANALYSIS)


def test_a_module_that_has_moved_is_an_error():
    with pytest.raises(ModuleNotFoundError):
        code("lsm_duck.analysis.gone")
