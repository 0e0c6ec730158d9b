"""Spreads compiled loops over the cores.

Plain threads around loops that release the GIL compile several times as fast as Numba's ``parallel``,
survive a fork, may be entered from many threads, and leave no idle workers spinning.
"""

import contextvars
import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import joblib
import numba
import numpy as np
import scipy.linalg  # noqa: F401 (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from beltrami._core.arrays import Array

T = TypeVar("T")
_HELD = 16  # results that a sum holds at a time, for each thread
# The variables that ask for a number of threads. The last two are Grid Engine's and PBS's.
_SETTINGS = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS")


def thread_count() -> int:
    """Count the cores that this process may use, unless a setting of the environment asks for fewer."""
    asked = (os.environ.get(name, "").split(",")[0] for name in _SETTINGS)
    return min([_cores(), *(int(count) for count in asked if count.isdecimal() and int(count) > 0)])


@functools.cache
def _cores() -> int:
    """Count the cores that the process is pinned to, within its container's quota and NUMBA_NUM_THREADS."""
    return min(int(joblib.cpu_count()), int(numba.config.NUMBA_NUM_THREADS))


def process_count() -> int:
    """Give the default number of processes: one a core, but no more than the claims can keep busy."""
    return min(thread_count(), 8)


def map_blocks(work: Callable[[slice], T], count: int, block: int) -> list[T]:
    """Give ``work(slice)`` for consecutive slices of ``range(count)``, each at most ``block`` long, in order."""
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
    """Run ``work`` on the slices in threads. An interrupt cancels the slices that have not begun."""
    if len(slices) <= 1 or thread_count() == 1:
        return [work(part) for part in slices]
    context = contextvars.copy_context()  # so that the threads treat warnings as their caller does
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda part: context.copy().run(work, part), slices))


_controller = functools.cache(ThreadpoolController)
_lock = threading.Lock()
_limit = ExitStack()
_users: list[None] = []  # one entry for each call that is inside ``serial_blas``


@contextmanager
def serial_blas() -> Iterator[None]:
    """Limit BLAS to one thread, for many small matrix products that it would waste time sharing out.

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
