"""A resumed run gives the numbers of a fresh one, and measures only what it has to."""

import dataclasses
import json
import os
import subprocess
import sys
import threading
import time
import types

import numpy as np
import pytest

import beltrami as bt
from beltrami._core.jobs import provenance
from beltrami.convergence.claims import select
from beltrami.convergence.claims.claim import Run
from beltrami.convergence.claims.decide import decide_all
from beltrami.convergence.measure.loop import Cell, curves

F = bt.Sphere().function("x*y + x")
KERNEL = bt.PointCloudLaplacian(t=0.1)
SPHERE = bt.Case(bt.Sphere(), functions=["x"], name="sphere")
QUICK_CHECK = {"sizes": [100, 150, 200], "cases": [SPHERE], "laws": (), "spectral": False}


class Multiple:
    """An estimator of the user's own."""

    def __init__(self, factor):
        self.factor = factor

    def fit(self, points):
        pass

    def laplacian(self, values):
        return self.factor * values


@pytest.fixture
def resuming(tmp_path):
    return bt.Runner(folder=tmp_path, resume=True, label="v1")


def errors(runner, **changes):
    settings = {"estimator": KERNEL, "function": F, "sizes": [100, 200], "replicates": 1, "rng": 0}
    return bt.study(**settings | changes, runner=runner).errors.tolist()


def saved(runner):
    """A file that is written again gets a new inode."""
    return {path: path.stat().st_ino for path in sorted(runner.folder.iterdir())}


@pytest.mark.parametrize(
    "change",
    [
        {"estimator": bt.PointCloudLaplacian(t=0.2)},
        {"function": bt.Sphere().function("x*y")},
        {"function": bt.Sphere(radius=1.1).function("x*y + x")},
        {"quantity": "energy"},
        {"density": "2 + x"},
        {"sampling": "grid"},
        {"noise": 0.01},
        {"value_noise": 0.01},
        {"expected": bt.Limit(2)},
        {"scored": 50},
        {"rng": 1},
    ],
    ids=lambda change: next(iter(change)),
)
def test_every_argument_of_a_study_is_in_the_key(resuming, change):
    assert errors(resuming) != errors(resuming, **change) == errors(None, **change)


@pytest.mark.parametrize(
    "change",
    [
        {"estimator": bt.DiffusionLaplacian(t=0.2)},
        {"manifold": bt.Sphere(radius=1.1)},
        {"modes": 9},
        {"density": "2 + x"},
        {"sampling": "quasi-random"},
        {"noise": 0.01},
    ],
    ids=lambda change: next(iter(change)),
)
def test_every_argument_of_a_spectral_study_is_in_the_key(resuming, change):
    def spectral_errors(runner, **changes):
        settings = {"estimator": bt.DiffusionLaplacian(t=0.1), "manifold": bt.Sphere(), "modes": 4} | changes
        found = bt.spectral_study(**settings, sizes=[100, 150], replicates=1, rng=0, runner=runner)
        return found.eigenvalues.errors

    spectral_errors(resuming)
    np.testing.assert_allclose(spectral_errors(resuming, **change), spectral_errors(None, **change))


def test_a_label_is_added_to_the_key_and_replaces_nothing(resuming):
    first = errors(resuming, estimator=Multiple(-2))
    before = saved(resuming)
    assert errors(resuming, estimator=Multiple(-2)) == first
    assert saved(resuming) == before
    assert errors(resuming, estimator=Multiple(-3)) == errors(None, estimator=Multiple(-3))
    errors(dataclasses.replace(resuming, label="v2"), estimator=Multiple(-2))
    assert len(saved(resuming)) == 3 * len(before)


@pytest.mark.parametrize(("label", "words"), [(None, "only under a label"), ("v1", "cannot be pickled")])
def test_code_that_cannot_be_known_again_is_not_saved_and_that_is_said(resuming, label, words):
    lock = threading.Lock()

    class Locked(Multiple):
        def fit(self, points):
            return lock.locked()

    with pytest.warns(bt.ReliabilityWarning, match=words):
        errors(dataclasses.replace(resuming, label=label), estimator=Locked(-2))
    assert not saved(resuming)


SCRIPT = """
import beltrami as bt
from helper import scaled

class Mine:
    def fit(self, points):
        pass

    def laplacian(self, values):
        return scaled(values)

runner = bt.Runner(folder="cells", resume=True, label="v1")
f = bt.Sphere().function("x")
for estimator in (Mine(), lambda points, values: scaled(values)):
    print(bt.study(estimator, f, sizes=SIZES, replicates=1, rng=0, runner=runner).errors[0])
"""


def test_a_script_resumes_until_the_code_that_it_calls_is_edited(tmp_path):
    """On the sphere Δx = -2x, so the relative error of -3x is 1/2, and that of -2.5x is 1/4."""
    cells = bt.Runner(folder=tmp_path / "cells")

    def errors_of_script(factor, sizes):
        (tmp_path / "helper.py").write_text(f"def scaled(values): return {factor} * values")
        (tmp_path / "script.py").write_text(SCRIPT.replace("SIZES", str(sizes)))
        printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path)
        return [float(word) for word in printed.split()]

    assert errors_of_script(-3, [100, 200]) == pytest.approx([0.5, 0.5])
    before = saved(cells)
    assert errors_of_script(-3, [100, 200, 300]) == pytest.approx([0.5, 0.5])
    assert (len(before), len(saved(cells))) == (4, 6)
    assert before.items() <= saved(cells).items()
    assert errors_of_script(-2.5, [100, 200]) == pytest.approx([0.25, 0.25])


def test_compare_keeps_estimators_apart_under_one_label(resuming):
    def times(factor):
        return lambda points, values: factor * values

    def scales(runner):
        found = bt.compare({"plain": times(-2), "negated": times(2)}, **QUICK_CHECK, runner=runner)
        return [result.cells["sphere"][0]["scale"] for result in found.checks.values()]

    assert scales(resuming) == pytest.approx([1, -1])
    before = saved(resuming)
    assert scales(resuming) == pytest.approx([1, -1])
    assert saved(resuming) == before


def test_the_form_of_an_estimator_is_in_the_key(resuming):
    def either(points, values=None):
        return 2 * np.eye(len(points)) if values is None else -2 * values

    found = [bt.check(either, form=form, **QUICK_CHECK, runner=resuming) for form in ("function", "matrix")]
    assert [result.cells["sphere"][0]["scale"] for result in found] == pytest.approx([1, -1])


def test_a_failure_in_a_check_is_not_saved(resuming):
    def starved(points, values):
        raise MemoryError

    assert bt.check(starved, **QUICK_CHECK, runner=resuming).problems
    assert not saved(resuming)


def test_a_claim_is_known_by_more_than_its_id(resuming):
    [claim] = select(["kernel-tail"])
    reworded = dataclasses.replace(claim, statement="Other words.")
    outcomes = [next(decide_all([each], Run(), resuming)) for each in (claim, reworded)]
    assert [outcome.statement for outcome in outcomes] == [claim.statement, "Other words."]


def with_another_error(text):
    cell = json.loads(text)
    return text.replace(str(cell["result"]["metrics"]["pointwise"]), "0.001")


DAMAGE = {
    "cut short": lambda text, other: text[:-20],
    "empty": lambda text, other: "",
    "an edited number": lambda text, other: with_another_error(text),
    "a list": lambda text, other: "[1, 2]",
    "a number": lambda text, other: "3",
    "nested too deeply": lambda text, other: "[" * 100_000,
    "another cell": lambda text, other: other,
    "bare numbers": lambda text, other: '{"error": 0.001, "largest": 0.001, "flagged": 0.0}',
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cell_is_measured_again(resuming, damage):
    right = errors(resuming)
    path, other = saved(resuming)
    whole = path.read_text()
    path.write_text(DAMAGE[damage](whole, other.read_text()))
    assert errors(resuming) == right
    assert path.read_text() == whole


@pytest.fixture
def source(tmp_path_factory, monkeypatch):
    """One file that stands for the package's source, in a process that began a minute ago."""
    path = tmp_path_factory.mktemp("package") / "module.py"
    path.write_text("factor = 1")
    os.utime(path, (0, 0))
    process = types.SimpleNamespace(create_time=lambda: time.time() - 60)
    monkeypatch.setattr(provenance, "psutil", types.SimpleNamespace(Process=lambda: process))
    monkeypatch.setattr(provenance, "_source_files", lambda: {path.name: path})
    monkeypatch.setattr(provenance, "source_digest", provenance.source_digest.__wrapped__)
    return path


def test_other_source_has_other_cells(resuming, source):
    errors(resuming)
    source.write_text("factor = 2")
    os.utime(source, (0, 0))
    errors(resuming)
    assert len(saved(resuming)) == 4


def test_source_that_is_edited_under_a_running_process_saves_nothing(resuming, source):
    source.write_text("factor = 2")
    with pytest.warns(bt.ReliabilityWarning, match="source has changed"):
        errors(resuming)
    assert not saved(resuming)


def test_curves_carry_the_share_of_points_that_had_no_estimate():
    class Patchy(Multiple):
        def laplacian(self, values):
            return np.where(np.arange(len(values)) < 10, np.nan, values)

    assert bt.study(Patchy(1), F, sizes=[100, 200], rng=0).curve.missing == pytest.approx([0.1, 0.05])
    results = [{"error": 1, "flagged": share} for share in (0.2, 0.4, 0)]
    assert curves(map(Cell, [1, 1, 2], results))["error"].missing == pytest.approx([0.3, 0])
