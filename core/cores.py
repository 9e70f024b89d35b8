"""How many cores there are to use, and how many worker slots fit."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

SLOT_BYTES = 600_000_000
MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Honours `taskset`, and a container's CPU set and CPU limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def affordable_slots(reserved_bytes: int = 0) -> int:
    """One a core, as far as the memory of the machine or container allows, and at least one."""
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    memory = min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(limit for (limit,) in limits)])
    return max(1, min(usable_cores(), (memory - reserved_bytes) // SLOT_BYTES))


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, from each cgroup that sets a limit. `max` and -1 mean none."""
    for folder in _cgroups(controller):
        with suppress(OSError, ValueError):
            numbers = [int(word) for name in files for word in (folder / name).read_text().split()]
            if min(numbers) > 0:
                yield numbers


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's cgroup and all above it, since each one's limits bind. Version 2 names no controller."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            yield from (CGROUPS / controller / group for group in (own, *own.parents))
