"""The cores and the memory that this process may use, which in a container are fewer than the host's."""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def cores(root: Path = Path("/")) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits(root, "", "cpu.max"), *_limits(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([allowed, *(math.ceil(quota / period) for quota, period in quotas)])


def memory(root: Path = Path("/")) -> int:
    """In bytes."""
    limits = [*_limits(root, "", "memory.max"), *_limits(root, "memory", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *(limit for [limit] in limits)])


def _limits(root: Path, controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for our control group and each one above it that sets a limit.

    Version 2 of control groups has one tree, whose controller is "". Version 1 has a tree for each.
    """
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, path = line.split(":", 2)
        for group in (Path(path), *Path(path).parents) if controller in controllers.split(",") else ():
            folder = root / "sys/fs/cgroup" / controller / group.relative_to("/")
            if (folder / files[0]).exists():
                words = [word for name in files for word in (folder / name).read_text().split()]
                if all(map(str.isdecimal, words)):  # No limit is written as `max`, or as -1.
                    yield list(map(int, words))
