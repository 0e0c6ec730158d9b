import json

import numpy as np
import pytest
from oracles import relative_error
from scipy.spatial import KDTree

import beltrami as bt

F = bt.Sphere().function("x*y + z")
POINTS = F.manifold.sample(2000, rng=0).points


@pytest.mark.parametrize("noise", [0, 0.003])
@pytest.mark.parametrize("estimator", [bt.LocalPolynomial(), bt.DiffusionLaplacian(0.02)], ids=str)
def test_the_estimate_is_near_the_true_error(estimator, noise):
    sample = F.manifold.sample(2000, "2 + z", rng=0, noise=noise)
    found = bt.audit(sample, estimator, F(sample))
    answer = estimator.fit(sample, values=F(sample)).laplacian(F(sample))
    assert 0.6 < found.estimated_error / relative_error(answer, F.laplacian(sample)) < 1.6
    assert np.corrcoef(found.errors, np.abs(answer - F.laplacian(sample)))[0, 1] > 0.5
    assert found.noise == pytest.approx(noise, rel=0.2, abs=3e-4)
    assert found.density_spread == pytest.approx(2.93 / 1.18, rel=0.25)  # the quantiles of 2 + z under itself


def test_anyones_estimator_can_be_audited():
    class TooLarge:
        def fit(self, points):
            self.inner = bt.LocalPolynomial(4).fit(points)

        def laplacian(self, values):
            return 1.2 * self.inner.laplacian(values)

    assert bt.audit(POINTS, TooLarge()).estimated_error == pytest.approx(0.2, abs=0.01)


def test_duplicates_components_and_a_boundary_are_counted(tmp_path):
    cap = POINTS[POINTS[:, 2] > 0] + [5, 0, 0]
    points = np.vstack([POINTS, cap, POINTS[:7]])
    found = bt.audit(points)
    assert (found.dim, found.duplicates, found.components) == (2, 7, 2)
    assert np.array_equal(found.component == 1, points[:, 0] > 3)
    assert found.boundary[(found.component == 1) & (points[:, 2] < 0.03)].mean() > 0.8
    assert found.boundary[(found.component == 0) | (points[:, 2] > 0.3)].mean() < 0.005
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["status"] == "estimated"
    assert len(found.plot(tmp_path / "audit.png").axes) == 4


def test_where_two_spheres_cross_is_no_manifold():
    points = np.vstack([F.manifold.sample(3000, rng=k).points + np.array([1.4 * k, 0, 0]) for k in (0, 1)])
    singular, gap = bt.audit(points).singular, np.abs(points[:, 0] - 0.7)
    assert singular[gap < 0.03].mean() > 0.8
    assert not singular[gap > 0.3].any()


def test_no_reliable_estimate():
    noise = bt.audit(POINTS, values=np.random.default_rng(0).standard_normal(2000))
    constant = bt.audit(POINTS, values=np.ones(2000))
    for found in (noise, constant, *(bt.audit(POINTS[:size]) for size in (3, 4, 7, 19))):
        assert (found.status, np.isnan(found.estimated_error)) == ("no reliable estimate", True)
        assert "no reliable estimate" in str(found)


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e6), (1e-6, 0), (1e3, -5e6)])
def test_origin_and_units_do_not_matter(scale, shift):
    points = bt.Hemisphere().sample(1000, rng=0, noise=0.002).points
    first, second = bt.audit(points), bt.audit(scale * points + shift)
    np.testing.assert_allclose(second.errors, first.errors, atol=1e-5)
    assert second.noise == pytest.approx(scale * first.noise, rel=1e-5)
    assert np.array_equal(first.boundary, second.boundary)


def pca_normals(count):
    def estimate(points):
        near = points[KDTree(points).query(points, count)[1]]
        near -= near.mean(axis=1, keepdims=True)
        return np.linalg.eigh(near.mT @ near)[1][:, :, 0]

    return estimate


def scan_of(shape, *, outliers=0, **settings):
    """Give noisy points, the last of them ``outliers``, and the exact normals of the others."""
    rng = np.random.default_rng(0)
    sample = shape.sample(4000, rng=rng, **settings)
    normals = shape.normals(sample)
    points = sample.points + 0.005 * rng.standard_normal((len(normals), 1)) * normals
    return np.vstack([points, points[:outliers] + rng.normal(0, 0.5, (outliers, 3))]), normals


def angle(found, normals):
    cosines = np.abs(np.vecdot(found[: len(normals)], normals))
    return np.sqrt(np.mean(np.arccos(np.minimum(cosines, 1)) ** 2))


SCANS = {
    "outliers": scan_of(bt.Ellipsoid(), outliers=40),
    "scan lines": scan_of(bt.Hemisphere(), sampling="scan-lines", stretch=8),
    "creases": scan_of(bt.Box(2, 1.5, 1)),
}


@pytest.mark.parametrize("name", SCANS)
def test_a_twin_gives_the_error_of_anyones_normals(name):
    points, normals = SCANS[name]
    found = bt.audit(points, pca_normals(40), quantity="normals")
    assert found.method == "twin"
    assert 1 / 1.3 < found.estimated_error / angle(pca_normals(40)(points), normals) < 1.3
    assert found.left_out == pytest.approx(np.isnan(found.errors).mean())
    assert found.left_out < 0.1


@pytest.mark.parametrize("quantity", ["mean-curvature", "gaussian-curvature", "principal-curvatures"])
@pytest.mark.parametrize("noise", [0, 0.002])
def test_the_error_of_a_curvature(quantity, noise):
    points = 3 * bt.Sphere().sample(3000, rng=0, noise=noise).points
    estimator = bt.LocalPolynomial(neighbors=40, intercept=True)
    found = bt.audit(points, estimator, quantity=quantity)
    answer = getattr(estimator.fit(points), quantity.replace("-", "_"))()
    truth = np.full(answer.shape, 1 / 9 if quantity == "gaussian-curvature" else 1 / 3)
    assert 1 / 1.3 < found.estimated_error / relative_error(answer, truth) < 1.3


@pytest.mark.parametrize("quantity", ["gradient", "hessian"])
def test_the_error_of_a_derivative_of_noisy_values(quantity):
    sample = F.manifold.sample(3000, rng=0, noise=0.001)
    values = F.observe(sample, 0.005, 1)
    estimator = bt.LocalPolynomial(neighbors=40, intercept=True)
    found = bt.audit(sample, estimator, values, quantity=quantity)
    answer = getattr(estimator.fit(sample), quantity)(values)
    assert 1 / 1.3 < found.estimated_error / relative_error(answer, getattr(F, quantity)(sample)) < 1.3


def test_tune_finds_the_best_width(tmp_path):
    points, normals = SCANS["outliers"]
    counts = [6, 12, 25, 50, 100, 400]
    truths = [angle(pca_normals(count)(points), normals) for count in counts]
    tuning = bt.tune(points, pca_normals, counts, quantity="normals")
    assert tuning.best == counts[np.argmin(truths)]
    np.testing.assert_allclose(tuning.errors, truths, rtol=0.3)
    assert tuning.best_error == pytest.approx(tuning.audit.estimated_error)
    assert list(tuning.table()["width"]) == counts
    assert json.loads(json.dumps(tuning.to_dict(), allow_nan=False))["best"] == tuning.best
    bt.write_page(tuning, tmp_path / "tuning.html")
    assert (tmp_path / "tuning.html").read_text("utf-8").count("<img") == 3


def test_tune_says_which_widths_fail_and_when_the_best_is_at_an_end():
    def fussy(count):
        return pca_normals(count) if count > 2 else lambda points: 1 / 0

    with pytest.warns(bt.ReliabilityWarning) as said:
        tuning = bt.tune(SCANS["outliers"][0], fussy, [2, 5, 8], quantity="normals")
    assert (tuning.best, np.isnan(tuning.errors[0])) == (8, True)
    assert "ZeroDivisionError" in str(said[0].message)
    assert "an end of the widths" in str(said[1].message)


def test_a_solid_has_no_best_width_for_its_normals():
    with pytest.warns(bt.ReliabilityWarning, match="no reliable estimate"):
        tuning = bt.tune(
            np.random.default_rng(0).random((1000, 3)), pca_normals, [10, 20], quantity="normals"
        )
    assert tuning.best is None


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"quantity": "distance"}, "nothing stands in"),
        ({"quantity": "normals", "values": POINTS[:, 0]}, "values do not apply"),
        ({"faces": [[0, 1]]}, "faces must be triangles"),
    ],
)
def test_what_does_not_apply_is_refused(given, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.audit(POINTS, **given)
