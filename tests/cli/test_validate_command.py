"""``beltrami validate`` as a gate, and requirements in ``beltrami audit``."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from pca import pca

import beltrami as bt

REQUIREMENT = """
quantity = "normals"
within = "5 deg"
share = 0.6
spacing = 0.08

[[case]]
shape = "block.stl"
noise = 0.001
"""
MINE = """
import numpy as np
from pca import pca

narrow, wide = pca(10), pca(200)

def holes(points):
    return np.where(points[:, :1] > 0.8, np.nan, pca(10)(points))
"""
ASKED = "validate --requirement spec/requirement.toml --no-headroom"


@pytest.fixture(autouse=True)
def _files(run):
    Path("spec").mkdir()
    Path("spec/requirement.toml").write_text(REQUIREMENT)
    trimesh.creation.box((2, 1.5, 1)).export("spec/block.stl")
    Path("mine.py").write_text(MINE)


def failures(folder):
    tests = ElementTree.parse(f"{folder}/junit.xml").iter("testcase")
    return [(test.get("classname"), test.get("name")) for test in tests if test.find("failure") is not None]


def test_a_pass_then_serves_as_a_baseline_and_is_drawn_again(run):
    status, out, _ = run(f"{ASKED} mine.py:narrow --out a --headroom")
    assert (status, failures("a"), "more noise" in out, "creases" in out) == (0, [], True, True)
    same = bt.validate(pca(10), **bt.read_requirement("spec/requirement.toml"), headroom=False)
    assert bt.Validation.load("a/validation.json").interval == same.interval
    assert run(f"{ASKED} mine.py:narrow --out a --baseline a/validation.json")[0] == 2
    assert run(f"{ASKED} mine.py:wide --out b --baseline a/validation.json")[0] == 1
    assert failures("b")[-1] == ("normals", "baseline")
    assert run("report a --out again")[0] == 0
    assert Path("again/index.html").read_text(encoding="utf-8").count("<img") == 2


def test_several_settings_give_a_table_and_a_failure_takes_precedence(run):
    status, out, _ = run(f"{ASKED} mine.py:pca --widths 10,200 --out a --json")
    assert (status, [each["passed"] for each in json.loads(out)["validations"].values()]) == (
        1,
        [True, False],
    )
    assert failures("a") == [
        ("mine.py:pca(200)", "verdict"),
        ("mine.py:pca(200)", "case: block.stl, noise 0.001"),
    ]
    assert bt.Validations.load("a/validations.json").passing == ["mine.py:pca(10)"]
    assert len(Path("a/validations.csv").read_text(encoding="utf-8").splitlines()) == 3


def test_a_program_with_flags_alone_and_a_budget_that_is_spent(run):
    Path("flat.py").write_text("import sys\nopen(sys.argv[2], 'w').write('2.0')")
    line = "validate --quantity dimension --shape sphere(radius=0.1) --size 50 --within 0.1 --max-clouds 4"
    status, out, _ = run(
        line, "--command", f"{Path(sys.executable).as_posix()} flat.py {{points}} {{output}}"
    )
    assert (status, out.startswith("INCONCLUSIVE")) == (3, True)


def test_names_stay_text(tmp_path):
    name = "=1+1 <script>alert(1)</script> $\\bad$ \x1b"
    case = bt.Case(bt.Sphere(), name=name)
    one = bt.validate(pca(9), "normals", case, size=99, rms="30 deg", headroom=False)
    crashed = bt.validate(lambda points: 1 / 0, "normals", case, size=99, rms="30 deg")
    result = bt.Validations({name: replace(one, estimator=name), "crashed": crashed})
    page = bt.write_page(result, tmp_path / "a.html").read_text(encoding="utf-8")
    assert ("<script>" in page, "&lt;script&gt;" in page, "ZeroDivisionError" in page) == (False, True, True)
    assert (
        ElementTree.parse(bt.write_junit(result, tmp_path / "a.xml")).find("testsuite").get("name")[:20]
        == name[:20]
    )
    assert result.table().to_csv().splitlines()[1].startswith("'=1+1")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("spacing", "spaceing", "Did you mean 'spacing'"),
        ("0.08", '"3 mm"', "spacing must be a number"),
        ("0.08", "0,08", "not TOML"),
        ('"5 deg"', "5", "is an angle"),
        ("noise = 0.001", "noise = 0.001\nsize = 9", "above the first [[case]]"),
        ("noise", "nosie", "Did you mean 'noise'"),
        ("[[case]]", "[case]", "each headed [[case]]"),
        ("block.stl", "gone.stl", "gone.stl"),
        ('quantity = "normals"', "", "names no quantity"),
    ],
)
def test_a_bad_file_is_refused(run, old, new, words):
    Path("spec/requirement.toml").write_text(REQUIREMENT.replace(old, new))
    status, _, err = run(f"{ASKED} mine.py:narrow")
    assert (status, words in err) == (2, True), err


def test_a_file_from_windows_is_read():
    Path("spec/windows.toml").write_text(REQUIREMENT, encoding="utf-8-sig", newline="\r\n")
    assert bt.read_requirement("spec/windows.toml") == bt.read_requirement("spec/requirement.toml")


@pytest.mark.parametrize(
    "gate", ["--requirement spec/requirement.toml --share 95%", "--quantity normals --max-error 0.2"]
)
def test_an_audit_fails_for_missing_answers(run, gate):
    np.save("ball.npy", bt.Sphere().sample(2000, rng=0).points)
    assert run(f"audit ball.npy --estimator mine.py:narrow {gate}")[0] == 0
    status, out, _ = run(f"audit ball.npy --estimator mine.py:holes {gate}")
    assert (status, "have no answer" in out.splitlines()[-1]) == (1, True)
