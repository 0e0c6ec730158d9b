"""A study says when its replicates disagree wildly."""

import numpy as np
import pytest

import beltrami as bt
from beltrami.cli import study_output
from beltrami.convergence.studies.disagreement import disagree

F = bt.Sphere().function("x*y")  # its Laplacian is -6 times itself, and its mean squared gradient is 0.4
SIZES = [200, 400, 800]


def scripted(errors, exact=lambda values: -6 * values):
    """Give an estimator whose relative errors on the clouds of 400 points are these, and otherwise 0.01."""
    remaining = iter(errors)
    return lambda points, values: exact(values) * (1 + (next(remaining) if len(points) == 400 else 0.01))


def test_one_cloud_with_forty_times_the_error_shows_everywhere(tmp_path, capsys):
    study = bt.study(scripted([0.01, 0.4, 0.01]), F, sizes=SIZES, replicates=3, rng=0)
    study.save(tmp_path / "study.json")
    study = bt.Study.load(tmp_path / "study.json")
    assert (study.disagreeing, study.status.name) == ([400], "ERRATIC")
    assert "N = 400: the errors of its 3 clouds run from 0.01 to 0.4 (replicate 1)" in study.notes[1]
    assert ["disagree" in line for line in repr(study).splitlines() if "  error" in line] == [
        False,
        True,
        False,
    ]
    assert study.table()["replicates disagree"] == bt.table({"a": study})["a: replicates disagree"]
    assert study.table()["replicates disagree"] == [False, True, False]
    assert r"\,The replicates disagree" in bt.table([study]).to_latex()
    ax = bt.plot({"mine": study}, tmp_path / "a.pdf")
    (crosses,) = (line for line in ax.lines if line.get_marker() == "x")
    assert crosses.get_xydata() == pytest.approx(np.array([[400, 0.01], [400, 0.4], [400, 0.01]]))
    assert "disagree" in ax.get_legend().get_texts()[1].get_text()
    study_output.show(study, None)
    printed = capsys.readouterr().out
    assert [line.split()[0] for line in printed.splitlines() if line.strip().endswith("yes")] == ["400"]
    assert study.notes[1] in printed


@pytest.mark.parametrize(
    ("quantity", "errors", "sizes"),
    [
        ("laplacian", [0.01, 0.05, 0.02], []),
        ("laplacian", [0.4, 0.01, 0.4], [400]),
        ("laplacian", [0, 1e-13, 1e-15], []),
        ("energy", [0.01, 0.00001, 0.02], []),
        ("energy", [0.01, 0.4, 0.01], [400]),
    ],
)
def test_only_the_error_of_one_number_may_be_small_by_luck(quantity, errors, sizes):
    estimator = scripted(errors) if quantity == "laplacian" else scripted(errors, lambda values: 0.4)
    study = bt.study(estimator, F, quantity, SIZES, replicates=3, rng=0)
    assert study.replicate_errors[1] == pytest.approx(errors, abs=1e-7)
    assert study.disagreeing == sizes
    assert ("disagree" in repr(study)) == bool(sizes)


def test_errors_that_are_normal_about_zero_seldom_disagree():
    draws = np.abs(np.random.default_rng(0).normal(size=(20_000, 3)))
    # Two of three lie below a twentieth of the third, x, with a chance of about 3 (2/π) E[x²] / 20².
    assert np.mean([disagree(errors, is_pointwise=False) for errors in draws]) == pytest.approx(
        0.0048, abs=0.0015
    )


def test_a_bandwidth_study_says_at_which_width(tmp_path):
    errors = {1: [0.1, 0.1, 5], 2: [0.005] * 3, 3: [0.1] * 3}
    sweep = bt.bandwidth_study(
        lambda width: scripted(errors[width]), F, [1, 2, 3], [400], replicates=3, rng=0
    )
    sweep.save(tmp_path / "sweep.json")
    sweep = bt.BandwidthStudy.load(tmp_path / "sweep.json")
    assert "disagree at N = 400 and the width 1:" in repr(sweep)
    assert sweep.table()["replicates disagree"] == [True, False, False]
    assert [list(each.y) for each in sweep.panel().series if each.style == "crosses"] == [
        pytest.approx(errors[1])
    ]


def test_a_size_without_solutions_is_named_in_the_figure_and_the_table(tmp_path):
    def singular_at_400(points):
        return np.eye(400) if len(points) == 400 else bt.LocalPolynomial().fit(points).operator()

    study = bt.study(singular_at_400, F, "poisson", SIZES, replicates=2, rng=0)
    assert study.disagreeing == []
    assert "no answer at $N = 400$" in study.table().to_latex()
    assert "no answer at $N = 400$" in study.plot(tmp_path / "a.pdf").get_legend().get_texts()[0].get_text()
