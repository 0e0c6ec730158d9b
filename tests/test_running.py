"""Ordinary surroundings: quotas, forks, interrupts, full disks, and arrays from other libraries."""

import multiprocessing
import sys
import time
import types

import numpy as np
import pandas as pd
import psutil
import pytest
import typer
from oracles import relative_error

import beltrami as bt
from beltrami._core import errors
from beltrami._core.machine import memory, threads
from beltrami.cli import app

POINTS = bt.Sphere().sample(600, rng=0).points
VALUES = POINTS[:, 0] * POINTS[:, 1]
HIDDEN = np.arange(600) >= 30
LABELS = np.where(HIDDEN, np.nan, POINTS[:, 0])
CLASSES = (POINTS[:, 2] > 0) * 1


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Lays out control groups on a machine with 0.4 GB free, and makes this process a member."""

    def make(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "membership")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=4e8))
    return make


def test_a_limit_above_the_own_group_counts_with_what_siblings_use(groups):
    files = {"slice/job/step/memory.max": "max\n", "slice/job/memory.max": "1000000000\n"}
    files |= {
        "slice/job/memory.current": "900000000\n",
        "slice/job/memory.stat": "anon 1\ninactive_file 200000000\n",
    }
    groups("0::/slice/job/step\n", files)
    assert memory.available() == 3e8
    with pytest.raises(bt.InputError, match=r"0\.3 GB are free"):
        bt.Sphere().sample(10**8)


def test_the_first_version_of_control_groups_in_a_container(groups):
    files = {"memory/memory.limit_in_bytes": "500", "memory/memory.usage_in_bytes": "100"}
    groups("5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n", files)
    assert memory.available() == 400


def test_no_groups_are_no_limit(groups):
    assert memory.available() == 4e8


def test_the_threads_keep_to_the_cores_that_joblib_allows(monkeypatch):
    """Its count holds a container's quota, and this variable likewise."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert threads._cores.__wrapped__() == 1


def test_a_batch_job_sets_the_threads(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert threads.thread_count() == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.parametrize("route", ["fourier", "chebyshev", "tree", "tiles"])
def test_a_forked_child_sums_as_its_parent(route):
    points = bt.Circle().sample(30_000 if route != "tiles" else 2000, rng=0).points
    fitted = bt.PointCloudLaplacian(1e-3 if route != "tree" else 1e-6, route=route).fit(points)
    expected = fitted.laplacian(points[:, 0])

    def again():
        refitted = fitted.unfitted().fit(points)
        sys.exit(any(not np.allclose(each.laplacian(points[:, 0]), expected) for each in (fitted, refitted)))

    child = multiprocessing.get_context("fork").Process(target=again)
    child.start()
    child.join(120)
    status = child.exitcode
    child.kill()
    assert status == 0


def test_threads_treat_warnings_as_their_caller_does(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    with errors.collected() as warnings:
        threads.map_blocks(lambda part: errors.warn(f"block {part.start}"), 3, 1)
    assert sorted(map(str, warnings)) == ["block 0", "block 1", "block 2"]


def test_an_interrupt_leaves_the_blocks_that_have_not_begun():
    begun = []

    def work(part):
        begun.append(part)
        if part.start == 0:
            raise KeyboardInterrupt
        time.sleep(0.05)

    with pytest.raises(KeyboardInterrupt):
        threads.map_blocks(work, 2000, 1)
    assert len(begun) < 1000


@pytest.mark.filterwarnings("error::beltrami.CostWarning")
@pytest.mark.parametrize(
    "job",
    [
        lambda x: bt.PointCloudLaplacian(1.0, route="direct").fit(np.tile(x, (500, 1))),
        lambda x: (
            bt.LocalPolynomial(neighbors=50_000, dim=2).fit(np.tile(x, (100, 1))).laplacian(np.zeros(60_000))
        ),
        lambda x: bt.LipschitzClassifier().fit(x, np.arange(600) % 26),
    ],
    ids=["kernel", "local fit", "classifier"],
)
def test_a_long_job_says_so_first(job):
    with pytest.raises(bt.CostWarning, match=r"will take about \d+ (minutes|GB)"):
        job(POINTS)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bt.LipschitzClassifier().fit(POINTS, np.ma.array(CLASSES, mask=HIDDEN)),
        lambda: bt.LipschitzClassifier().fit(np.ma.masked_greater(POINTS, 0.9), CLASSES),
        lambda: bt.LipschitzRegressor().fit(np.ma.masked_greater(POINTS, 0.9), LABELS),
        lambda: bt.LipschitzRegressor().fit(POINTS, LABELS).predict(np.ma.masked_greater(POINTS, 0.9)),
        lambda: next(bt.LabelledKFold().split(POINTS, np.ma.array(CLASSES, mask=HIDDEN))),
        lambda: bt.LocalPolynomial().fit(list(np.ma.masked_greater(POINTS, 0.9))),
        lambda: bt.LocalPolynomial().fit(POINTS).laplacian(VALUES, at=np.ma.masked_equal([1, 2], 2)),
    ],
)
def test_a_mask_is_refused(call):
    with pytest.raises(bt.InputError, match="masked entries"):
        call()


@pytest.mark.parametrize("dtype", ["string", "Int64", "category", "boolean"])
def test_the_missing_values_of_pandas_are_unlabelled(dtype):
    expected = bt.LipschitzClassifier().fit(POINTS, np.where(HIDDEN, -1, CLASSES))
    found = bt.LipschitzClassifier().fit(POINTS, pd.Series(CLASSES).astype(dtype).mask(HIDDEN))
    np.testing.assert_array_equal(found.transduction_.astype(int), expected.transduction_)


@pytest.mark.parametrize("fit", [bt.LocalPolynomial().fit, lambda x: bt.LipschitzRegressor().fit(x, LABELS)])
def test_a_missing_coordinate_is_refused(fit):
    with pytest.raises(bt.InputError):
        fit(pd.DataFrame(POINTS, dtype="Float64").mask(POINTS > 0.9))


def test_tensors_that_need_gradients_give_the_answer():
    torch = pytest.importorskip("torch")
    points, values, labels = (torch.tensor(each, requires_grad=True) for each in (POINTS, VALUES, LABELS))
    expected = bt.LocalPolynomial().fit(POINTS).laplacian(VALUES, at=POINTS[:5])
    np.testing.assert_array_equal(bt.LocalPolynomial().fit(points).laplacian(values, at=points[:5]), expected)
    constants = [
        bt.LipschitzRegressor().fit(*data).lipschitz_ for data in ((points, labels), (POINTS, LABELS))
    ]
    assert constants[0] == constants[1]


@pytest.mark.parametrize(
    "estimate",
    [
        lambda s: bt.PointCloudLaplacian().fit(s * POINTS).laplacian(VALUES),
        lambda s: bt.PointCloudLaplacian(0.1 * s**2, route="chebyshev").fit(s * POINTS).laplacian(VALUES),
        lambda s: bt.PointCloudLaplacian(0.1 * s**2, route="fourier").fit(s * POINTS).laplacian(VALUES),
        lambda s: bt.LocalPolynomial().fit(s * POINTS).laplacian(VALUES),
        lambda s: bt.LocalPolynomial().fit(s * POINTS).spectrum(4).values,
        lambda s: bt.GraphLaplacian(20).fit(s * POINTS).laplacian(VALUES),
    ],
)
def test_extreme_units_give_the_answer_or_a_refusal(estimate):
    for scale in (1e-100, 1e100):
        assert relative_error(estimate(scale) * scale**2, estimate(1.0)) < 1e-5
    for scale in (1e-150, 1e150):
        with pytest.raises(bt.InputError, match="the units"):
            estimate(scale)


@pytest.mark.parametrize("estimator", [bt.GraphLaplacian(20), bt.LocalPolynomial(neighbors=20)], ids=repr)
def test_a_fit_that_fails_leaves_the_earlier_one(estimator):
    before = estimator.fit(POINTS).laplacian(VALUES, at=POINTS[:3], at_values=VALUES[:3])
    with pytest.raises(bt.InputError):
        estimator.fit(POINTS[:10])
    np.testing.assert_array_equal(estimator.laplacian(VALUES, at=POINTS[:3], at_values=VALUES[:3]), before)


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("converge --alpha 1 --sizes 200,400 --plot taken.png", "slope"),
        ("estimate cloud.npy --quantity normals --out normals.csv --plot taken.png", "neighbors = "),
        ("audit cloud.npy --quantity normals --plot taken.png", "normals"),
    ],
)
def test_results_are_printed_though_the_plot_cannot_be_written(run, monkeypatch, line, printed):
    def full(*_, **__):
        raise bt.InputError("cannot write: No space left on device")

    np.save("cloud.npy", POINTS)
    monkeypatch.setattr("beltrami.plotting.figures.save", full)
    status, out, err = run(line)
    assert (status, printed in out, "No space left" in err) == (2, True, True)


def test_a_star_in_a_formula_is_no_pattern_of_file_names(monkeypatch):
    asked = {}
    monkeypatch.setattr(typer.Typer, "__call__", lambda *_, **settings: asked.update(settings))
    app.main([])
    assert asked["windows_expand_args"] is False
