"""Stiefel and Grassmann manifolds, against closed forms. test_laws.py has the laws that every manifold obeys."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import beltrami as bt
from beltrami.manifolds.unit_cube import quadrature


def repeated(*pairs):
    return [value for value, count in pairs for _ in range(count)]


def berger(top):
    """St(3, 2) is a Berger sphere's quotient, with the eigenvalues l(l + 1) - m²/2 of a symmetric top."""
    pairs = [(k * (k + 1) - m**2 / 2, 2 * k + 1) for k in range(top) for m in range(-k, k + 1)]
    return sorted(repeated(*pairs))


def two_spheres(top):
    """Gr(4, 2) is S² × S² of unit radius, with antipodes identified."""
    degrees = [(j, k) for j in range(top) for k in range(top) if (j + k) % 2 == 0]
    return sorted(repeated(*((j * (j + 1) + k * (k + 1), (2 * j + 1) * (2 * k + 1)) for j, k in degrees)))


SPECTRA = {
    bt.Stiefel(3, 2): berger(9)[:120],
    bt.Stiefel(3, 2, metric="canonical"): repeated((0, 1), (2, 9), (6, 25), (12, 49), (20, 1)),  # SO(3)
    bt.Grassmann(3, 1): repeated((0, 1), (3, 5), (10, 9), (21, 13), (36, 1)),  # even harmonics, radius √2
    bt.Grassmann(4, 3, 2): repeated((0, 1), (1, 9), (3, 25), (6, 1)),
    bt.Grassmann(4, 2): two_spheres(8)[:100],
}


@pytest.mark.parametrize("manifold", SPECTRA, ids=str)
def test_known_spectra(manifold):
    assert_allclose(manifold.eigenvalues(len(SPECTRA[manifold])), SPECTRA[manifold])


@pytest.mark.parametrize(
    ("manifold", "count"),
    [
        (bt.Stiefel(4, 2), 45),
        (bt.Stiefel(4, 2, 2, "canonical"), 20),
        (bt.Grassmann(4, 2), 22),
        (bt.Grassmann(5, 3), 20),
    ],
    ids=str,
)
def test_eigenfunctions_are_orthogonal_and_have_their_eigenvalues(manifold, count):
    values, functions = manifold.eigenvalues(count), manifold.eigenfunctions(count)
    nodes, weights = manifold.quadrature(5)
    columns = np.array([f(nodes) / math.sqrt(weights @ f(nodes) ** 2) for f in functions])
    assert_allclose(columns * weights @ columns.T, np.eye(count), atol=1e-10)
    sample = manifold.sample(5, rng=0)
    for k in np.flatnonzero(np.diff(values, append=np.inf)):
        assert_allclose(functions[k].laplacian(sample), -values[k] * functions[k](sample), atol=1e-9)


@pytest.mark.parametrize("manifold", [bt.Stiefel(4, 2), bt.Stiefel(5, 2, metric="canonical")], ids=str)
def test_no_low_eigenvalue_is_left_out(manifold):
    """Weyl's dimensions for O(n): vectors twice, 2-forms once, and trace-free symmetric matrices three times."""
    n, half = manifold.n, 0.5 * (manifold.metric == "euclidean")
    symmetric = n * (n + 1) // 2 - 1
    expected = repeated(
        (0, 1),
        (n - 1 - half, 2 * n),
        (2 * n - 4, n * (n - 1) // 2),
        (2 * n - 4 * half, 2 * symmetric),
        (2 * n, symmetric),
    )
    assert_allclose(manifold.eigenvalues(len(expected)), expected)


@pytest.mark.parametrize("sampling", ["independent", "quasi-random"])
@pytest.mark.parametrize(("n", "p"), [(4, 2), (5, 3), (6, 2), (6, 3)])
def test_uniform_points_have_beta_laws_in_any_direction(n, p, sampling):
    rng = np.random.default_rng(0)
    u, v = (x / np.linalg.norm(x) for x in (rng.standard_normal(n), rng.standard_normal(p)))
    X = bt.Stiefel(n, p).sample(4000, rng=1, sampling=sampling).points.reshape(-1, n, p)
    P = bt.Grassmann(n, p).sample(4000, rng=2, sampling=sampling).points.reshape(-1, n, n)
    assert stats.kstest((1 + u @ X @ v) / 2, stats.beta((n - 1) / 2, (n - 1) / 2).cdf).pvalue > 1e-3
    for projectors in (P, X @ X.mT):
        assert stats.kstest(u @ projectors @ u, stats.beta(p / 2, (n - p) / 2).cdf).pvalue > 1e-3


def test_integrals_on_planes_in_four_dimensions():
    """The volume is half that of S² × S², and each diagonal entry is uniform on (0, 1)."""
    planes, volume = bt.Grassmann(4, 2), 8 * math.pi**2
    assert planes.volume == pytest.approx(volume)
    assert planes.integrate("exp(x1)") == pytest.approx(volume * (math.e - 1))
    chart = planes._box_chart
    cube, weights = quadrature.product(*[quadrature.interval(14, 0, 1)] * 4)
    weights = chart.sides.prod() * weights * chart.on_cube(chart.element)(cube)
    assert weights @ planes.function("x1**2")(chart.from_cube(cube)) == pytest.approx(volume / 3, rel=1e-4)


def test_integrals_with_a_kink():
    assert bt.Stiefel().integrate("abs(x6)", 1e-6) == pytest.approx(bt.Stiefel().volume / 2, rel=1e-5)
    assert bt.Grassmann().integrate("abs(x9 - 1/4)", 1e-6) == pytest.approx(math.pi, rel=1e-5)


def test_distances_are_principal_angles_up_to_the_cut_locus():
    planes = bt.Grassmann(5, 2)
    frames = [np.eye(5)[:, [0, 1]], np.eye(5)[:, [0, 2]], np.eye(5)[:, [3, 4]], np.eye(5, 2) + 1e-9]
    frames = [linalg.orth(frame) for frame in [*frames, np.random.default_rng(0).standard_normal((5, 2))]]
    points = np.array([(frame @ frame.T).ravel() for frame in frames])
    angles = [np.linalg.norm(linalg.subspace_angles(frames[0], frame)) for frame in frames]
    assert_allclose(planes.distance(points[0], points), math.sqrt(2) * np.array(angles), atol=1e-12)
    assert_allclose(planes.exp(points[0], planes.log(points[0], points)[1:]), points[1:], atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "canonical"])
def test_geodesics_accelerate_along_normals_only(metric):
    frames = bt.Stiefel(5, 2, 2, metric)
    base = frames.sample(5, rng=0)
    velocity = frames.tangents(base).sum(axis=1)
    start, before, at, after = (frames.exp(base, t * velocity) for t in (1e-7, 0.999, 1, 1.001))
    assert_allclose((start - base.points) / 1e-7, velocity, atol=1e-5)
    assert_allclose(frames.projector(at) @ (before - 2 * at + after)[:, :, None] / 1e-6, 0, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: bt.Stiefel(3, 3), "two copies of SpecialOrthogonal"),
        (lambda: bt.Stiefel(3, 2, metric="canonicl"), "canonical"),
        (lambda: bt.Grassmann(3, 3), "p must be an integer from 1 to 2"),
        (lambda: bt.Grassmann(100), "from 2 to 8"),
        (lambda: bt.Stiefel(5, 3).eigenvalues(2), "only for p = 1 and 2"),
        (lambda: bt.Stiefel().distance(*[np.eye(3, 2).ravel()] * 2), "no closed form"),
        (lambda: bt.Grassmann().locate(np.diag([1.0, 1, 0]).ravel()), "do not lie on"),
        (lambda: bt.Grassmann().locate([1, 1, 0, 0, 0, 0, 0, 0, 0]), "do not lie on"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(bt.InputError, match=words):
        call()


def test_a_check_compares_whole_eigenspaces():
    """The projective plane's have 1, 5 and 9 modes, so the lowest nine end within one."""
    result = bt.check(
        bt.LocalPolynomial(neighbors=30), cases=[bt.Grassmann()], sizes=[500, 1000, 2000], rng=0
    )
    assert result.spectral.verdict == bt.Verdict.CONFIRMED
