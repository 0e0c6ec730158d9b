import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import beltrami as bt
from beltrami.reporting.checks import folder

CODE = """
import beltrami as bt

def good(points):
    print("chatter")
    return bt.LocalPolynomial(neighbors=23).fit(points).operator()

def leaky(points, values):
    return good(points) @ values + 1e-3 * values

sharp = bt.LocalPolynomial(neighbors=15)

def crash(points, values):
    raise ValueError("\\x1b[31m<b>")

ring = bt.Case(bt.Torus(3, 1), name="ring")
balls = [bt.Case(bt.Sphere(), name="ball"), bt.Case(bt.Circle(), name="loop")]
nothing = []
"""
SAVED = Path(__file__).parents[1] / "saved"
DRAWN = {"check.png", "index.html", "junit.xml"}
QUICK = "--sizes 300,600,1200 --surfaces-only"


@pytest.fixture(autouse=True)
def _code(tmp_path):
    (tmp_path / "own.py").write_text(CODE)


@pytest.fixture
def asked(run, monkeypatch):
    """Holds the settings that reach ``check``, which gives a saved pass and measures nothing."""
    settings = {}

    def check(estimator, **given):
        settings.update(given)
        return bt.Check.load(SAVED / "baseline-1.json")

    monkeypatch.setattr(bt, "check", check)
    monkeypatch.setattr(folder, "draw_folder", lambda *_: "")
    shutil.copy(SAVED / "baseline-1.json", Path("before.json"))
    return settings


def names_in(path):
    return {file.name for file in Path(path).iterdir()}


def failures_in(path):
    return [test.get("name") for test in ElementTree.parse(path).findall(".//testcase[failure]")]


def test_a_pass_with_a_plan(run):
    status, out, _ = run(f"check own.py:good {QUICK} --target-error 0.1 --json")
    found = json.loads(out)
    assert (status, found["passed"], found["plan"]["case"]) == (0, True, "torus")
    assert json.loads(Path("beltrami-check/check.json").read_text())["diagnosis"] == found["diagnosis"]
    assert names_in("beltrami-check") == {"check.json", *DRAWN}
    assert (found["regressions"], failures_in("beltrami-check/junit.xml")) == ([], [])


@pytest.mark.release
def test_a_comparison_and_a_saved_counterexample(run):
    status, out, _ = run(f"check beltrami:LocalPolynomial own.py:leaky {QUICK} --out both")
    assert (status, "PASSED: LocalPolynomial" in out, "FAILED: leaky" in out) == (1, True, True)
    example = np.load("both/2/counterexample-constants.npz")
    assert example["points"].shape == (60, 3)
    np.testing.assert_allclose(example["found"] - example["expected"], 10, atol=1e-6)
    whole = {"1", "2", "comparison.png", "index.html", "junit.xml"}
    assert names_in("both") == {"comparison.json", *whole}
    assert names_in("both/1") == {"check.json", *DRAWN}
    assert failures_in("both/junit.xml") == ["verdict", "law: constants"]
    assert run("report both --out again")[0] == 0
    assert names_in("again") == whole
    for name in ("index.html", "junit.xml", "2/index.html"):
        assert Path("again", name).read_bytes() == Path("both", name).read_bytes()


@pytest.mark.release
def test_a_run_that_is_worse_than_its_baseline_fails_everywhere(run):
    assert run(f"check own.py:sharp {QUICK} --out before")[0] == 0
    line = "check own.py:good --surfaces-only --baseline before/check.json --out after"
    status, out, _ = run(line)
    assert (status, out.startswith("FAILED"), "PASSED" in out, "Worse: " in out) == (1, True, False, True)
    assert not bt.Check.load("after/check.json").passed
    assert "<title>FAILED" in Path("after/index.html").read_text(encoding="utf-8")
    assert failures_in("after/junit.xml") == ["verdict", "baseline"]
    status, out, _ = run(f"{line} --json")
    found = json.loads(out)
    assert (status, found["passed"], found["plan"]) == (1, False, None)
    assert found["regressions"] == found["worse"] != []


@pytest.mark.release
def test_a_baseline_that_is_met_is_a_test_that_passes(run):
    assert run(f"check own.py:good {QUICK}")[0] == 0
    Path("beltrami-check/check.json").rename("before.json")
    assert run("check own.py:good --surfaces-only --baseline before.json")[0] == 0
    bt.write_junit(bt.Check.load("beltrami-check/check.json"), "junit.xml")
    words = ElementTree.parse("junit.xml").findtext(".//testcase[@name='baseline']/system-out")
    assert words == "no worse than before.json"


@pytest.mark.parametrize("flag", ["--seed 1", "--sizes 100,200,300", "--quantity normals", "--expected 2"])
def test_a_baseline_of_other_clouds_is_refused_before_the_work(run, flag):
    baseline = Path(__file__).parents[1] / "saved/check-1.json"
    Path("never.py").write_text("def never(points):\n    open('started', 'w').close()")
    status, _, err = run(f"check never.py:never {flag} --baseline", str(baseline))
    assert (status, "the baseline has" in err, Path("started").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("targets", "place"), [("own.py:good", "out"), ("own.py:good own.py:sharp", "out/2")]
)
def test_a_baseline_is_never_overwritten(run, asked, targets, place):
    bt.Check.load("before.json").save(f"{place}/check.json")
    status, _, err = run(f"check {targets} --baseline {place}/check.json --out out")
    assert (status, "overwrite its baseline" in err) == (2, True)


def test_a_crash_leaves_a_page_and_no_earlier_plot(run):
    Path("check.png").touch()
    assert run(f"check own.py:crash {QUICK} --out .")[0] == 1
    assert "sense: pointwise" in failures_in("junit.xml")
    assert "&lt;b&gt;" in Path("index.html").read_text(encoding="utf-8")
    assert not Path("check.png").exists()


@pytest.mark.parametrize("flag", ["", "--json"])
def test_the_result_is_printed_and_saved_though_drawing_fails(run, flag):
    Path("out/junit.xml").mkdir(parents=True)
    status, out, err = run(f"check own.py:crash {QUICK} --out out {flag}")
    assert (status, "cannot write" in err) == (2, True)
    assert "refuted" in out
    assert not bt.Check.load("out/check.json").passed


@pytest.mark.parametrize(
    ("text", "conditions"),
    [
        ("all", "all"),
        ("noise,edges", "noise,edges"),
        ("noise=0.3, edges,outliers=1/50,", {"noise": 0.3, "edges": None, "outliers": 0.02}),
    ],
)
def test_conditions_are_passed_on(run, asked, text, conditions):
    assert run("check own.py:good --conditions", text)[0] == 0
    assert (asked["conditions"], "cases" in asked) == (conditions, False)


def test_cases_are_passed_on(run, asked):
    assert run("check own.py:good --case own.py:ring --case own.py:balls")[0] == 0
    assert [case.name for case in asked["cases"]] == ["ring", "ball", "loop"]
    assert "conditions" not in asked


def test_report_draws_a_saved_check_of_any_name(run):
    status, out, _ = run("report --out drawn", str(SAVED / "check-1.json"))
    assert (status, out.startswith("FAILED: leaky"), names_in("drawn")) == (0, True, DRAWN)
    shutil.copy(SAVED / "check-1.json", "drawn/check.json")
    status, out, _ = run("report drawn --json")
    assert (status, json.loads(out)["estimator"]) == (0, "leaky")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no results.json, check.json, comparison.json"),
        ({"check.json": "[]"}, "not a results file of `check`"),
        ({"check.json": '{"format": 2}'}, "Upgrade beltrami"),
        ({"comparison.json": '{"format": 1, "checks": {}}'}, "at least one check"),
        ({"check.json": "", "comparison.json": ""}, "name one of the files"),
    ],
)
def test_report_refuses_what_it_cannot_draw(run, files, cause):
    for name, text in files.items():
        Path(name).write_text(text)
    status, _, err = run("report .")
    assert (status, cause in err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name an estimator"),
        ("own.py", "MODULE:NAME"),
        ("own.py:god", "Did you mean 'good'"),
        ("absent:good", "cannot load absent"),
        ("--command ./absent", "no program"),
        ("own.py:good --baseline own.py", "not JSON"),
        ("own.py:good --conditions noise=much", "the level of noise must be a number"),
        ("own.py:good --case own.py", "name a case as"),
        ("own.py:good --case own.py:good", "takes a Case"),
        ("own.py:good --case own.py:nothing", "takes a Case"),
    ],
)
def test_bad_input_exits_with_2(run, arguments, cause):
    status, out, err = run(f"check {arguments}")
    assert (status, out, cause in err) == (2, "", True)
