"""Wall time, CPU time and peak memory of a command, over all of its processes."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.2


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    # The largest sum of resident memory. Shared libraries count once per process.
    peak_bytes: int

    def __str__(self) -> str:
        memory = f", {self.peak_bytes / 1e9:.1f} GB" if self.seconds > 5 * SAMPLE_SECONDS else ""
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} CPU s{memory})"


def measure(arguments: Sequence[object], checkout: Path, folder: Path) -> Cost:
    """Run Python with these arguments in `folder`, with the lsm_duck of `checkout`."""
    began, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    with ThreadPoolExecutor(1) as waiter:
        output = waiter.submit(process.communicate)
        while wait([output], SAMPLE_SECONDS).not_done:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    if process.returncode:
        raise subprocess.SubprocessError(f"{arguments} failed:\n{output.result()[0].decode()}")
    cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - began, cpu_seconds, peak)
