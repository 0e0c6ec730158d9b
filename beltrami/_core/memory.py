"""Refuses work that cannot fit in memory, before it starts."""

import sys
from pathlib import Path

import psutil

from beltrami._core.errors import InputError

_SMALL = 2e8  # not worth asking the system about
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available() -> float:
    """The bytes that this process may still take: the least that the machine, a container and ulimit allow."""
    process = psutil.Process()
    used, room = process.memory_info(), [float(psutil.virtual_memory().available)]
    if sys.platform == "linux":
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(limit - used.vms)
        limits = [Path(name).read_text().strip() for name in _CONTAINER_LIMITS if Path(name).exists()]
        room += [int(text) - used.rss for text in limits if text.isdigit()]
    return max(min(room), 0)


def require(size: float, task: str, remedy: str = "Use fewer points") -> None:
    """``size`` is in bytes."""
    if size > _SMALL and size > (room := available()):
        raise InputError(
            f"{task} needs about {size / 1e9:,.1f} GB of memory, and {room / 1e9:,.1f} GB are free. {remedy}"
        )
