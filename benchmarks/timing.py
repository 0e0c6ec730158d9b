"""Fair timing."""

import multiprocessing
import platform
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from beltrami._core.threads import thread_count


def describe_machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    print(
        f"{name[1] if name else platform.processor()}{', AVX-512' * ('avx512' in info)}, {thread_count()} threads"
    )


def error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


def race(*runners, rounds=5):
    """The median time and the answer of each. They take turns, so that a busy machine slows them alike."""
    times, answers = [[] for _ in runners], [None] * len(runners)
    for _ in range(rounds):
        for number, runner in enumerate(runners):
            start = time.perf_counter()
            answers[number] = runner()
            times[number].append(time.perf_counter() - start)
    return list(zip(map(statistics.median, times), answers, strict=True))


def in_new_process(function):
    """For a peak of memory that nothing else has had a part in."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function).result()
