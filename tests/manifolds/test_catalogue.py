"""What is particular to one manifold or one way of sampling."""

import sys

import numpy as np
import pytest
import sympy
from scipy import stats
from scipy.spatial.transform import Rotation

import beltrami as bt


@pytest.mark.parametrize(
    ("manifold", "eigenvalues"),
    [
        (bt.Disk(), np.array([0, 1.841184, 1.841184, 3.054237, 3.054237, 3.831706, 4.201189]) ** 2),
        (bt.Hemisphere(), [0, 2, 2, 6, 6, 6, 12]),
        (bt.SpecialOrthogonal(), [0] + [1] * 9 + [3] * 25 + [6]),
        (bt.Product(bt.Sphere(), bt.Circle()), [0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 6]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_no_eigenvalue_is_missing(manifold, eigenvalues):
    np.testing.assert_allclose(manifold.eigenvalues(len(eigenvalues)), eigenvalues, rtol=1e-6)


def test_rotations_follow_haars_measure():
    angles = Rotation.from_matrix(
        bt.SpecialOrthogonal().sample(20_000, rng=0).points.reshape(-1, 3, 3)
    ).magnitude()
    assert stats.kstest(angles - np.sin(angles), stats.uniform(0, np.pi).cdf).pvalue > 1e-3
    traces = np.einsum("nii->n", bt.SpecialOrthogonal(4).sample(20_000, rng=0).points.reshape(-1, 4, 4))
    assert [traces.mean(), traces.var()] == pytest.approx([0, 1], abs=0.05)


def test_a_half_turn_has_a_logarithm():
    group, start, end = bt.SpecialOrthogonal(), np.eye(3).ravel(), np.diag([1.0, -1, -1]).ravel()
    np.testing.assert_allclose(group.exp(start, group.log(start, end))[0], end, atol=1e-12)


def test_a_parametrised_sphere_is_the_sphere():
    u, v = sympy.symbols("u v")
    position = sympy.Matrix([sympy.sin(u) * sympy.cos(v), sympy.sin(u) * sympy.sin(v), sympy.cos(u)])
    own, points = (
        bt.Parametrized(position, {u: (0, sympy.pi), v: (0, 2 * np.pi)}),
        bt.Sphere().sample(20, rng=0).points,
    )
    np.testing.assert_allclose(
        own.function("x*y").hessian(points), bt.Sphere().function("x*y").hessian(points), atol=1e-9
    )


@pytest.mark.parametrize(
    ("position", "ranges", "cause"),
    [
        (["u + v", "u + v", "0"], {"u": (0, 1), "v": (0, 1)}, "degenerate"),
        (["u", "u**2"], {"u": (0, 1), "v": (0, 1)}, "degenerate"),
        (["u**2", "u**3"], {"u": (-1, 1.3)}, "degenerate"),
        (["v*cos(u)", "v*sin(u)", "v"], {"u": (0, 6), "v": (-1, 2)}, "degenerate"),
        (["cos(u)", "sin(u)"], {"u": (0, "4*pi")}, "more than once"),
        (["u", "sqrt(u)"], {"u": (-1, 1)}, "not real"),
        (["u", "w"], {"u": (0, 1)}, "unknown symbol 'w'"),
        (["u", "u"], {"u": (1, 0)}, "low < high"),
        (["u"], {"u": (0, 1), "v": (0, 1)}, "no fewer formulas"),
    ],
)
def test_bad_parametrisations_are_named(position, ranges, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.Parametrized(position, ranges)


def test_embedding_changes_no_estimate():
    f, placed = bt.Sphere().function("x*y"), bt.Embedded(bt.Sphere(), 50)
    first, second = (
        bt.study(bt.LocalPolynomial(), g, sizes=[300, 600], rng=0) for g in (f, placed.function(f))
    )
    np.testing.assert_allclose(first.errors, second.errors, rtol=1e-6)


def test_a_grid_is_regular():
    angles = np.angle(bt.FlatTorus().sample(36, sampling="grid").points.view(complex))
    np.testing.assert_allclose(np.unique(angles.round(9)), np.pi * np.arange(-5, 6, 2) / 6, atol=1e-8)
    with pytest.raises(bt.NotKnownError, match="quasi-random"):
        bt.Sphere().sample(100, "2 + z", sampling="grid")


def test_quasi_random_points_integrate_better():
    def miss(sampling):
        return np.std(
            [bt.Sphere().sample(4000, "2 + x", s, sampling=sampling).points[:, 2].mean() for s in range(8)]
        )

    assert miss("quasi-random") < miss("independent") / 2


def test_noise_moves_the_points_and_not_the_truth():
    clean, noisy, f = (
        bt.Sphere().sample(5000, rng=0),
        bt.Sphere().sample(5000, rng=0, noise=0.1),
        bt.Sphere().function("z"),
    )
    assert np.std(noisy.points - clean.points) == pytest.approx(0.1, rel=0.03)
    np.testing.assert_array_equal(f(noisy), f(clean))
    assert np.std(f.observe(clean, 0.2, rng=0) - f(clean)) == pytest.approx(0.2, rel=0.05)
    study = bt.study(bt.LocalPolynomial(neighbors=25), f, sizes=[500, 2000], value_noise=0.01, rng=0)
    assert study.rate.slope == pytest.approx(1, abs=0.1)  # noise over the squared radius


def test_a_missing_geomstats_is_explained(monkeypatch, tmp_path):
    (tmp_path / "geomstats.py").write_text("raise ImportError('no backend')")
    monkeypatch.delitem(sys.modules, "geomstats", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(bt.MissingExtraError, match=r"no backend.*beltrami\[geomstats\]"):
        bt.import_geomstats()
