"""What compiling costs: python benchmarks/first_call.py

It rewrites its part of docs/benchmarks.md in about a minute.
"""

import os
import tempfile
import time
from importlib import metadata
from unittest import mock

import contests
from timing import in_new_process, machine, publish, table

SIZE = 3000
JOBS = {
    "local fit of degree 2": (contests.laplacian, "beltrami", 2),
    "Definition 2": (contests.gauss_sum, "beltrami"),
}


def cpu_seconds(contest, *arguments):
    call, _ = contest(SIZE, *arguments)
    start = time.process_time()
    call()
    return time.process_time() - start


def cold_and_cached(job):
    """Time the first call of two processes, of which the first finds Numba's cache empty."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        return [f"{in_new_process(cpu_seconds, *job):.1f}" for _ in range(2)]


if __name__ == "__main__":
    headings = [f"CPU seconds on {SIZE:,} points", "In a new environment", "In each later process"]
    rows = [[name, *cold_and_cached(job)] for name, job in JOBS.items()]
    source = (
        f"`python benchmarks/first_call.py` measured these on {machine()}, Numba {metadata.version('numba')}."
    )
    publish("first_call.py", [table(headings, rows), source])
