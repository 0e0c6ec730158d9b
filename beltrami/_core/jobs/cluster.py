"""Runs calls on a Dask cluster, and says what went wrong there.

This uses Dask's own client, since joblib's backend for Dask waits for ever once the workers are gone, and makes the
calls in this process if the cluster has only one thread.
"""

import asyncio
import logging
import queue
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from beltrami._core.errors import CostWarning, InputError, MissingExtraError, WorkersLostError, warn
from beltrami._core.jobs import provenance

_CONNECTION_TIMEOUT = 15  # seconds that a scheduler has to answer
WARN_AFTER = 5  # seconds without a worker
GIVE_UP_AFTER = 600  # seconds without a worker. A cluster that scales on demand needs some minutes


def run(address: str, calls: Mapping[int, Callable[[], Any]]) -> Iterator[tuple[int, Any]]:
    """Send the calls to a scheduler, and yield each one's number and result as it ends."""
    try:
        import distributed
    except ImportError:
        raise MissingExtraError("a scheduler needs Dask: pip install 'beltrami[dask]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECTION_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with _cancellations_unlogged(), client:
        source = provenance.source_digest()
        numbers = {client.submit(_call, call, source, pure=False): number for number, call in calls.items()}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in numbers:
            future.add_done_callback(finished.put)
        for _ in numbers:
            try:
                future = _next_finished(client, address, finished)
                result = future.result()
            except distributed.KilledWorker:
                raise WorkersLostError(
                    "one cell killed several workers in turn; they may have too little memory"
                ) from None
            except Exception as error:
                if isinstance(error, CancelledError) or client.status != "running":
                    raise WorkersLostError(
                        f"the Dask scheduler at {address} stopped, or the connection to it was lost"
                    ) from None
                raise
            yield numbers[future], result


def _call(call: Callable[[], Any], source: str) -> Any:
    """Make a call on a worker, unless that has other source of beltrami than the sender."""
    if source != provenance.source_digest():
        raise InputError("a worker's beltrami differs from this one: install the same, and start it again")
    return call()


def _next_finished(client: Any, address: str, finished: queue.SimpleQueue[Any]) -> Any:
    """Wait for a future for as long as there are workers. Raise ``CancelledError`` if the scheduler is gone."""
    last_seen = time.monotonic()
    has_warned = False
    while client.status == "running":
        with suppress(queue.Empty):
            return finished.get(timeout=1)
        try:
            if client.nthreads(callback_timeout=4 * _CONNECTION_TIMEOUT):
                last_seen = time.monotonic()
        except (OSError, AttributeError):  # the second comes from a client that has no scheduler
            break
        waited = time.monotonic() - last_seen
        if waited > GIVE_UP_AFTER:
            raise WorkersLostError(f"the Dask scheduler at {address} has had no worker for {GIVE_UP_AFTER} s")
        if waited > WARN_AFTER and not has_warned:
            has_warned = True
            remedy = f"Start one with `dask worker {address}`; the run waits up to {GIVE_UP_AFTER} s"
            warn(f"the Dask scheduler at {address} has no workers. {remedy}", CostWarning)
    raise CancelledError


@contextmanager
def _cancellations_unlogged() -> Iterator[None]:
    """Drop the traceback that a client logs when it is closed while reconnecting, which would bury our message."""

    def is_kept(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))

    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_kept)
    try:
        yield
    finally:
        logger.removeFilter(is_kept)
