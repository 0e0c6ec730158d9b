import numpy as np
import pytest
from oracles import kim_fit, relative_error

import beltrami as bt
from beltrami.convergence.claims.hessian import quadratic_fit

SPHERE = bt.Sphere()
F = SPHERE.function("x*y + z**3")
SAMPLE = SPHERE.sample(3000, rng=0)


@pytest.mark.parametrize("normal", [False, True])
@pytest.mark.parametrize("setting", [{"neighbors": 15}, {"radius": 0.25}])
def test_the_claims_use_the_papers_fit(setting, normal):
    points, values = SAMPLE.points, F(SAMPLE)
    fit = quadratic_fit(dim=2, coordinates=SPHERE.log if normal else None, **setting).fit(points)
    found = fit.derivatives(values, at=range(20))
    for i in range(20):
        offsets = SPHERE.log(points[i], points) if normal else points - points[i]
        lengths = np.linalg.norm(offsets, axis=1)
        near = np.argsort(lengths)[:16] if "neighbors" in setting else lengths <= 0.25
        frame = np.linalg.svd(offsets[near])[2][:2]
        gradient, hessian = kim_fit(offsets[near] @ frame.T, values[near] - values[i])
        np.testing.assert_allclose(found.gradient[i], gradient @ frame, atol=1e-8)
        np.testing.assert_allclose(found.hessian[i], frame.T @ hessian @ frame, atol=1e-8)


def test_the_default_weights_are_the_documented_ones():
    points = np.random.default_rng(0).uniform(-1, 1, (21, 2))
    (x, y), values = (points - points[0]).T, np.exp(points @ [1, 2])
    root = 1 - np.hypot(x, y) / (1.05 * np.hypot(x, y).max())
    design = np.column_stack([x, y, x * x / 2, x * y, y * y / 2])
    solved = np.linalg.lstsq(root[:, None] * design, root * (values - values[0]))[0]
    found = bt.LocalPolynomial(neighbors=20, dim=2).fit(points).laplacian(values, at=[0])
    assert found[0] == pytest.approx(solved[2] + solved[4], rel=1e-9)


@pytest.mark.parametrize(
    ("manifold", "degree", "bound"),
    [
        (bt.Circle(), 2, 1e-2),
        (bt.Sphere(), 2, 3e-2),
        (bt.Sphere(), 4, 2e-4),
        (bt.Torus(2, 1), 4, 2e-3),
        (bt.FlatTorus(), 3, 2e-2),
        (bt.Sphere(3), 2, 0.12),
    ],
    ids=str,
)
def test_derivatives_approach_the_exact_ones(manifold, degree, bound):
    sample, f = manifold.sample(6000, "3 + sin(x1)", rng=0), manifold.function("x1*x2 + sin(x2)")
    fit = bt.LocalPolynomial(degree).fit(sample)
    assert fit.dim_ == manifold.dim
    for quantity in ("gradient", "hessian", "laplacian"):
        assert relative_error(getattr(fit, quantity)(f(sample)), getattr(f, quantity)(sample)) < bound


def test_new_points_with_and_without_their_values():
    new, fit = SPHERE.sample(200, rng=1), bt.LocalPolynomial(4).fit(SAMPLE)
    assert relative_error(fit.laplacian(F(SAMPLE), at=new.points), F.laplacian(new)) < 0.05
    assert relative_error(fit.laplacian(F(SAMPLE), new.points, F(new)), F.laplacian(new)) < 1e-3


@pytest.mark.parametrize("degree", [2, 3, 4, 5, 6])
def test_degree_p_has_order_p_minus_one(degree):
    """A patch of an ellipsoid shrinks about one point, so that nothing changes but the radius."""
    shape, u = bt.Ellipsoid(1.5, 1, 0.8), np.random.default_rng(0).uniform(-1, 1, (90, 3))
    f, u[0], errors = shape.function("z*sin(x) + exp(y)"), 0, []
    for radius in (0.04, 0.02):
        directions = [0.5, 0.6, 0.7] + radius * u
        points = [1.5, 1, 0.8] * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        fit = bt.LocalPolynomial(degree, neighbors=89, dim=2).fit(points)
        errors.append(relative_error(fit.hessian(f(points), at=[0]), f.hessian(points[:1])))
    assert np.log2(errors[0] / errors[1]) > degree - 1.3


def test_a_boundary_does_no_harm():
    shape = bt.Hemisphere()
    sample, f = shape.sample(3000, rng=0), shape.function("x*y + z")
    rim = np.argsort(sample.points[:, 2])[:60]
    found = bt.LocalPolynomial(4).fit(sample).laplacian(f(sample), at=rim)
    assert relative_error(found, f.laplacian(sample[rim])) < 0.005


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("at", [None, [5, 2], SPHERE.sample(7, rng=1).points], ids=["all", "rows", "new"])
def test_the_matrices_give_the_same_answers(at, intercept):
    fit, values = bt.LocalPolynomial(3, intercept=intercept).fit(SAMPLE), F(SAMPLE)
    np.testing.assert_allclose(fit.operator(at) @ values, fit.laplacian(values, at), atol=1e-8)
    gradient = (fit.gradient_operator(at) @ values).reshape(-1, 3)
    np.testing.assert_allclose(gradient, fit.gradient(values, at), atol=1e-10)


def test_values_at_new_points():
    new = SPHERE.sample(200, rng=1)
    assert relative_error(bt.LocalPolynomial(4).fit(SAMPLE).predict(F(SAMPLE), new.points), F(new)) < 1e-5


def test_given_frames_are_used():
    frames = SPHERE.frames(SAMPLE)
    found = quadratic_fit(neighbors=20).fit(SAMPLE, frames).derivatives(F(SAMPLE))
    np.testing.assert_array_equal(found.frames, frames)
    assert relative_error(found.hessian, F.hessian(SAMPLE)) < 0.05


def test_duplicates_widen_the_default_neighbourhood():
    sample = SAMPLE[np.tile(np.arange(1000), 6)]
    assert relative_error(bt.LocalPolynomial().fit(sample).laplacian(F(sample)), F.laplacian(sample)) < 0.3


def test_a_grid_gives_the_same_answer_in_any_order():
    grid = np.stack(np.meshgrid(np.arange(15.0), np.arange(15.0)), -1).reshape(-1, 2)
    values, order = np.sin(grid @ [0.3, 0.2]), np.random.default_rng(0).permutation(225)
    first, second = (bt.LocalPolynomial(neighbors=14).fit(grid[o]).laplacian(values[o]) for o in (..., order))
    np.testing.assert_allclose(first[order], second, atol=1e-12)


def test_a_point_alone_in_its_ball_is_flagged():
    points = np.vstack([SAMPLE.points, [[0, 0, 5]]])
    with pytest.warns(bt.ReliabilityWarning, match="row 3000"):
        found = bt.LocalPolynomial(radius=0.3).fit(points).derivatives(points[:, 0])
    assert (
        np.flatnonzero(np.isnan(found.laplacian)).tolist() == np.flatnonzero(found.flagged).tolist() == [3000]
    )


def test_collinear_points_are_flagged():
    line = np.linspace(0, 1, 100)[:, None] * [1, 2, 3]
    with pytest.warns(bt.ReliabilityWarning, match="100 of 100"):
        assert np.isnan(bt.LocalPolynomial(dim=2).fit(line).laplacian(line[:, 0])).all()


@pytest.mark.parametrize(
    ("settings", "size", "cause"),
    [
        ({"degree": 1}, 50, "degree must be"),
        ({"dim": 2}, 5, "too few points"),
        ({"dim": 4}, 50, "dim must be"),
        ({"dim": 2, "neighbors": 4}, 50, "from 5 to 49"),
        ({"neighbors": 9, "radius": 1}, 50, "not both"),
        ({"radius": -1}, 50, "radius must be"),
        ({"kernel": "gauss"}, 50, "unknown kernel"),
    ],
)
def test_bad_input_is_named(settings, size, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.LocalPolynomial(**settings).fit(SAMPLE[:size])
