"""What the benchmarks measure with."""

import multiprocessing
import platform
import re
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path

import numpy as np

from beltrami._core.machine.threads import thread_count

DOCS = Path(__file__).parents[1] / "docs"


def machine():
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    processor = (name[1] if name else platform.processor()) + " with AVX-512" * ("avx512" in info)
    threads = "1 thread" if thread_count() == 1 else f"{thread_count()} threads"
    return f"{processor}, {threads}, {platform.system()}, Python {platform.python_version()}"


def error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


def timed(call, patience=12):
    """The median time of up to nine calls, or of as many as start within ``patience`` seconds, the peak in MB, and
    the answer."""
    times = []
    while len(times) < 9 and sum(times) < patience:
        answer, start = None, time.perf_counter()  # the last answer must not count towards the peak
        answer = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6, answer


def in_new_process(function, *arguments):
    """For a peak of memory that nothing else has had a part in."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def table(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def measured_by(script, packages):
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    return f"`python benchmarks/{script}` measured this section in one run, on {machine()}. Versions: {versions}."


def publish(script, blocks):
    """Replace what stands between a script's two marks in docs/benchmarks.md."""
    page, mark = DOCS / "benchmarks.md", f"<!-- {script} -->"
    before, _, after = page.read_text(encoding="utf-8").split(mark)
    page.write_text(before + "\n\n".join([mark, *blocks, mark]) + after, encoding="utf-8")
