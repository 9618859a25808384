import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real towers and expected results, which are not part of the project."""
    folder = os.environ.get("LSM_DUCK_SHARED")
    if not folder:
        pytest.skip("LSM_DUCK_SHARED does not name the folder of real data")
    return Path(folder).resolve()
