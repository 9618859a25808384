"""Compiling a loop with Numba. Importing this takes a third of a second, so only jobs do."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock


def compiled(loop: Callable[..., Any], any_order: bool = False) -> Callable[..., Any]:
    """Compile on first use, and keep the result beside the source or in the user's cache.

    With `any_order`, a sum may be taken several terms at a time, which is quicker.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc"} if any_order else False,
    }
    try:
        function: Any = numba.njit(loop, cache=True, **options)
    except RuntimeError:
        # Neither place can be written to, so each process compiles for itself.
        return numba.njit(loop, **options)
    # Numba's cache has no lock, and two workers that write at once can mix up their entries.
    lock = FileLock(Path(function.stats.cache_path, f"{loop.__name__}.lock"), mode=0o666)
    function.compile = lock(function.compile)
    return function
