"""Cells in other processes, on a cluster, and after a kill."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from distributed import Client

import beltrami as bt
from beltrami._core import errors
from beltrami._core.jobs.runner import Task
from beltrami.convergence.measure import loop, seeds

F = bt.Sphere().function("x*y + x")
SIZES = [200, 400, 800]


class Slope:
    """An estimator of the user's own, which compiles nothing."""

    def fit(self, points):
        pass

    def laplacian(self, values):
        return -2 * values


def numbers(estimator, function=F, **settings):
    found = bt.study(estimator, function, sizes=SIZES, replicates=4, rng=0, runner=bt.Runner(**settings))
    return np.array(found.replicate_errors)


def wait_until(happened):
    deadline = time.monotonic() + 200
    while not happened():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start(stack, *words, **options):
    process = psutil.Popen([sys.executable, "-m", *map(str, words)], stdout=subprocess.DEVNULL, **options)
    stack.callback(process.wait)
    stack.callback(lambda: process.is_running() and process.kill())
    return process


def test_a_cluster_that_loses_a_worker_gives_the_serial_numbers(tmp_path):
    class Stalling(bt.LocalPolynomial):
        """The first worker to come here hangs in its cell, and so is surely at work when it is killed."""

        def fit(self, points, *, values=None):
            if len(points) == SIZES[0]:  # a study tries one such cloud before it spreads the rest
                return super().fit(points)
            try:
                with open(tmp_path / "victim", "x") as file:
                    file.write(str(os.getpid()))
            except FileExistsError:
                return super().fit(points)
            return time.sleep(1000)

    def kill_it(fraction):
        if fraction > 0.2 and not killed:
            killed.append(workers.pop(int((tmp_path / "victim").read_text())))
            killed[0].kill()

    contact, killed = tmp_path / "scheduler.json", []
    quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    quiet += ("--scheduler-file", contact)
    with ExitStack() as stack:
        start(stack, "dask", "scheduler", "--port", 0, *quiet, cwd=tmp_path)
        started = [
            start(stack, "dask", "worker", "--no-nanny", "--nthreads", 1, *quiet, cwd=tmp_path) for _ in "ab"
        ]
        workers = {process.pid: process for process in started}
        with Client(scheduler_file=str(contact), timeout=200, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=200)
            address = client.scheduler.address
        found = numbers(Stalling(), scheduler=address, progress=kill_it)
    assert len(killed) == 1
    np.testing.assert_allclose(found, numbers(bt.LocalPolynomial()), rtol=1e-9)


def test_a_run_that_is_killed_and_resumed_gives_the_serial_numbers(tmp_path):
    line = [
        "beltrami",
        "converge",
        "--alpha",
        1,
        "--sizes",
        "200,400,800",
        "--replicates",
        100,
        "--cells",
        tmp_path,
    ]
    with ExitStack() as stack:
        start(stack, *line)
        wait_until(lambda: len(list(tmp_path.glob("*.json"))) > 3)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.json")}
    assert len(before) < 300
    done = subprocess.run([sys.executable, "-m", *map(str, line), "--resume", "--json"], capture_output=True)
    serial = bt.study(bt.PointCloudLaplacian(alpha=1), F, sizes=SIZES, replicates=100, rng=0)
    np.testing.assert_allclose(
        json.loads(done.stdout)["replicate_errors"], serial.replicate_errors, rtol=1e-9
    )
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_processes_share_the_cores_among_their_threads():
    def measure(size, rng):
        from beltrami._core.machine.threads import thread_count

        return {"threads": thread_count(), "draw": rng.random()}

    serial, spread = (
        loop.curves(
            loop.measure({0: loop.FunctionProbe(measure, 0)}, seeds.plan([1, 2], 2), bt.Runner(jobs=jobs))[0]
        )
        for jobs in (1, 2)
    )
    assert spread["threads"].means.tolist() == [max(1, serial["threads"].means[0] // 2)] * 2
    np.testing.assert_array_equal(spread["draw"].replicates, serial["draw"].replicates)


def test_a_warning_in_another_process_reaches_the_caller():
    tasks = [Task(lambda: errors.warn("a long job", bt.CostWarning), (number,)) for number in range(2)]
    with pytest.warns(bt.CostWarning, match="a long job"):
        bt.Runner(jobs=2).run(tasks)


def test_a_size_that_cannot_fit_is_refused_beforehand():
    with pytest.raises(bt.InputError, match=r"needs about 180,000.0 GB of memory, and .* GB are free"):
        bt.study(Slope(), F, sizes=[100, 10**12])
