"""Runs tasks in other processes, on this machine or on a Dask cluster, and says what went wrong there."""

import asyncio
import logging
import os
import queue
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import psutil

from beltrami._core.errors import CostWarning, InputError, MissingExtraError, WorkersLostError, warn
from beltrami._core.jobs import provenance
from beltrami._core.machine.threads import thread_count

Calls: TypeAlias = dict[int, Callable[[], Any]]  # by number, in the order in which they should start
Outcome: TypeAlias = tuple[int, Any, list[Warning]]  # a call's number, its result and its warnings

_GLANCE = 1.0  # seconds between two looks at whether the other side is still there
_CONNECTION = 15  # seconds that a scheduler has to answer
NOTICE = 5  # seconds without a worker, after which the user is told
PATIENCE = 600  # and after which the run ends. A cluster that scales on demand needs some minutes


def in_processes(jobs: int, calls: Calls) -> Iterator[Outcome]:
    import joblib

    workers = min(jobs, len(calls))
    threads = max(1, thread_count() // workers)
    watching = {"initializer": _end_with, "initargs": (os.getpid(),)}
    with joblib.parallel_config("loky", inner_max_num_threads=threads, **watching):
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
        try:
            yield from pool(joblib.delayed(_outcome)(number, call) for number, call in calls.items())
        except BrokenExecutor as error:
            raise WorkersLostError(
                "a worker process died, as when the estimator crashes in compiled code or the memory runs out. "
                "Fewer jobs need less memory"
            ) from error


def on_cluster(address: str, calls: Calls) -> Iterator[Outcome]:
    """The scheduler hands the calls of a worker that dies to the others."""
    try:
        import distributed
    except ImportError:
        raise MissingExtraError("a scheduler needs Dask: pip install 'beltrami[dask]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECTION, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    lost = WorkersLostError(f"the Dask scheduler at {address} stopped, or the connection to it was lost")
    with _without_cancellations(), client:
        source = provenance.source_digest()
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        futures = [
            client.submit(_outcome, number, call, source, pure=False) for number, call in calls.items()
        ]
        for future in futures:
            future.add_done_callback(finished.put)
        for _ in futures:
            future = _next_finished(client, address, finished)
            if future is None:
                raise lost
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                raise WorkersLostError(
                    "one cell killed several workers in turn; they may have too little memory"
                ) from None
            except Exception as error:
                if isinstance(error, CancelledError) or client.status != "running":
                    raise lost from None
                raise
            yield outcome


@contextmanager
def _without_cancellations() -> Iterator[None]:
    """A client that is closed while it tries to reconnect logs a long traceback, which would bury our message."""

    def is_news(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))

    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_news)
    try:
        yield
    finally:
        logger.removeFilter(is_news)


def _next_finished(client: Any, address: str, finished: queue.SimpleQueue[Any]) -> Any:
    """Wait for a future for as long as there are workers. Give None if the scheduler is gone."""
    staffed = time.monotonic()
    has_told = False
    while client.status == "running":
        with suppress(queue.Empty):
            return finished.get(timeout=_GLANCE)
        try:
            if client.nthreads(callback_timeout=4 * _CONNECTION):
                staffed = time.monotonic()
        except (OSError, CancelledError, AttributeError):  # the last: a client with no scheduler
            return None
        if time.monotonic() - staffed > PATIENCE:
            raise WorkersLostError(f"the Dask scheduler at {address} has had no worker for {PATIENCE} s")
        if time.monotonic() - staffed > NOTICE and not has_told:
            has_told = True
            remedy = f"Start one with `dask worker {address}`; the run waits up to {PATIENCE} s"
            warn(f"the Dask scheduler at {address} has no workers. {remedy}", CostWarning)
    return None


def _outcome(number: int, call: Callable[[], Any], source: str = "") -> Outcome:
    if source and source != provenance.source_digest():
        raise InputError("a worker's beltrami differs from this one: install the same, and start it again")
    with warnings.catch_warnings(record=True) as said:
        result = call()
    return number, result, [each.message for each in said if isinstance(each.message, Warning)]


def _end_with(parent_id: int) -> None:
    """End this worker, and any program that it runs, once its parent is gone. A killed parent cannot do that."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_GLANCE)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
