"""How code that has work to hand out sees the workers."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

Result = TypeVar("Result")
# A module's own function with its arguments: `functools.partial(function, ...)`, which mypy checks.
Job = Callable[[], Result]


class Runner(Protocol):
    """Run the jobs under one progress bar. The results come in the jobs' order.

    Arguments and results are picklable and small: workers are single-threaded, may be on other
    machines, and share only the file system. A job may be run twice if its worker dies.
    """

    def __call__(self, title: str, jobs: Sequence[Job[Result]]) -> list[Result]: ...


def run_in_turn(title: str, jobs: Sequence[Job[Result]]) -> list[Result]:
    """A `Runner` without workers."""
    return [job() for job in jobs]
