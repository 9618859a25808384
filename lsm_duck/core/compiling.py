"""Compiling a loop with Numba."""

from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def compiled(
    loop: Callable[Arguments, Result], any_order: bool = False
) -> Callable[Arguments, Result]:
    """Compile on first use, and keep the result beside the source or in the user's cache.

    With `any_order`, a sum may be taken several terms at a time, which is quicker.
    """

    @wraps(loop)
    def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return _compile(loop, any_order)(*arguments, **named)

    return call


@cache
def _compile(loop: Callable[..., Any], any_order: bool) -> Any:
    # Only here, since Numba takes a third of a second to start, and few processes run a loop.
    import numba
    from filelock import FileLock

    fastmath = {"reassoc"} if any_order else False
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        function: Any = numba.njit(loop, cache=True, **options)
    except RuntimeError:
        # Neither place can be written to, so each process compiles for itself.
        return numba.njit(loop, **options)
    # Numba's cache has no lock, and two workers that write at once can mix up their entries.
    lock = FileLock(Path(function.stats.cache_path, f"{loop.__name__}.lock"), mode=0o666)
    function.compile = lock(function.compile)
    return function
