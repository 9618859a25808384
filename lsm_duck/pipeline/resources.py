"""How many workers to start, and how much memory each may have."""

import re
from pathlib import Path
from typing import NamedTuple

from lsm_duck.core.errors import UserError

MAIN_BYTES = 400 * 10**6
WORKER_BYTES = 750 * 10**6
UNIT_POWERS = {"m": 2, "g": 3, "t": 4}


class Resources(NamedTuple):
    workers: int
    worker_bytes: int


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([mgt])(i?)b?", text.strip().lower())
    if not match:
        raise UserError(f"--memory {text} is not a size. Write it with its unit, such as 2GB.")
    number, unit, binary = match.groups()
    size = int(float(number) * (1024 if binary else 1000) ** UNIT_POWERS[unit])
    if size < 10**9:
        raise UserError(f"--memory {text} is too little: a build needs at least 1GB.")
    return size


def cgroup_memory(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> list[int]:
    """The limits on this process's groups and their parents: SLURM sets one on the parent job."""
    limits = []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        relative = Path(group.lstrip("/"))
        for folder in (relative, *relative.parents):
            file = root / controllers / folder / name
            if file.exists() and (text := file.read_text().strip()).isdigit():
                limits.append(int(text))
    return limits


def allot(jobs: int | None, memory_bytes: int | None) -> Resources:
    """Use the cores of this process's affinity and cgroup, as far as memory allows."""
    import loky
    import psutil

    budget = memory_bytes or min([psutil.virtual_memory().total, *cgroup_memory()])
    spare = max(budget - MAIN_BYTES, WORKER_BYTES // 2)
    workers = max(1, min(jobs or loky.cpu_count(), spare // WORKER_BYTES))
    return Resources(workers, spare // workers)
