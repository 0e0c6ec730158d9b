import numpy as np
import pytest

import beltrami as bt


def test_a_torus_has_its_textbook_curvatures():
    points = bt.Torus(2, 1).sample(6000, rng=0).points
    rho = np.hypot(*points[:, :2].T)
    normals, along = points - 2 * points * [1, 1, 0] / rho[:, None], (rho - 2) / rho
    found = bt.LocalPolynomial(4).fit(points).curvature()
    np.testing.assert_allclose(found.normals, normals, atol=5e-3)
    np.testing.assert_allclose(found.principal, np.column_stack([along, 1 + 0 * rho]), atol=0.05)
    np.testing.assert_allclose(found.mean, (1 + along) / 2, atol=0.03)
    np.testing.assert_allclose(found.gaussian, along, atol=0.05)
    np.testing.assert_allclose(found.directions[:, 0, 2], 0, atol=0.03)  # along the parallels


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("radius", [1e-6, 3])
def test_a_spheres_curvature_is_one_over_its_radius(dim, radius):
    points = radius * bt.Sphere(dim).sample(1500, rng=0).points
    fit = bt.LocalPolynomial(4).fit(points)
    found = fit.curvature(at=range(50), outward=-points[:50])
    np.testing.assert_allclose(found.principal * radius, -1, atol=0.02)
    np.testing.assert_allclose(found.scalar * radius**2, dim * (dim - 1), atol=0.2)


def test_the_flat_torus_is_flat_and_yet_bent():
    found = bt.LocalPolynomial(4).fit(bt.FlatTorus().sample(3000, rng=0)).curvature()
    np.testing.assert_allclose(found.gaussian, 0, atol=0.02)
    np.testing.assert_allclose(found.mean, 0.5**0.5, atol=0.02)
    with pytest.raises(bt.InputError, match="single normal"):
        _ = found.principal


def test_each_component_is_oriented_outwards():
    sphere = bt.Sphere().sample(800, rng=0).points
    found = bt.LocalPolynomial().fit(np.vstack([sphere, 5 + sphere])).curvature()
    assert np.vecdot(found.normals, np.vstack([sphere, sphere])).min() > 0.99
