"""Validations, and requirements in audits, against plain NumPy and against estimators whose errors are planted."""

import json
from pathlib import Path

import numpy as np
import pytest
from pca import degrees, noisy_ball, pca
from scipy import sparse

import beltrami as bt
from beltrami.convergence.inference.sequential import Stages
from beltrami.testing import assert_accurate

BALL = bt.Case(bt.Sphere(), noise=0.01)
AS_GIVEN = {"poses": False, "headroom": False, "size": 500}


def normals(estimator, cases=BALL, **settings):
    return bt.validate(estimator, "normals", cases, **{"size": 1000, "headroom": False} | settings)


def tilted(angle):
    """Give the normals of the unit sphere, each turned by so many degrees."""

    def estimate(points):
        aside = np.cross(points, [0.3, 0.5, 0.8])
        return points + np.tan(np.radians(angle)) * aside / np.linalg.norm(aside, axis=1, keepdims=True)

    return estimate


def with_holes(estimator, share):
    return lambda points: np.where(
        np.arange(len(points))[:, None] < share * len(points), np.nan, estimator(points)
    )


def test_shares_and_verdicts_are_those_of_plain_numpy():
    part = bt.Case(bt.Sphere(radius=0.1), noise=0.0005)
    result = normals({k: pca(k) for k in (12, 30, 45)}, [part], size=None, spacing=0.003, within="3 deg")
    clouds = [noisy_ball(13_963, 0.0005, np.random.default_rng(seed), radius=0.1) for seed in range(4)]
    for k in (12, 30, 45):
        share = np.mean([degrees(pca(k)(points), exact) <= 3 for points, exact in clouds])
        assert result[k].share == pytest.approx(share, abs=0.01)
    assert result.table()["verdict"] == ["refuted", "refuted", "confirmed"]
    assert (result.passing, result.passed, result[45].cases[0].size) == (["45"], False, 13_963)


@pytest.mark.parametrize("statistic", ["within", "rms", "largest"])
def test_a_fixed_error_is_measured_in_degrees_and_need_not_fall(statistic):
    loose, tight = (
        normals(tilted(0.9), bt.Sphere(), **AS_GIVEN, **{statistic: bound}) for bound in ("1°", "0.015 rad")
    )
    assert (loose.verdict, tight.verdict) == ("confirmed", "refuted")
    assert loose.worst.error == pytest.approx(0.9)


def test_a_point_with_no_answer_is_a_miss():
    holes = with_holes(tilted(0.1), 0.1)
    result = normals(holes, bt.Sphere(), within="1 deg", **AS_GIVEN)
    assert (result.verdict, result.share, result.worst.unanswered) == ("refuted", pytest.approx(0.9), 0.1)
    assert normals(holes, bt.Sphere(), within="1 deg", share="80%", **AS_GIVEN).passed
    for bound in ({"rms": "9 deg"}, {"largest": "9 deg"}, {"within": "9 deg", "share": 1}):
        assert normals(holes, bt.Sphere(), **bound, **AS_GIVEN).verdict == "refuted"


def test_every_point_counts_and_regions_are_shown_apart():
    whole, faces = (
        normals(pca(12), bt.Box(), within="3 deg", edge_width=0.25, where=w) for w in ("all", "faces")
    )
    regions = whole.worst.regions
    assert regions["faces"].points == pytest.approx(2 * (1.5 * 1 + 1.5 * 0.5 + 1 * 0.5) / 13, abs=0.03)
    assert whole.share == pytest.approx(sum(region.points * region.share for region in regions.values()))
    assert (whole.verdict, faces.verdict) == ("refuted", "confirmed")
    top = normals(
        pca(12), bt.Box(), within="3 deg", where=lambda s: (np.abs(s.points[:, :2]) < 0.4).all(axis=1)
    )
    assert top.share == 1
    rim = normals(pca(12), bt.Hemisphere(), within="9 deg", edge_width=0.2).worst.regions["boundary"]
    assert rim.points == pytest.approx(np.sin(0.2), abs=0.03)


@pytest.mark.parametrize(
    ("estimator", "shape"),
    [(lambda points: np.round(pca(12)(points)), bt.Wedge(180)), (lambda points: points, bt.Sphere())],
    ids=["along the axes", "about the origin"],
)
def test_an_estimator_that_relies_on_the_pose_fails(estimator, shape):
    assert [normals(estimator, shape, within="1 deg", poses=poses).passed for poses in (False, True)] == [
        True,
        False,
    ]


def test_other_quantities_and_forms_in_their_own_units():
    def curvature(points):
        return np.full(len(points), 10.4)

    ball = bt.Sphere(radius=0.1)
    assert bt.validate(curvature, "mean-curvature", ball, rms=0.5, **AS_GIVEN).value == pytest.approx(0.4)
    assert bt.validate(curvature, "mean-curvature", ball, rms="5%", **AS_GIVEN).value == pytest.approx(4)
    linear = bt.Case(bt.Sphere(), functions=["x"])  # whose Laplacian is -2x
    result = bt.validate(lambda p: -2.2 * sparse.eye_array(len(p)), "laplacian", linear, size=99, rms="12%")
    assert (result.passed, result.value) == (True, pytest.approx(10))
    fit = bt.LocalPolynomial(neighbors=20, dim=2)
    for quantity, bound in {
        "gradient": "5%",
        "hessian": "20%",
        "tangents": "1 deg",
    }.items():  # they turn with the pose
        assert_accurate(fit, quantity, bt.Sphere(), size=1000, rms=bound)


def test_one_number_for_a_whole_cloud_is_one_trial():
    result = bt.validate(
        lambda points: 2, "dimension", bt.Sphere(), size=99, within=0.1, share=0.7, headroom=False
    )
    assert result.worst.clouds == 16  # 0.7⁸ is 6%, and 0.7¹⁶ is below the 0.4% of one look
    assert result.interval[0] == pytest.approx((0.05 / 6 / 2) ** (1 / 16))


def test_the_worst_case_decides_and_a_spent_budget_is_inconclusive():
    result = normals(pca(12), [bt.Sphere(), BALL], within="5 deg")
    assert [case.passed for case in result.cases] == [True, False]
    assert (result.share, result.interval) == (result.cases[1].share, result.cases[1].interval)
    close = normals(pca(12), within="5 deg", share=result.share, max_clouds=6)
    assert (close.verdict, close.worst.clouds) == ("inconclusive", 6)
    with pytest.raises(AssertionError, match=r"INCONCLUSIVE(.|\n)*max_clouds"):
        assert_accurate(pca(12), "normals", BALL, size=1000, within="5 deg", share=result.share, max_clouds=6)


def test_stopping_early_keeps_the_risk_that_is_stated():
    stages = Stages(4, 128)
    covered = passed = 0
    for seed in range(300):
        missed = np.random.default_rng(seed).beta(5, 95, 128)  # whose mean is 0.05
        looks = (stages.frequency(missed[:count], 1e4 * count, 0.0499) for count in stages.counts)
        finding = next((each for each in looks if each.verdict != "inconclusive"), None)
        finding = finding or stages.frequency(missed, 1e4 * 128, 0.0499)
        covered += finding.numbers["low"] <= 0.05 <= finding.numbers["high"]
        passed += finding.verdict == "confirmed"
    assert covered >= 0.92 * 300
    assert passed <= 0.05 * 300


def test_the_headroom_is_where_plain_numpy_begins_to_fail():
    def quantile(size, noise):
        clouds = [noisy_ball(size, noise, np.random.default_rng(seed)) for seed in range(8)]
        return np.quantile([degrees(pca(20)(points), exact) for points, exact in clouds], 0.95)

    rooms = normals(pca(20), size=2000, within="8 deg", headroom=True).worst.headroom
    assert quantile(2000, rooms["noise"].level) == pytest.approx(8, rel=0.12)
    assert quantile(round(4 * np.pi / rooms["spacing"].level ** 2), 0.01) == pytest.approx(8, rel=0.12)


def test_a_crash_fails_with_its_traceback():
    result = normals(lambda points: 1 / 0, within="3 deg")
    assert (result.verdict, "ZeroDivisionError" in result.worst.traceback) == ("refuted", True)


def test_a_baseline_catches_a_larger_error_that_still_meets_the_requirement(tmp_path):
    settings = {"within": "2 deg", **AS_GIVEN}
    normals(tilted(1), bt.Sphere(), **settings).save(tmp_path / "before.json")
    settings["baseline"] = tmp_path / "before.json"
    assert normals(tilted(1.05), bt.Sphere(), **settings).passed
    worse = normals(tilted(1.2), bt.Sphere(), **settings)
    assert (worse.passed, "rose from 1 to 1.2°" in worse.worse[0]) == (False, True)
    assert "no longer measured" in normals(tilted(1), bt.Sphere(radius=2), **settings).worse[0]
    for other in ({"within": "3 deg"}, {"rng": 1}, {"size": 600}):
        with pytest.raises(bt.InputError, match="the baseline has"):
            normals(tilted(1), bt.Sphere(), **settings | other)


def test_format_1_opens_whole_and_serves_as_a_baseline():
    path = Path(__file__).parents[1] / "saved/validation-1.json"
    assert bt.Validation.load(path).to_dict() == json.loads(path.read_bytes())
    settings = {"size": 100, "within": "30 deg", "share": 0.5, "baseline": path}
    assert [normals(pca(k), bt.Wedge(), **settings).passed for k in (8, 60)] == [True, False]


def never(points):
    pytest.fail("bad input must be refused before the estimator runs")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"within": 3}, "is an angle"),
        ({"within": "3 mm"}, "is an angle"),
        ({"within": "3 rad"}, "never above 90°"),
        ({"within": "2,5 deg"}, "decimal point"),
        ({"within": "-3 deg"}, "positive"),
        ({"within": None}, "state a requirement"),
        ({"rms": "1 deg"}, "not both"),
        ({"share": 95}, "fraction of the points"),
        ({"quantity": "mean-curvature"}, "not given in 'deg'"),
        ({"quantity": "dimension", "within": "5%"}, "plain number"),
        ({"quantity": "mean-curvature", "within": "5%", "cases": bt.Box()}, "is zero on Box"),
        ({"spacing": 1e-6}, "GB of memory"),
        ({"spacing": 1e-300}, "GB of memory"),
        ({"spacing": 3}, "units of the shape"),
        ({"spacing": None}, "give the spacing"),
        ({"size": 100}, "not both"),
        ({"where": "creases"}, "selects none"),
        ({"max_clouds": 2}, "max_clouds"),
        ({"cases": []}, "one case or more"),
        ({"cases": "part.stl"}, "needs a manifold"),
    ],
)
def test_bad_input_is_refused_at_once(settings, words):
    with pytest.raises(bt.InputError, match=words):
        bt.validate(
            never, **{"quantity": "normals", "cases": BALL, "spacing": 0.1, "within": "3 deg"} | settings
        )


def test_an_audit_estimates_the_share_and_the_spacing():
    points, exact = noisy_ball(3000, 0.01, np.random.default_rng(0))
    audit = bt.audit(points, pca(20), quantity="normals", within="4 deg")
    assert audit.share_within("4 deg") == pytest.approx(
        np.mean(degrees(pca(20)(points), exact) <= 4), abs=0.05
    )
    assert audit.spacing == pytest.approx(np.sqrt(4 * np.pi / 3000), rel=0.1)
    assert audit.verdict == "refuted"
    tuning = bt.tune(points, pca, [10, 60], quantity="normals", within="4 deg")
    shares = [np.mean(degrees(pca(k)(points), exact) <= 4) for k in tuning.widths]
    assert tuning.shares == pytest.approx(shares, abs=0.06)
    assert (tuning.best, tuning.verdicts, tuning.audit.passed) == (60, ["refuted", "confirmed"], True)


@pytest.mark.parametrize("missing", [0.2, 0.7])
def test_an_audit_counts_missing_answers_as_misses(missing):
    points = bt.Sphere().sample(1000, rng=0).points
    audit = bt.audit(points, with_holes(tilted(1), missing), quantity="normals", within="2 deg")
    assert (audit.verdict, audit.share_within("2 deg")) == ("refuted", pytest.approx(1 - missing))
