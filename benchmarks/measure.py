"""Wall time and peak memory of a command, over all of its processes."""

import contextlib
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import psutil

SAMPLE_SECONDS = 0.2


def measure(command: Sequence[object]) -> tuple[float, int]:
    """Seconds, and the largest sum of resident memory. Shared libraries count once per process."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    with ThreadPoolExecutor(1) as waiter:
        output = waiter.submit(process.communicate)
        while wait([output], SAMPLE_SECONDS).not_done:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    if process.returncode:
        raise subprocess.SubprocessError(f"{command} failed:\n{output.result()[0].decode()}")
    return time.perf_counter() - began, peak
