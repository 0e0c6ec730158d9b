"""One set of laws, for every manifold."""

import math
import pickle

import numpy as np
import pytest
from scipy import integrate, special, stats

import beltrami as bt
from beltrami.manifolds.unit_cube import quadrature

CATENOID = bt.Parametrized(
    ["cosh(v)*cos(u)", "cosh(v)*sin(u)", "v"], {"u": (0, "2*pi"), "v": (-1, 1)}, "catenoid"
)
BOWL = bt.Parametrized(["x", "y", "x**2/2"], {"x": (0, 1), "y": (0, 2)})
VOLUMES = {
    bt.Circle(2): 4 * math.pi,
    bt.Sphere(): 4 * math.pi,
    bt.Sphere(3): 2 * math.pi**2,
    bt.Torus(2, 0.5): 4 * math.pi**2,
    bt.FlatTorus(): 4 * math.pi**2,
    bt.Ellipsoid(2, 1, 0.7): 4 * math.pi * 1.4 * special.elliprg(1 / 4, 1, 1 / 0.49),
    bt.Interval(2): 2,
    bt.Disk(2): 4 * math.pi,
    bt.Hemisphere(): 2 * math.pi,
    bt.SwissRoll(): 21 * integrate.quad(lambda u: math.hypot(1, u), 1.5 * math.pi, 4.5 * math.pi)[0],
    bt.SpecialOrthogonal(2, 0.5): math.sqrt(2) * math.pi,
    bt.SpecialOrthogonal(3): 16 * math.sqrt(2) * math.pi**2,
    bt.Stiefel(3, 1, 2): 16 * math.pi,
    bt.Stiefel(3, 2): 8 * math.sqrt(2) * math.pi**2,
    bt.Stiefel(3, 2, 0.5, "canonical"): math.pi**2,
    bt.Grassmann(2, 1): math.sqrt(2) * math.pi,
    bt.Grassmann(3, 2, 2): 16 * math.pi,
    bt.Grassmann(4, 1): 2 * math.sqrt(2) * math.pi**2,
    bt.Product(bt.Circle(), bt.Interval(2)): 4 * math.pi,
    bt.Product(bt.Embedded(bt.Interval(), 2), BOWL): math.sqrt(2) + math.asinh(1),
    bt.Embedded(bt.Sphere(), 12): 4 * math.pi,
    bt.Embedded(CATENOID, 5): math.pi * (2 + math.sinh(2)),
    bt.Moved(bt.Sphere(), 2, (1, 0, -1)): 16 * math.pi,
    bt.Moved(bt.Embedded(bt.Disk(), 3), 0.5, 1): math.pi / 4,
    CATENOID: math.pi * (2 + math.sinh(2)),
    BOWL: math.sqrt(2) + math.asinh(1),
}
pytestmark = pytest.mark.parametrize("manifold", VOLUMES, ids=str)


def functions(manifold):
    last = f"x{manifold.ambient_dim}"
    return manifold.function(f"x1*{last} + sin(x1/2)"), manifold.function(f"3 + sin({last}/2 + 1)")


def test_volume(manifold):
    assert [manifold.volume, manifold.integrate(1)] == pytest.approx([VOLUMES[manifold]] * 2)


def test_the_chart_for_rough_integrands_has_the_volume_too(manifold):
    chart = manifold._box_chart
    cube, weights = quadrature.product(*[quadrature.interval(40, 0, 1)] * manifold.dim)
    volume = chart.sides.prod() * weights @ chart.on_cube(chart.element)(cube)
    assert volume == pytest.approx(VOLUMES[manifold])


def test_greens_identity(manifold):
    (f, g), (nodes, weights) = functions(manifold), manifold.quadrature(60 if manifold.dim < 3 else 14)
    if manifold.boundary is not None:
        g = manifold.function(g.expression * manifold.boundary.expression)
    terms = weights * g(nodes) * f.laplacian(nodes)
    assert (
        abs(terms.sum() + weights @ np.vecdot(f.gradient(nodes), g.gradient(nodes)))
        < 1e-8 * np.abs(terms).sum()
    )


def test_the_hessian_is_symmetric_and_its_trace_is_the_laplacian(manifold):
    f, sample = functions(manifold)[0], manifold.sample(30, rng=0)
    np.testing.assert_allclose(f.hessian(sample), f.hessian(sample).mT, atol=1e-10)
    np.testing.assert_allclose(np.einsum("nii->n", f.hessian(sample)), f.laplacian(sample), atol=1e-10)


def test_tangency(manifold):
    f, sample = functions(manifold)[0], manifold.sample(30, rng=0)
    frames, projector = manifold.frames(sample), manifold.projector(sample)
    np.testing.assert_allclose(frames.mT @ frames, projector, atol=1e-12)
    np.testing.assert_allclose(
        np.einsum("nij,nj->ni", projector, f.gradient(sample)), f.gradient(sample), atol=1e-10
    )
    np.testing.assert_allclose(f.hessian(sample) @ projector, f.hessian(sample), atol=1e-10)
    # A step along a tangent stays on the manifold to second order, which locate would otherwise refuse.
    steps = 1e-4 * frames[:, 0]
    slopes = (f(sample.points + steps) - f(sample.points - steps)) / 2e-4
    np.testing.assert_allclose(slopes, np.vecdot(f.gradient(sample), frames[:, 0]), atol=1e-5)


def test_points_off_the_manifold_are_refused(manifold):
    with pytest.raises(bt.InputError, match="do not lie on"):
        manifold.locate(manifold.sample(5, rng=0).points + 40)


@pytest.mark.parametrize("sampling", ["independent", "quasi-random", "grid"])
def test_goodness_of_fit(manifold, sampling):
    """The means of random waves against their integrals, as a chi-squared test."""
    density = None if sampling == "grid" else functions(manifold)[1]
    sample, (nodes, weights) = manifold.sample(20_000, density, 0, sampling=sampling), manifold.quadrature(24)
    directions = np.random.default_rng(1).standard_normal((manifold.ambient_dim, 4)) / sample.points.std() / 2

    def waves(points):
        return np.cos(points.points @ directions + np.arange(4))

    miss = waves(sample).mean(axis=0) - weights * sample.density(nodes) @ waves(nodes)
    statistic = len(sample) * miss @ np.linalg.solve(np.cov(waves(sample).T), miss)
    assert len(sample) == 20_000
    assert stats.chi2(4).sf(statistic) > 1e-4


def test_geodesics_where_known(manifold):
    first, second = manifold.sample(20, rng=0), manifold.sample(20, rng=1)
    try:
        vectors = manifold.log(first, second)
    except bt.NotKnownError as error:
        assert "no closed form" in str(error)  # noqa: PT017
        return
    np.testing.assert_allclose(manifold.exp(first, vectors), second.points, atol=1e-9)
    path = np.array([manifold.exp(first, s * vectors) for s in np.linspace(0, 1, 100)])
    lengths = np.linalg.norm(np.diff(path, axis=0), axis=2).sum(axis=0)
    np.testing.assert_allclose(lengths, manifold.distance(second, first), rtol=2e-3)


def test_spectra_where_known(manifold):
    try:
        values, modes = manifold.eigenvalues(7), manifold.eigenfunctions(7)
    except bt.NotKnownError as error:
        assert "no closed form" in str(error)  # noqa: PT017
        return
    nodes, weights = manifold.quadrature(40 if manifold.dim < 3 else 8)
    for value, f in zip(values, modes, strict=True):
        np.testing.assert_allclose(f.laplacian(nodes), -value * f(nodes), atol=1e-7)
        # The boundary term of Green's identity must vanish too.
        assert weights @ np.sum(f.gradient(nodes) ** 2, axis=1) == pytest.approx(
            value * weights @ f(nodes) ** 2
        )
    columns = np.array([f(nodes) / math.sqrt(weights @ f(nodes) ** 2) for f in modes])
    np.testing.assert_allclose(columns * weights @ columns.T, np.eye(7), atol=1e-8)
    assert values[0] == 0 <= np.diff(values).min()


def test_pickling(manifold):
    f, sample = functions(manifold)[0], manifold.sample(5, rng=0)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(f))(sample), f(sample))
