import json

import numpy as np
import pytest
from oracles import relative_error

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
