"""Stops the user's code once it has used its CPU time, so that a verdict does not depend on the machine's load."""

import contextlib
import contextvars
import ctypes
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

_POLL = 0.05  # seconds between two looks at the clocks
_GRACE = 0.5  # seconds, so that a program's own deadline ends it first


class TimeIsUp(BaseException):
    """Not an Exception, which the user's code might swallow."""


def cpu_seconds() -> float:
    """Give the CPU time of this process and of those of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def backstop(limit: float) -> float:
    """Give the seconds by the wall clock after which a call is stopped although it has CPU time left."""
    return 20 * limit + 1


class Deadline:
    """A limit on the CPU time from now on, by the given ``clock``, with a backstop for a call that only waits."""

    def __init__(self, limit: float, clock: Callable[[], float] = cpu_seconds) -> None:
        self._clock = clock
        self._cpu_end = clock() + limit
        self._wall_end = time.monotonic() + backstop(limit)

    def has_passed(self) -> bool:
        return self._clock() > self._cpu_end or time.monotonic() > self._wall_end

    def wait(self, is_done: Callable[[float], bool]) -> bool:
        """Call ``is_done``, which waits for at most so many seconds, until it says yes or the deadline passes."""
        while not is_done(_POLL):
            if self.has_passed():
                return False
        return True


@contextlib.contextmanager
def alarm(limit: float) -> Iterator[None]:
    """Interrupt Python code, where a signal can. Compiled code is found late only when it returns."""
    if not _hears_signals() or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return
    deadline = Deadline(limit + _GRACE)

    def ring(*_: object) -> None:
        if deadline.has_passed():
            raise TimeIsUp

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, _GRACE, _GRACE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def within(limit: float | None, call: Callable[[], T]) -> T:
    """Make a call. Where no alarm can ring, as on a Dask worker or on Windows, it has a thread that can be left."""
    if limit is None or math.isinf(limit) or _hears_signals():
        return call()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    def is_done(seconds: float) -> bool:
        thread.join(seconds)
        return outcome.done()

    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    deadline = Deadline(limit + _GRACE)
    thread.start()
    try:
        deadline.wait(is_done)
    finally:
        if not outcome.done():  # it ends at its next line of Python
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(TimeIsUp)
            )
    if not outcome.done():
        raise TimeIsUp
    return outcome.result()


def _hears_signals() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
