"""How code that has work to hand out sees the workers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

Job = Mapping[str, Any]


class Runner(Protocol):
    """Call `function(**job)` for each job, under one progress bar; results come in job order.

    The function is a module's own, and jobs and results are picklable and small: workers are
    single-threaded, may be on other machines, and share only the file system. A job may be run
    twice if its worker dies.
    """

    def __call__(
        self, title: str, function: Callable[..., Any], jobs: Sequence[Job]
    ) -> list[Any]: ...
