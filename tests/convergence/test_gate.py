"""What makes ``check`` a gate: no blind spots, no false failures, and the user's own cases and conditions."""

import json

import numpy as np
import pytest
import textbook
from geometric_suspects import diffusion_map, mean, quadric
from scipy.sparse.linalg import eigsh
from scipy.spatial import KDTree

import beltrami as bt

SMALL = {"sizes": (1000, 2000, 4000), "surfaces_only": True, "spectral": False}


def fit(points, values, near=None, ridge=0):
    """A quadratic on twenty neighbours, in the plane of their principal axes."""
    near = KDTree(points).query(points, 20)[1] if near is None else near
    around = points[near] - points[:, None]
    centred = around - around.mean(axis=1, keepdims=True)
    u, v = np.moveaxis(around @ np.linalg.eigh(centred.mT @ centred)[1][:, :, 1:], -1, 0)
    design = np.stack([u, v, u * u, u * v, v * v], axis=-1)
    rises = (values[near] - values[:, None])[..., None]
    terms = np.linalg.solve(design.mT @ design + ridge * np.eye(5), design.mT @ rises)[..., 0]
    return 2 * (terms[:, 2] + terms[:, 4])


def drops_a_batch(points, values):
    return fit(points, values) * (np.arange(len(points)) < len(points) // 1000 * 1000)


def overflows(points, values):
    return fit(points, values, KDTree(points).query(points, 20)[1] % 3000)


def remembering():
    tables = {}
    return lambda x, f: fit(x, f, tables.setdefault(len(x), KDTree(x).query(x, 20)[1]))


@pytest.mark.release
@pytest.mark.parametrize(
    ("estimator", "cause", "words"),
    [
        (drops_a_batch, "wrong in the last rows", "last batch"),
        (lambda x, f: fit(x, f, ridge=1e-9), "an absolute epsilon", "1,000 times smaller"),
        (overflows, "breaks suddenly", "between 2,000 and 4,000 points"),
        (remembering(), "keeps state between calls", "after a call"),
    ],
)
def test_what_round_sizes_and_one_unit_would_hide(estimator, cause, words):
    result = bt.check(estimator, **SMALL)
    assert (result.verdict, result.causes) == ("refuted", [cause])
    assert words in result.diagnosis


@pytest.mark.release
def test_approximate_and_random_neighbours_pass_with_a_note():
    rng = np.random.default_rng(0)

    def subsampled(points, values):
        return fit(points, values, rng.permuted(KDTree(points).query(points, 32)[1], axis=1)[:, :20])

    def approximate(points, values):
        return fit(points, values, KDTree(points).query(points, 20, eps=1)[1])

    for estimator, law in [(subsampled, "repeatability"), (approximate, "rigid-motion")]:
        result = bt.check(estimator, **SMALL)
        assert result.passed, result
        assert [each.name for each in result.laws if not each.holds] == [law]
        assert "Note:" in result.diagnosis
    assert bt.check(approximate, laws=["rigid-motion"], **SMALL).causes == ["breaks a law"]


def test_a_width_in_units_of_length_is_sound_and_says_which_units_it_assumes():
    def normals(points):
        tree = KDTree(points)
        gaps, near = tree.query(points, 100)
        around = (points[near] - points[:, None]) * (gaps < 18 / len(points) ** 0.5)[..., None]
        return np.linalg.eigh(around.mT @ around)[1][:, :, 0]

    result = bt.check(normals, "normals", conditions="units", surfaces_only=True, sizes=(2000, 8000, 16_000))
    assert result.passed, result
    assert "unit of length" in result.diagnosis
    assert (result.conditions["units"].verdict, result.conditions["units"].limit < 10) == ("refuted", True)


def test_an_estimator_may_decline_a_case_but_not_all():
    def convex_only(points):
        if np.ptp(points, axis=0).max() > 5:
            raise NotImplementedError("convex shapes only")
        return textbook.pca_normals(points)

    def nothing(points):
        raise NotImplementedError

    result = bt.check(convex_only, "normals", **SMALL)
    assert result.passed
    assert "torus: it declined: convex shapes only" in result.skipped
    with pytest.raises(bt.InputError, match="takes none of the cases"):
        bt.check(nothing, "normals", **SMALL)


def test_a_missing_import_is_bad_input_and_a_crash_shows_its_traceback():
    def crashes(points):
        return points[len(points)]

    with pytest.raises(bt.InputError, match="No module named 'absent_library'"):
        bt.check(lambda points: __import__("absent_library"), "normals", **SMALL)
    result = bt.check(crashes, "normals", **SMALL)
    assert result.causes == ["no answer"]
    assert "return points[len(points)]" in str(result)
    assert "adapter.py" not in result.traceback


@pytest.mark.parametrize(
    ("least", "verdict"), [(600, "confirmed"), (1500, "inconclusive"), (5000, "inconclusive")]
)
def test_a_crash_for_want_of_points_is_no_refutation(least, verdict):
    def fussy(points):
        assert len(points) > least
        return textbook.pca_normals(points)

    assert bt.check(fussy, "normals", sizes=(500, 1000, 2000, 4000), surfaces_only=True).verdict == verdict


def test_an_unknown_cause_says_where_the_error_is():
    def bumped(points, normals):
        """It is too large where the cloud is densest."""
        lean = normals.mean(axis=0) / np.linalg.norm(normals.mean(axis=0))
        return mean(points, normals) * (1 + np.exp(-8 * np.sum((normals - lean) ** 2, axis=1)))

    case = bt.Case(bt.Sphere(), "exp(z)", name="ball")
    result = bt.check(bumped, "mean-curvature", cases=[case], laws=(), **SMALL)
    assert result.causes == ["none of these"]
    assert ", 1.00), against" in result.diagnosis
    portrait = result.portraits["ball"]
    assert portrait.points[np.argmax(portrait.errors)][2] > 0.99


@pytest.mark.release
def test_the_normalisation_of_eigenvectors_is_named_and_can_be_expected():
    settings = {"cases": [bt.Case(bt.Circle(), "exp(y)")], "sizes": (500, 2000, 8000)}
    result = bt.check(lambda points: diffusion_map(points, 0), "eigenvectors", **settings)
    assert result.causes == ["depends on density"]
    assert "diffusion maps with normalization 0, whose" in result.diagnosis
    assert bt.check(
        lambda x: diffusion_map(x, 0), "eigenvectors", expected=bt.Limit(drift=2), **settings
    ).passed


def test_the_users_cases_take_the_place_of_the_battery():
    noisy = bt.Case(bt.Sphere(), noise=0.01, name="scan")
    result = bt.check(mean, "mean-curvature", cases=[noisy, bt.Ellipsoid()], **SMALL)
    assert (list(result.cells), result.causes) == (["scan", str(bt.Ellipsoid())], ["wrong under noise"])
    own = bt.Case(bt.Hemisphere(50), functions=["x*y/50"])
    assert bt.check(bt.LocalPolynomial(), cases=[own], **SMALL).passed


def test_conditions_find_limits_and_count_only_when_required(tmp_path):
    result = bt.check(textbook.pca_normals, "normals", conditions="all", **SMALL)
    limits = {name: each.limit for name, each in result.conditions.items()}
    assert result.passed
    # Twenty neighbours lie on one line from a stretch of 10, and reach 2.5 spacings across a crease.
    assert (limits["scan-lines"], limits["edges"], limits["boundary"], limits["units"]) == (8, 2, 0, 1e6)
    # Noise σ tilts a plane through k points within r by about √(8/k) σ/r, which is 0.1 at 0.4 spacings.
    assert limits["noise"] == 0.3
    result.save(tmp_path / "check.json")
    assert bt.Check.load(tmp_path / "check.json").to_dict() == result.to_dict()
    saved = json.loads((tmp_path / "check.json").read_text())
    assert (saved["versions"]["numpy"], saved["settings"]["surfaces_only"]) == (np.__version__, True)
    strict = bt.check(textbook.pca_normals, "normals", conditions={"noise": 1}, require="noise", **SMALL)
    assert (strict.verdict, strict.causes) == ("refuted", ["wrong under noise"])


def test_a_result_below_its_baseline_has_failed():
    before = bt.check(quadric, "principal-curvatures", **SMALL)
    after = bt.check(
        lambda x, normals: quadric(x, normals, count=30), "principal-curvatures", baseline=before, **SMALL
    )
    assert (before.passed, after.passed, after.pointwise.verdict) == (True, False, "confirmed")
    assert str(after).startswith("FAILED")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"conditions": "nose"}, "Did you mean 'noise'"),
        ({"conditions": {"outliers": 0.9}}, "at most 0.5"),
        ({"laws": ["linearity"]}, "unknown law"),
        ({"require": "weak"}, "does not apply"),
        ({"cases": []}, "one case or more"),
        ({"cases": [bt.FlatTorus()]}, "has no normals"),
        ({"cases": ["sphere"]}, "needs a manifold"),
    ],
)
def test_bad_input_is_named(settings, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.check(textbook.pca_normals, "normals", **settings)


@pytest.mark.parametrize(
    ("normalization", "is_symmetric", "name"),
    [
        (0.5, False, "of diffusion maps with normalization 0.5"),
        (1, True, "symmetric matrix of diffusion maps with normalization 1,"),
    ],
)
def test_a_dense_embedding_is_named_too(normalization, is_symmetric, name):
    def embedding(points):
        kernel = np.exp(-np.sum((points[:, None] - points) ** 2, axis=2) * len(points) ** 0.5 / 2)
        kernel /= np.outer(kernel.sum(axis=1), kernel.sum(axis=1)) ** normalization
        root = kernel.sum(axis=1, keepdims=True) ** 0.5
        vectors = eigsh(kernel / root / root.T, 3, v0=np.ones(len(points)))[1][:, ::-1]
        return vectors if is_symmetric else vectors / root

    case = bt.Case(bt.Circle(), "exp(y)", "quasi-random")
    assert name in bt.check(embedding, "eigenvectors", cases=[case], sizes=(500, 1000, 2000)).diagnosis
