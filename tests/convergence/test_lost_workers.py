"""A worker, a scheduler or the parent goes away, or a call overruns its time where no alarm can ring."""

import logging
import os
import subprocess
import sys
import threading
import time
import warnings

import distributed
import numpy as np
import psutil
import pytest

import beltrami as bt
from beltrami._core import errors
from beltrami._core.jobs.runner import Task
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.failures import Failure
from beltrami.convergence.measure.program import words_of
from beltrami.convergence.quantities.normals import Normals


@pytest.fixture
def cluster(caplog):
    caplog.set_level(logging.CRITICAL, "distributed")
    settings = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **settings) as made:
        yield made


def test_a_dead_worker_is_named_with_the_way_to_resume(tmp_path):
    tasks = [Task(lambda: os._exit(9), (number,)) for number in range(2)]
    with pytest.raises(bt.WorkersLostError, match=r"worker process died.*--resume") as caught:
        bt.Runner(jobs=2, folder=tmp_path).run(tasks)
    assert str(tmp_path) in str(caught.value)


def test_a_cluster_with_no_workers_is_noticed_and_then_given_up(cluster, monkeypatch, run):
    monkeypatch.setattr("beltrami._core.jobs.cluster.WARN_AFTER", 0)
    monkeypatch.setattr("beltrami._core.jobs.cluster.GIVE_UP_AFTER", 1.5)
    status, _, err = run(f"converge --alpha 1 --sizes 200,400 --scheduler {cluster.scheduler_address}")
    assert status == 2
    assert f"`dask worker {cluster.scheduler_address}`" in err
    assert "has had no worker" in err
    assert "--resume" in err


def test_a_lost_scheduler_is_named_with_the_way_to_resume(cluster, tmp_path):
    cluster.scale(1)
    address = cluster.scheduler_address
    closing = threading.Thread(target=cluster.close)

    def close_it(_):
        if closing.ident is None:
            closing.start()

    tasks = [Task(lambda: time.sleep(0.5) or 1, (number,)) for number in range(60)]
    with pytest.raises(bt.WorkersLostError, match=rf"scheduler at {address} stopped.*--resume"):
        bt.Runner(scheduler=address, folder=tmp_path, progress=close_it).run(tasks)
    closing.join()


@pytest.mark.release
def test_the_command_ends_with_no_traceback_when_its_scheduler_does(tmp_path):
    contact = tmp_path / "scheduler.json"
    local = "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file"
    line = [sys.executable, "-m", "dask", "scheduler", *local.split(), contact]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL, cwd=tmp_path) as scheduler:
        try:
            with distributed.Client(scheduler_file=str(contact), timeout=200, set_as_default=False) as client:
                address = client.scheduler.address
            line = f"-m beltrami converge --alpha 1 --sizes 200,400 --scheduler {address}".split()
            command = subprocess.Popen([sys.executable, *line], stderr=subprocess.PIPE, text=True)
            assert any("has no workers" in said for said in command.stderr)
        finally:
            scheduler.terminate()
    said = command.communicate(timeout=200)[1]
    assert (command.returncode, "--resume" in said, "Traceback" in said) == (2, True, False), said


def test_a_call_that_overruns_on_a_cluster_is_left(cluster):
    def overrun():
        has_ended = threading.Event()
        release = threading.Event()

        def stuck(points):
            release.wait(600)
            has_ended.set()

        try:
            Adapter.of(stuck, Normals(), None, 0.1).answer({"points": np.eye(3)}, 2)
        except Failure as failure:
            return [str(failure), has_ended.is_set()]
        finally:
            release.set()

    cluster.scale(1)
    found = bt.Runner(scheduler=cluster.scheduler_address).run([Task(overrun, (0,))])
    assert found == [
        ["the estimator is too slow: one call took over 0.1 s of CPU time, or 3 s by the clock", False]
    ]


def test_a_worker_with_other_source_is_refused(cluster, monkeypatch):
    digests = iter(["of the sender", "of the worker"])
    monkeypatch.setattr("beltrami._core.jobs.provenance.source_digest", lambda: next(digests))
    cluster.scale(1)
    with pytest.raises(bt.InputError, match="a worker's beltrami differs"):
        bt.Runner(scheduler=cluster.scheduler_address).run([Task(dict, (0,))])


def test_a_cluster_sends_warnings_back_and_leaves_the_filters_alone(cluster):
    """Its workers are threads of this process, so the filters that they see are ours."""

    def doubtful():
        errors.warn("a doubt")
        return id(warnings.filters)

    cluster.scale(1)
    runner = bt.Runner(scheduler=cluster.scheduler_address)
    with pytest.warns(bt.ReliabilityWarning, match="a doubt") as shown:
        assert runner.run([Task(doubtful, (0,))]) == [id(warnings.filters)]
    assert [each.filename for each in shown if each.category is bt.ReliabilityWarning] == [__file__]


def test_workers_end_with_a_parent_that_is_killed(tmp_path):
    code = """
import os, pathlib, time
from beltrami._core.jobs.runner import Runner, Task
def stay():
    pathlib.Path(str(os.getpid())).touch()
    time.sleep(600)
Runner(jobs=2).run([Task(stay, (number,)) for number in range(2)])
"""
    parent = psutil.Popen([sys.executable, "-c", code], cwd=tmp_path, stderr=subprocess.DEVNULL)
    while len(list(tmp_path.iterdir())) < 2 and parent.poll() is None:
        time.sleep(0.05)
    workers = [psutil.Process(int(path.name)) for path in tmp_path.iterdir()]
    parent.kill()
    parent.wait()
    for _ in range(60):
        left = [
            worker for worker in psutil.wait_procs(workers, 1)[1] if worker.status() != psutil.STATUS_ZOMBIE
        ]
        if not left:
            break
    for worker in left:
        worker.kill()
    assert (len(workers), left) == (2, [])


def test_a_quoted_path_is_one_word_on_windows():
    command = r'"C:\Program Files\R\Rscript.exe" C:\O' + "'" + r'Brien\a#1.R --out="{output}"'
    expected = [r"C:\Program Files\R\Rscript.exe", "C:\\O'Brien\\a#1.R", "--out={output}"]
    assert words_of(command, is_windows=True) == expected
    assert words_of(r"'my tool' a\ b #1", is_windows=False) == ["my tool", "a b", "#1"]
