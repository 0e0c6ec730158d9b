import json
import subprocess
import sys

import pytest

CLAIMS = """
import beltrami as bt

@bt.claim("<b>One</b> is | one.", expected="confirmed", formula=r"\\nonsense{")
def true(run):
    print("chatter")
    yield bt.judge.agrees("one", 1, 1, 0.1)
    yield bt.Panel("$title", "x", "y", [bt.Series("$\\\\bad$", [1, 2], [3, 4])])

@bt.claim("One is two.", expected="confirmed", formula="1 = 2")
def false(run):
    yield bt.judge.agrees("one", 1, 2, 0.1)

@bt.claim("Noise has mean zero.", expected="confirmed")
def noisy(run):
    yield bt.judge.agrees("noise", bt.Curve([1], [run.rng("noise").normal(size=4)]).last, 0, 1e-3)

@bt.claim("Nobody knows.")
def open_question(run):
    yield bt.judge.agrees("one", 1, 2, 0.1)

@bt.claim("It crashes.", expected="confirmed")
def crashes(run):
    yield bt.judge.agrees("one", 1 / 0, 1, 0.1)
"""


@pytest.fixture(autouse=True)
def _claims(tmp_path):
    (tmp_path / "mine.py").write_text(CLAIMS)


def test_converge(run, tmp_path):
    status, out, _ = run("converge --function x*y+z**3 --alpha 1 --sizes 1000,4k --json --plot out/a.pdf")
    found = json.loads(out)
    assert (status, found["sizes"]) == (0, [1000, 4000])
    assert found["errors"][0] == pytest.approx(0.58, abs=0.02)  # by Funk-Hecke, 0.56 without the noise
    assert found["rate"]["low"] < found["rate"]["slope"] < found["rate"]["high"] < 0
    assert (tmp_path / "out/a.pdf").exists()


def test_converge_makes_files_for_a_paper(run, tmp_path):
    looks = "--x-axis width --guide 1 --guide-style triangle --figure-size column --booktabs"
    status, _, _ = run(f"converge --alpha 1 --sizes 250,500 --plot a.pdf --save a.tex {looks}")
    assert status == 0
    assert b"/MediaBox [ 0 0 244.8 " in (tmp_path / "a.pdf").read_bytes()
    assert rf"$500$ & ${500**-0.2:.3f}$ &" in (tmp_path / "a.tex").read_text().split(r"\midrule")[1]


def test_converge_prints_a_table(run):
    line = "converge --manifold torus(3,1) --estimator local-polynomial --neighbors 4*N^(1/4) --sizes 500,1e3"
    status, out, _ = run(line)
    assert status == 0
    assert all(words in out for words in ("Torus(R=3, r=1)", "1,000", "slope -"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("converge --manifold sphear", "Did you mean 'sphere'"),
        ("converge --manifold torus --dim 3", "has dimension 2"),
        ("converge --manifold torus(1,2)", "R > r"),
        ("converge --manifold torus(3,1,1)", "takes (R, r)"),
        ("converge --estimator magic", "unknown estimator"),
        ("converge --function q", "unknown symbol"),
        ("converge --alpha 0", "alpha must be"),
        ("converge --t -1", "t must be"),
        ("converge --t nan", "t must be"),
        ("converge --degree 3", "--degree is not a setting"),
        ("converge --density z", "not positive"),
        ("converge --sizes 1,2", "too few"),
        ("converge --sizes 1,000,4,000", "commas separate"),
        ("converge --sizes ten", "must be a number"),
        ("converge --plot a.doc", "suffix"),
        ("converge --x-axis time", "x axis"),
        ("verify energi", "Did you mean 'energy'"),
        ("verify --out mine.py/report", "cannot write"),
        ("verify --claims absent.py", "cannot load"),
        ("report absent.json", "cannot read"),
        ("report mine.py", "not JSON"),
    ],
)
def test_bad_input_exits_with_2(run, line, cause):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize(
    ("names", "expected"),
    [("true open-question", 0), ("false", 1), ("noisy", 3), ("noisy false", 1), ("crashes", 1)],
)
def test_exit_status_of_verify(run, names, expected):
    assert run(f"verify {names} --claims mine.py")[0] == expected


def test_a_crash_loses_nothing_and_the_report_can_be_redrawn(run, tmp_path):
    found = json.loads(run("verify --claims mine.py --json --seed 4 --out first")[1])
    assert found == json.loads((tmp_path / "first/results.json").read_text())
    assert [c["verdict"] for c in found["claims"]][:3] == ["confirmed", "refuted", "inconclusive"]
    assert found["claims"][-1]["status"] == "error"
    assert run("report first --out second")[0] == 0
    page = (tmp_path / "second/index.html").read_text()
    assert "&lt;b&gt;One" in page
    assert "beltrami verify true --claims mine.py --seed 4" in page
    assert page.count('src="') == page.count('src="data:') == 2
    assert r"\<b\>One\</b\> is \| one." in (tmp_path / "second/claims/true.md").read_text()
    assert (tmp_path / "second/figures/true.png").read_bytes() == (
        tmp_path / "first/figures/true.png"
    ).read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format": 99}', "Upgrade"), ('{"format": 1}', "lacks 'seed'"), ("[]", "no format")],
)
def test_other_files_are_not_taken_for_results(run, tmp_path, content, cause):
    (tmp_path / "results.json").write_text(content)
    status, _, err = run("report results.json")
    assert status == 2
    assert cause in err


def test_list(run):
    listed = {
        claim["id"]: claim["expected"] for claim in json.loads(run("verify --list --json")[1])["claims"]
    }
    assert listed["energy-printed"] == "refuted"
    assert "hessian-rate" in run("verify hessian --list")[1]


def test_verify_resumes_from_what_was_decided_unless_that_was_edited(run, tmp_path):
    def verdict_and_file(flag=""):
        found = json.loads(run(f"verify kernel-tail --cells saved --json {flag}")[1])
        [cell] = (tmp_path / "saved").iterdir()
        return found["claims"][0]["verdict"], cell.stat().st_ino

    first = verdict_and_file()
    assert verdict_and_file("--resume") == first
    assert verdict_and_file() != first
    [cell] = (tmp_path / "saved").iterdir()
    cell.write_text(cell.read_text().replace('"confirmed"', '"refuted"'))
    assert verdict_and_file("--resume")[0] == "confirmed"


@pytest.mark.release
def test_workers_change_no_number(tmp_path):
    def findings(jobs):
        line = f"-m beltrami verify hessian-bound penalty-unweighted --json --jobs {jobs}".split()
        done = subprocess.run([sys.executable, *line], cwd=tmp_path, capture_output=True, check=True)
        return [
            [case["measured"] for case in claim["findings"]] for claim in json.loads(done.stdout)["claims"]
        ]

    assert findings(1) == findings(2)
