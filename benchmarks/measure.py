"""Wall time and peak memory of a command, over all of its processes."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Sequence

import psutil

SAMPLE_SECONDS = 0.05


def measure(command: Sequence[object]) -> tuple[float, int]:
    """Seconds, and the largest sum of resident memory. Shared libraries count once per process."""
    with tempfile.TemporaryFile("w+") as log:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log)
        family, samples = [process], 0
        while True:
            # Sleeping in `wait` with a time limit polls, which would blur short commands.
            if _ends_within(process, SAMPLE_SECONDS):
                break
            with contextlib.suppress(psutil.NoSuchProcess):
                family = (
                    [process, *process.children(recursive=True)] if samples % 5 == 0 else family
                )
                peak = max(peak, sum(member.memory_info().rss for member in family))
            samples += 1
        seconds = time.perf_counter() - began
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(f"{command} failed:\n{log.read()}")
    return seconds, peak


def _ends_within(process: psutil.Popen, seconds: float) -> bool:
    deadline = time.perf_counter() + seconds
    while process.poll() is None:
        if time.perf_counter() > deadline:
            return False
        time.sleep(0.002)
    return True
