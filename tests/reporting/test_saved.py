"""What was saved stays whole, and opens in every later version. The files in tests/saved must never change."""

import errno
import json
import os
from pathlib import Path

import jsonschema
import pytest

import beltrami as bt
from beltrami.convergence.claims.claim import Run
from beltrami.reporting.results import Results
from beltrami.testing import assert_converges

ROOT = Path(__file__).parents[2]
RESULTS, CHECK = ROOT / "tests/saved/results-1.json", ROOT / "tests/saved/check-1.json"
LATER = ROOT / "tests/saved/results-1-with-readings.json"


@pytest.mark.parametrize(("kind", "path"), [(Results, RESULTS), (Results, LATER), (bt.Check, CHECK)])
def test_format_1_opens_whole_and_a_newer_one_is_named(kind, path, tmp_path):
    data = json.loads(path.read_bytes())
    assert json.loads(json.dumps(kind.load(path).to_dict())) == data
    (tmp_path / "new.json").write_text(json.dumps(data | {"format": 2}))
    with pytest.raises(bt.InputError, match=r"has format 2; this version reads 1\. Upgrade"):
        kind.load(tmp_path / "new.json")


def test_stored_results_can_be_drawn(run):
    status, out, _ = run("report --out again", str(RESULTS))
    assert status == 0
    assert "The errata list one refuted statement of no recorded severity." in out
    assert "Not as expected: crashes" in out
    assert "(claims/mu-step.md)" in Path("again/README.md").read_text(encoding="utf-8")
    assert Path("again/figures/mu-step.png").exists()


def test_the_schema_describes_the_optional_keys():
    finding = bt.judge.reading("literal", bt.judge.agrees("", 1, 1, 0.1))
    details = {"title": "t", "origin": "ours", "tests": "both", "assumptions": "a", "amends": "other"}
    outcome = bt.claim("", id="full", **details)(lambda run: [finding, bt.judge.aside(finding)]).decide()
    data = Results.of(Run(), [outcome], []).to_dict()
    assert details.items() <= data["claims"][0].items()
    jsonschema.validate(data, json.loads((ROOT / "docs/results.schema.json").read_bytes()))


def test_a_stored_check_can_be_read_and_drawn(tmp_path):
    result = bt.Check.load(CHECK)
    assert str(result).startswith("FAILED: leaky")
    assert result.regressions(CHECK) == []
    assert len(result.plot(tmp_path / "a.png").lines) == 3


@pytest.mark.parametrize(
    "path", [RESULTS, LATER, ROOT / "reports/results.json"], ids=["example", "later", "report"]
)
def test_the_schema_describes_the_files(path):
    jsonschema.validate(
        json.loads(path.read_bytes()), json.loads((ROOT / "docs/results.schema.json").read_bytes())
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"style": "data"', '"style": "bold"'),
        ('"x": [', '"x": [1, '),
        ('"id": "', '"id": "../'),
        ('"seed": ', '"seed": [], "_": '),
    ],
)
def test_a_damaged_file_is_refused(run, old, new):
    Path("results.json").write_text(
        RESULTS.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8"
    )
    status, _, err = run("report results.json")
    assert (status, "is damaged" in err) == (2, True)


@pytest.mark.filterwarnings("ignore::beltrami.ReliabilityWarning")
@pytest.mark.parametrize(
    ("trouble", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "disk full"), 2)]
)
@pytest.mark.parametrize("line", ["verify kernel-tail --out a --seed", "sample circle --out a/b.csv --seed"])
def test_an_interrupt_or_a_full_disk_leaves_earlier_results(run, monkeypatch, line, trouble, status):
    def half_written(descriptor):
        os.ftruncate(descriptor, 10)
        raise trouble

    def contents():
        return {path: path.read_bytes() for path in Path("a").rglob("*") if path.is_file()}

    assert run(line, "1")[0] == 0
    before = contents()
    monkeypatch.setattr(os, "fsync", half_written)
    assert run(line, "2")[0] == status
    assert contents() == before


def test_a_folder_that_cannot_be_written_is_noticed_before_the_work(run):
    Path("own.py").write_text("import beltrami\n@beltrami.claim('')\ndef c(run): open('began', 'w')")
    status, _, err = run("verify --claims own.py --out own.py/report")
    assert (status, "cannot write" in err, Path("began").exists()) == (2, True, False)


@pytest.mark.parametrize(
    "evidence",
    [
        bt.judge.agrees(3, 1, 1, 0.1),
        bt.judge.agrees(bt.Sphere(), 1, 1, 0.1),
        bt.Panel("", "", "", [bt.Series(3, [1], [2])]),
    ],
    ids=["number", "manifold", "label"],
)
def test_evidence_that_cannot_be_saved_costs_only_its_own_claim(evidence, tmp_path):
    odd = bt.claim("", id="odd")(lambda run: [evidence]).decide()
    sound = bt.claim("", id="sound")(lambda run: [bt.judge.agrees("", 1, 1, 0.1)]).decide()
    Results.of(Run(), [odd, sound], []).save(tmp_path / "results.json")
    odd, sound = Results.load(tmp_path / "results.json").claims
    assert (odd.status, sound.verdict) == ("error", "confirmed")
    assert "only text and plain numbers" in odd.message


class FirstReleasesFit:
    """The widths that ``LocalPolynomial()`` took on clean clouds, when the baseline was saved."""

    def fit(self, points):
        widths = (6, 20) if points.shape[1] == 2 else (23, 40)
        self.narrow, self.wide = (
            bt.LocalPolynomial(neighbors=k, intercept=False).fit(points) for k in widths
        )
        return self

    def laplacian(self, values):
        return self.narrow.laplacian(values)

    def spectrum(self, k):
        return self.wide.spectrum(k)


def test_a_baseline_of_the_first_release_still_passes_for_its_estimator():
    baseline = ROOT / "tests/saved/baseline-1.json"
    assert assert_converges(FirstReleasesFit(), baseline=baseline).passed
    with pytest.raises(AssertionError, match="rose"):
        assert_converges(bt.LocalPolynomial(neighbors=40), baseline=baseline)
