"""Spreads compiled loops over the cores.

Plain threads around loops that release the GIL compile several times as fast as Numba's ``parallel``,
survive a fork, may be entered from many threads, and leave no idle workers spinning beside FINUFFT's.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import numba
import scipy.linalg  # noqa: F401 (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")


def thread_count() -> int:
    """All cores, unless OMP_NUM_THREADS or NUMBA_NUM_THREADS asks for fewer."""
    cores = int(numba.config.NUMBA_NUM_THREADS)
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked)) if asked.isdigit() and int(asked) > 0 else cores


def process_count() -> int:
    """One a core, but no more than the catalogue of claims can keep busy."""
    return min(thread_count(), 8)


def map_blocks(work: Callable[[slice], T], count: int, block: int) -> list[T]:
    """``work`` on consecutive slices of ``range(count)``, each at most ``block`` long; results in order."""
    slices = [slice(start, min(start + block, count)) for start in range(0, count, block)]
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
