import pytest

from tests.support.dialects import SITE, write_tower


@pytest.fixture
def folder(tmp_path):
    """An experiment with one synthetic tower, and no run yet."""
    write_tower(tmp_path)
    return tmp_path


@pytest.fixture
def out(folder):
    """Where its run belongs."""
    (folder / "runs").mkdir()
    return folder / f"runs/{SITE}.nc"
