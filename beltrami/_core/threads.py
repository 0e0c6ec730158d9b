"""Spreads compiled loops over the cores.

Plain threads around loops that release the GIL compile several times as fast as Numba's ``parallel``,
survive a fork, may be entered from many threads, and leave no idle workers spinning beside FINUFFT's.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

T = TypeVar("T")


def thread_count() -> int:
    """All cores, unless OMP_NUM_THREADS or NUMBA_NUM_THREADS asks for fewer."""
    cores = int(numba.config.NUMBA_NUM_THREADS)
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked)) if asked.isdigit() and int(asked) > 0 else cores


def map_blocks(work: Callable[[slice], T], count: int, block: int) -> list[T]:
    """``work`` on consecutive slices of ``range(count)``, each at most ``block`` long; results in order."""
    slices = [slice(start, min(start + block, count)) for start in range(0, count, block)]
    if len(slices) <= 1 or thread_count() == 1:
        return [work(part) for part in slices]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, slices))
