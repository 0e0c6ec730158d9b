import json
from pathlib import Path

import numpy as np
import pytest

CODE = """
import beltrami as bt

def good(points):
    print("chatter")
    return bt.LocalPolynomial(neighbors=23).fit(points).operator()

def leaky(points, values):
    return good(points) @ values + 1e-3 * values
"""
QUICK = "--sizes 300,600,1200 --surfaces-only"


@pytest.fixture(autouse=True)
def _code(tmp_path):
    (tmp_path / "own.py").write_text(CODE)


def test_a_pass_with_a_plan(run):
    status, out, _ = run(f"check own.py:good {QUICK} --target-error 0.1 --json")
    found = json.loads(out)
    assert (status, found["passed"], found["plan"]["case"]) == (0, True, "torus")
    assert json.loads(Path("beltrami-check/check.json").read_text())["diagnosis"] == found["diagnosis"]


def test_a_comparison_and_a_saved_counterexample(run):
    status, out, _ = run(f"check beltrami:LocalPolynomial own.py:leaky {QUICK} --out both")
    assert (status, "PASSED: LocalPolynomial" in out, "FAILED: leaky" in out) == (1, True, True)
    example = np.load("both/2/counterexample-constants.npz")
    assert example["points"].shape == (60, 3)
    np.testing.assert_allclose(example["found"] - example["expected"], 10, atol=1e-6)
    assert Path("both/comparison.png").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name an estimator"),
        ("own.py", "MODULE:NAME"),
        ("own.py:god", "Did you mean 'good'"),
        ("absent:good", "cannot load absent"),
        ("--command ./absent", "no program"),
        ("own.py:good --baseline own.py", "not JSON"),
    ],
)
def test_bad_input_exits_with_2(run, arguments, cause):
    status, out, err = run(f"check {arguments}")
    assert (status, out, cause in err) == (2, "", True)
