"""Spreads compiled loops over the cores.

Plain threads around loops that release the GIL compile several times as fast as Numba's ``parallel``,
survive a fork, may be entered from many threads, and leave no idle workers spinning.
"""

import functools
import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import numba
import numpy as np
import scipy.linalg  # noqa: F401 (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from beltrami._core.arrays import Array
from beltrami._core.machine import quota

T = TypeVar("T")
_HELD = 16  # results for each thread
# The last two are Grid Engine's and PBS's.
_SETTINGS = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS")


def thread_count() -> int:
    """Count the cores that this process may use, unless a setting of the environment asks for fewer."""
    asked = (os.environ.get(name, "").split(",")[0] for name in _SETTINGS)
    return min([_cores(), *(int(count) for count in asked if count.isdecimal() and int(count) > 0)])


@functools.cache
def _cores() -> int:
    """Numba's count is that of the cores that the process is pinned to, or else NUMBA_NUM_THREADS."""
    return math.ceil(min(int(numba.config.NUMBA_NUM_THREADS), quota.cores()))


def process_count() -> int:
    """One a core, but no more than the catalogue of claims can keep busy."""
    return min(thread_count(), 8)


def map_blocks(work: Callable[[slice], T], count: int, block: int) -> list[T]:
    """``work`` on consecutive slices of ``range(count)``, each at most ``block`` long; results in order."""
    return _mapped(work, _slices(count, block))


def sum_blocks(work: Callable[[slice], Array], count: int, block: int) -> Array:
    """Add up the results of ``map_blocks`` in their order, and hold only a few of them at a time."""
    slices = _slices(count, block)
    total = np.zeros(())
    for batch in _slices(len(slices), _HELD * thread_count()):
        total = sum(_mapped(work, slices[batch]), total)
    return np.asarray(total)


def _slices(count: int, block: int) -> list[slice]:
    return [slice(start, min(start + block, count)) for start in range(0, count, block)]


def _mapped(work: Callable[[slice], T], slices: list[slice]) -> list[T]:
    """An interrupt cancels the slices that have not begun, so it is heard within the time of one."""
    if len(slices) <= 1 or thread_count() == 1:
        return [work(part) for part in slices]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, slices))


_controller = functools.cache(ThreadpoolController)
_lock, _limit, _users = threading.Lock(), ExitStack(), list[None]()


@contextmanager
def serial_blas() -> Iterator[None]:
    """For many small matrix products, which BLAS would waste time sharing out.

    The limit holds for the whole process, so the first thread in sets it and the last one out lifts it.
    """
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()
