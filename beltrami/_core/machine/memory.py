"""Refuses work that cannot fit in memory, and announces work that takes much of it, before it starts."""

import sys

import psutil

from beltrami._core.errors import CostWarning, InputError, warn
from beltrami._core.machine import quota

_SMALL = 2e8  # bytes that are not worth asking the system about
_LARGE = 2e9  # and that are worth a word to the user


def available() -> float:
    """Give the bytes that this process may still take: the least that the machine, its quota and ulimit allow."""
    room = [float(psutil.virtual_memory().available), quota.free_memory()]
    if sys.platform == "linux":
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
    return max(min(room), 0)


def require(size: float, task: str, remedy: str = "Use fewer points") -> None:
    """``size`` is in bytes."""
    if size > _SMALL and size > (room := available()):
        raise InputError(
            f"{task} needs about {size / 1e9:,.1f} GB of memory, and {room / 1e9:,.1f} GB are free. {remedy}"
        )
    if size > _LARGE:
        warn(f"{task} will take about {size / 1e9:,.0f} GB of memory", CostWarning)
