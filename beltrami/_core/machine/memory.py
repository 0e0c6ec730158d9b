"""Refuses work that cannot fit in memory, and announces work that takes much of it, before it starts."""

import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

from beltrami._core.errors import CostWarning, InputError, warn

_SMALL = 2e8  # bytes that are not worth asking the system about
_LARGE = 2e9  # and that are worth a word to the user

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
# By the name of a hierarchy (version 2 has none): the files of the limit and of the use, and the entry of
# memory.stat for the file cache, which is given up on demand.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def require(size: float, task: str, remedy: str = "Use fewer points") -> None:
    """Refuse a task that needs more bytes than are free, and warn of one that needs gigabytes."""
    if size > _SMALL and size > (room := available()):
        raise InputError(
            f"{task} needs about {size / 1e9:,.1f} GB of memory, and {room / 1e9:,.1f} GB are free. {remedy}"
        )
    if size > _LARGE:
        warn(f"{task} will take about {size / 1e9:,.0f} GB of memory", CostWarning)


def available() -> float:
    """Give the bytes that this process may still take: the least that the machine, its quota and ulimit allow."""
    room = [float(psutil.virtual_memory().available), *_room_in_cgroups()]
    if sys.platform == "linux":
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
    return max(min(room), 0)


def _room_in_cgroups() -> Iterator[int]:
    """Yield the bytes left under each limit of a container or a batch job, which psutil does not see.

    Linux sets such a limit on the control group of the process, or on any group above it.
    """
    for membership in _read(OWN_CGROUPS).splitlines():
        _, hierarchy, name = membership.split(":", 2)
        if hierarchy not in _CGROUP_FILES:
            continue
        limit_file, use_file, cache = _CGROUP_FILES[hierarchy]
        own = PurePosixPath(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = CGROUPS / hierarchy / group
            limit = _read(folder / limit_file)
            if limit.isdigit():
                statistics = dict(line.split() for line in _read(folder / "memory.stat").splitlines())
                yield int(limit) - int(_read(folder / use_file) or 0) + int(statistics.get(cache, 0))


def _read(path: Path) -> str:
    """Give a system file's text, or nothing where the system has no such file."""
    try:
        return path.read_text(encoding="utf-8", errors="surrogateescape").strip()
    except OSError:
        return ""
