"""Diffusion maps, graphs and Richardson's extrapolation: each against its formula, and then against its limit."""

import numpy as np
import pytest
from oracles import diffusion_matrix, graph_matrix, relative_error

import beltrami as bt

SPHERE = bt.Sphere()
POINTS = SPHERE.sample(400, "exp(z)", rng=0).points
VALUES = np.sin(2 * POINTS[:, 0]) + POINTS[:, 2]


@pytest.mark.parametrize("route", ["direct", "tree", "chebyshev"])
@pytest.mark.parametrize("normalization", [0, 0.5, 1])
def test_diffusion_maps_are_coifman_and_lafons(normalization, route):
    fitted = bt.DiffusionLaplacian(0.1, normalization, route=route).fit(POINTS)
    matrix = diffusion_matrix(POINTS, 0.1, normalization)
    assert relative_error(fitted.laplacian(VALUES), matrix @ VALUES) < 1e-6
    assert fitted.energy(VALUES) == pytest.approx(
        np.sum(matrix * (VALUES[:, None] - VALUES) ** 2) / 800, 1e-6
    )


@pytest.mark.parametrize("setting", [{"neighbors": 12}, {"radius": 0.7}])
def test_graphs_are_their_formula(setting):
    fitted, matrix = bt.GraphLaplacian(**setting).fit(POINTS), graph_matrix(POINTS, 2, **setting)
    np.testing.assert_allclose(fitted.operator().toarray(), matrix, atol=1e-9)
    np.testing.assert_allclose(fitted.laplacian(VALUES, at=[7, 3]), (matrix @ VALUES)[[7, 3]])
    assert fitted.energy(VALUES) == pytest.approx(np.sum(matrix * (VALUES[:, None] - VALUES) ** 2) / 800)


def test_a_new_point_joins_an_epsilon_graph():
    found = bt.GraphLaplacian(radius=0.7).fit(POINTS[1:]).laplacian(VALUES[1:], POINTS[:1], VALUES[:1])
    assert found[0] == pytest.approx((graph_matrix(POINTS, 2, radius=0.7) @ VALUES)[0])


@pytest.mark.parametrize(
    ("estimator", "dim"),
    [
        (bt.DiffusionLaplacian(0.004, 0, tolerance=0.01), 2),
        (bt.DiffusionLaplacian(0.004, 0.5, tolerance=0.01), 2),
        (bt.DiffusionLaplacian(0.002, 1, bandwidth="variable", tolerance=0.01), 1),
        (bt.DiffusionLaplacian(0.003, 0.5, bandwidth="variable", tolerance=0.01), 2),
        (bt.PointCloudLaplacian(0.004, tolerance=0.01), 2),
        (bt.GraphLaplacian(radius=0.2), 2),
        (bt.GraphLaplacian(radius=0.2, normalized=False), 2),
        (bt.GraphLaplacian(60), 2),
        (bt.GraphLaplacian(150), 1),
        (bt.GraphLaplacian(150, normalized=False), 1),
    ],
    ids=str,
)
def test_the_declared_limit_is_the_one_reached(estimator, dim):
    """Against slow test functions the noise averages out, and a wrong drift or power would be off by a third."""
    shape = bt.Sphere(dim)
    sample, f = shape.sample(3000 * dim**2, "exp(y)", rng=0, sampling="quasi-random"), shape.function("y")
    answer = estimator.fit(sample).laplacian(f(sample))
    truth, tests = f.apply_laplacian(estimator.limit, "exp(y)")(sample), np.vander(f(sample), 3)
    tests /= sample.density(sample)[:, None]
    assert relative_error(answer @ tests, truth @ tests) < 0.1


@pytest.mark.parametrize("order", [2, 3])
def test_richardson_raises_the_order_of_the_bias(order):
    points = bt.Circle().sample(500, sampling="grid").points
    f = points[:, 0] * points[:, 1]
    wide, narrow = (
        relative_error(bt.Richardson(bt.DiffusionLaplacian(t), order).fit(points).laplacian(f), -4 * f)
        for t in (0.004, 0.002)
    )
    assert np.log2(wide / narrow) == pytest.approx(order, abs=0.15)


def test_richardson_chooses_a_wider_kernel_and_gains_by_it():
    sample, f = SPHERE.sample(4000, rng=0), SPHERE.function("x*y + z")
    plain, combined = (e.fit(sample) for e in (bt.DiffusionLaplacian(), bt.Richardson()))
    errors = [relative_error(e.laplacian(f(sample)), f.laplacian(sample)) for e in (plain, combined)]
    assert combined.t_ > plain.t_
    assert errors[1] < errors[0]


def test_an_isolated_point_of_a_graph_has_no_answer():
    with pytest.warns(bt.ReliabilityWarning, match="row 400"):
        fitted = bt.GraphLaplacian(radius=0.7).fit(np.vstack([POINTS, [0, 0, 9]]))
    assert np.flatnonzero(np.isnan(fitted.laplacian(np.arange(401.0)))).tolist() == [400]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bt.DiffusionLaplacian(normalization=1.5), "from 0 to 1"),
        (lambda: bt.DiffusionLaplacian(bandwidth="variable", route="fourier"), "variable bandwidth"),
        (lambda: bt.GraphLaplacian(5, radius=1), "not both"),
        (lambda: bt.GraphLaplacian(400).fit(POINTS), "from 1 to 399"),
        (lambda: bt.GraphLaplacian(5).limit, "depends on the dimension"),
        (lambda: bt.Richardson(bt.LocalPolynomial()), "only a kernel"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(bt.InputError, match=cause):
        call()
