"""Runs calls in other processes of this machine, through joblib."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any

import joblib
import psutil

from beltrami._core.errors import WorkersLostError
from beltrami._core.machine.threads import thread_count


def run(jobs: int, calls: Mapping[int, Callable[[], Any]]) -> Iterator[tuple[int, Any]]:
    """Start the calls in their order, and yield each one's number and result as it ends."""
    workers = min(jobs, len(calls))
    threads = max(1, thread_count() // workers)
    watching = {"initializer": _end_with_parent, "initargs": (os.getpid(),)}
    with joblib.parallel_config("loky", inner_max_num_threads=threads, **watching):
        pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
        try:
            yield from pool(joblib.delayed(_numbered)(number, call) for number, call in calls.items())
        except BrokenExecutor as error:
            raise WorkersLostError(
                "a worker process died, as when the estimator crashes in compiled code or the memory runs out. "
                "Fewer jobs need less memory"
            ) from error


def _numbered(number: int, call: Callable[[], Any]) -> tuple[int, Any]:
    return number, call()


def _end_with_parent(parent_id: int) -> None:
    """End this worker, and any program that it runs, once its parent is gone. A killed parent cannot do that."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
