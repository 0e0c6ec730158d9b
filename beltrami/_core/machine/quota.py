"""The limits that a container or a batch system puts on this process, by Linux's control groups."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MOUNT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
# In versions 2 and 1: the limit, the use, and the key of the file cache that is given up on demand.
_MEMORY = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def free_memory() -> float:
    """Give the bytes left under the tightest limit, after what all the processes that share it have taken."""
    room = math.inf
    for folder in _groups("memory"):
        words = _words(folder / "memory.stat")
        statistics = dict(zip(words[::2], words[1::2], strict=False))
        for limit, use, cache in _MEMORY:
            if (most := "".join(_words(folder / limit))).isdigit():
                used = int("".join(_words(folder / use)) or 0) - int(statistics.get(cache, 0))
                room = min(room, int(most) - used)
    return room


def cores() -> float:
    """Give the cores' worth of time that the tightest quota allows."""
    share = math.inf
    for folder in _groups("cpu"):
        first_version = _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        words = _words(folder / "cpu.max") or first_version
        if len(words) == 2 and words[0].isdigit():
            share = min(share, int(words[0]) / int(words[1]))
    return share


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folder of this process's group and of each group above it, since any may hold the limit."""
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(name.lstrip("/"))
            yield from (MOUNT / controllers / part for part in (group, *group.parents))


def _words(path: Path) -> list[str]:
    return _read(path).split()


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="surrogateescape")
    except OSError:
        return ""
