"""Compiled loops, in processes that have never run them."""

import os
import subprocess
import sys

MODULE = """
from lsm_duck.core.compiling import compiled

@compiled
def double(x):
    return x + x
"""
CALL = "import loop; print(loop.double({}))"


def start(folder, argument, **environment):
    own = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", CALL.format(argument)]
    return subprocess.Popen(
        command, cwd=folder, env=own | environment, stdout=subprocess.PIPE, text=True
    )


def outputs(*processes):
    return [process.communicate()[0] for process in processes]


def read_only_install(folder):
    """A file where the cache's folder should be stops root too."""
    (folder / "loop.py").write_text(MODULE)
    (folder / "__pycache__").touch()


def test_workers_share_the_users_cache_if_the_install_is_read_only(tmp_path):
    read_only_install(tmp_path)
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))
    for verb in ("saved to", "loaded from"):
        workers = [start(tmp_path, x, NUMBA_DEBUG_CACHE="1", **home) for x in (2, 0.25)]
        found = outputs(*workers)
        assert [text.split()[-1] for text in found] == ["4", "0.5"]
        assert all(f"data {verb} '{tmp_path}/home" in text for text in found)


def test_a_loop_runs_with_no_place_for_a_cache(tmp_path):
    read_only_install(tmp_path)
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "__pycache__"))
    assert outputs(start(tmp_path, 2, **home)) == ["4\n"]
