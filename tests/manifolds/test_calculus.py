"""The package projects ambient derivatives. Here the same quantities come from a chart and Christoffel symbols."""

import numpy as np
import pytest
import sympy
from sympy import cos, sin

import beltrami as bt

u, v, w = sympy.symbols("u v w")
CHARTS = {
    bt.Circle(3): [3 * cos(u), 3 * sin(u)],
    bt.Sphere(): [sin(u) * cos(v), sin(u) * sin(v), cos(u)],
    bt.Sphere(3, 2): [
        2 * cos(u),
        2 * sin(u) * cos(v),
        2 * sin(u) * sin(v) * cos(w),
        2 * sin(u) * sin(v) * sin(w),
    ],
    bt.Torus(2, 0.5): [(2 + cos(v) / 2) * cos(u), (2 + cos(v) / 2) * sin(u), sin(v) / 2],
    bt.FlatTorus(): [cos(u), sin(u), cos(v), sin(v)],
}


@pytest.mark.parametrize("manifold", CHARTS, ids=str)
def test_against_christoffel_symbols(manifold):
    X, q = sympy.Matrix(CHARTS[manifold]), [u, v, w][: manifold.dim]
    f, p = sin(X[0]) * X[-1] + X[1] ** 3, 2 + sin(X[0])
    metric = X.jacobian(q).T * X.jacobian(q)
    parts = [X.T, X.jacobian(q), [f.diff(a) for a in q], sympy.hessian(f, q), [p.diff(a) / p for a in q]]
    evaluate = sympy.lambdify(q, [*parts, [metric.diff(a) for a in q]])
    function = manifold.function(f"sin(x1)*x{len(X)} + x2**3")
    for place in np.random.default_rng(0).uniform(0.3, 1.2, (5, len(q))):
        point, J, df, ddf, drift, dg = map(np.array, evaluate(*place))
        inverse = np.linalg.inv(J.T @ J)
        lowered = (np.einsum("ijl->lij", dg) + np.einsum("jil->lij", dg) - dg) / 2
        hessian = ddf - np.einsum("kl,lij,k->ij", inverse, lowered, df)
        laplacian = np.trace(inverse @ hessian)
        np.testing.assert_allclose(function.gradient(point)[0], J @ inverse @ df, atol=1e-10)
        np.testing.assert_allclose(
            function.hessian(point)[0], J @ inverse @ hessian @ inverse @ J.T, atol=1e-10
        )
        assert function.laplacian(point)[0] == pytest.approx(laplacian)
        weighted = function.weighted_laplacian(point, "2 + sin(x1)")[0]
        assert weighted == pytest.approx(laplacian + drift @ inverse @ df)


def test_energies_in_closed_form():
    assert bt.Sphere().function("z").energy() == pytest.approx(2 / 3)
    assert bt.Sphere().function("z").energy("1 + z**2") == pytest.approx(3 / 5)
    assert bt.Torus(2, 1).function("z").energy() == pytest.approx(1 / 2)


@pytest.mark.parametrize(
    ("manifold", "eigenvalues"),
    [
        (bt.Circle(2), [0, 0.25, 0.25, 1, 1]),
        (bt.Sphere(), [0, 2, 2, 2, 6, 6, 6, 6, 6, 12]),
        (bt.Sphere(3), [0, 3, 3, 3, 3, 8]),
        (bt.FlatTorus(), [0, 1, 1, 1, 1, 2, 2, 2, 2, 4]),
    ],
    ids=str,
)
def test_spectra(manifold, eigenvalues):
    np.testing.assert_allclose(manifold.eigenvalues(len(eigenvalues)), eigenvalues)
    sample, functions = manifold.sample(30, rng=0), manifold.eigenfunctions(len(eigenvalues))
    for eigenvalue, f in zip(eigenvalues, functions, strict=True):
        np.testing.assert_allclose(f.laplacian(sample), -eigenvalue * f(sample), atol=1e-8)
    assert np.linalg.matrix_rank([f(sample) for f in functions]) == len(eigenvalues)


def test_geodesics():
    first, second = bt.Sphere(radius=2).sample(50, rng=0), bt.Sphere(radius=2).sample(50, rng=1)
    exact = 2 * np.arccos(np.vecdot(first.points, second.points) / 4)
    np.testing.assert_allclose(first.manifold.distance(first, second), exact)
    np.testing.assert_allclose(
        np.linalg.norm(first.manifold.normal_coordinates(first, second), axis=1), exact
    )
    assert bt.Sphere().distance([0, 0, 1], [0, 0, -1]) == pytest.approx(np.pi)
    assert bt.FlatTorus().distance([1, 0, 1, 0], [0, 1, -1, 0]) == pytest.approx(np.hypot(np.pi / 2, np.pi))
    with pytest.raises(bt.NotKnownError, match="geodesics"):
        bt.Torus().distance([3, 0, 0], [1, 0, 0])
