"""The exact calculus of vector fields, against identities and a chart's Christoffel symbols."""

import itertools
import pickle

import numpy as np
import pytest
import sympy

import beltrami as bt

KLEIN = bt.Parametrized(
    ["(2 + cos(v))*cos(u)", "(2 + cos(v))*sin(u)", "sin(v)*cos(u/2)", "sin(v)*sin(u/2)"],
    {"u": (0, "2*pi"), "v": (0, "2*pi")},
)
CLOSED = [
    bt.Torus(),
    bt.Ellipsoid(1.2, 1, 0.9),
    bt.FlatTorus(),
    bt.Product(bt.Circle(), bt.Sphere()),
    bt.Embedded(bt.Sphere(radius=2), 5),
    KLEIN,
]


def generic_field(manifold):
    width = manifold.ambient_dim
    return manifold.field(*(f"x{(i + 1) % width + 1}*x1 + {i}" for i in range(width)))


def gradient_components(f):
    """Give the gradient in space, whose tangential part is that on the manifold."""
    return [f.expression.diff(x) for x in f.manifold.symbols]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-9 * max(1, np.abs(expected).max()), rtol=0)


@pytest.mark.parametrize("manifold", CLOSED, ids=str)
def test_the_divergence_is_minus_the_adjoint_of_the_gradient(manifold):
    nodes, weights = manifold.quadrature(48 if manifold.dim == 2 else 12)
    field, f = generic_field(manifold), manifold.function("1 + x1 + x2*x3 + x3")
    pairing = weights @ np.vecdot(field(nodes), f.gradient(nodes))
    assert abs(pairing) > 0.1
    assert weights @ (f(nodes) * field.divergence(nodes)) == pytest.approx(-pairing, rel=1e-8)


def test_the_divergence_integrates_to_the_flux_through_the_boundary():
    hemisphere = bt.Hemisphere()
    nodes, weights = hemisphere.quadrature(24)
    # The outward conormal of the equator is (0, 0, -1), so the flux is -∮ (1 + x²) ds.
    divergence = hemisphere.field("y", "x*z", "1 + x**2").divergence(nodes)
    assert weights @ divergence == pytest.approx(-3 * np.pi)


@pytest.mark.parametrize("manifold", [*CLOSED, bt.SpecialOrthogonal(3), bt.SwissRoll(), bt.Disk()], ids=str)
def test_the_hodge_laplacian_commutes_with_the_gradient(manifold):
    sample = manifold.sample(20, rng=0)
    f = manifold.function("x1**2*x2 + x2")
    field = manifold.field(gradient_components(f))
    assert_close(field(sample), f.gradient(sample))
    assert_close(field.divergence(sample), f.laplacian(sample))
    assert_close(field.hodge_laplacian(sample), f.apply_laplacian().gradient(sample))


def test_weitzenbock_holds_for_a_rotated_gradient():
    ellipsoid = bt.Ellipsoid(2, 1, 3)
    sample = ellipsoid.sample(20, rng=0)
    f = ellipsoid.function("x*y + sin(z)")
    x, y, z = ellipsoid.symbols
    normal = sympy.Matrix([x / 4, y, z / 9])
    field = ellipsoid.field(*normal.cross(sympy.Matrix(gradient_components(f))) / normal.norm())
    hodge = np.cross(ellipsoid.normals(sample), f.apply_laplacian().gradient(sample))
    assert_close(field.divergence(sample), 0)
    assert_close(field.hodge_laplacian(sample), hodge)
    ricci = ellipsoid.gaussian_curvature(sample)[:, None] * field(sample)
    assert_close(field.bochner_laplacian(sample), hodge + ricci)


@pytest.mark.parametrize(
    ("degree", "harmonic"), [(1, "z"), (2, "x*y"), (3, "x*y*z"), (4, "x*y*(x**2 - y**2)")]
)
def test_the_vector_harmonics_of_the_sphere(degree, harmonic):
    sphere = bt.Sphere(radius=2)
    sample = sphere.sample(20, rng=0)
    gradient = sympy.Matrix(gradient_components(sphere.function(harmonic)))
    eigenvalue = degree * (degree + 1)
    for components in gradient, sympy.Matrix(sphere.symbols).cross(gradient):
        field = sphere.field(*components)
        assert_close(field.hodge_laplacian(sample), -eigenvalue / 4 * field(sample))
        assert_close(field.bochner_laplacian(sample), (1 - eigenvalue) / 4 * field(sample))


def test_a_killing_field_has_the_laplacian_minus_ricci():
    sphere = bt.Sphere(4)
    sample = sphere.sample(20, rng=0)
    field = sphere.field("-x2", "x1", 0, "-2*x5", "2*x4")
    assert_close(field.bochner_laplacian(sample), -3 * field(sample))
    assert_close(field.hodge_laplacian(sample), -6 * field(sample))


def test_the_laplacians_agree_with_christoffel_symbols_in_codimension_two():
    patch = bt.Parametrized(["u", "v", "u**2 + u*v", "v**3"], {"u": (0, 1), "v": (0, 1)})
    chart = patch.calculus.coordinates
    jacobian = sympy.Matrix(patch.position).jacobian(chart)
    inverse = (jacobian.T * jacobian).inv()
    christoffel = [inverse * jacobian.T * jacobian.diff(u) for u in chart]  # [a][c, b] is Γᶜ_ab
    in_chart = sympy.Matrix([chart[0] * chart[1], 1 + chart[0] ** 2])
    ambient = jacobian * in_chart

    def covariant(vector, a):
        return vector.diff(chart[a]) + christoffel[a] * vector

    first = sympy.Matrix.hstack(covariant(in_chart, 0), covariant(in_chart, 1))
    bochner = sympy.zeros(2, 1)
    for a, b in itertools.product(range(2), repeat=2):
        bochner += inverse[a, b] * (covariant(first[:, b], a) - first * christoffel[a][:, b])

    sample = patch.sample(10, rng=0)
    field = patch.field(*ambient)
    evaluate = sympy.lambdify(chart, list(jacobian * bochner), cse=True)
    assert_close(field.bochner_laplacian(sample), np.transpose(evaluate(*sample.coordinates.T)))
    of_each = np.column_stack([patch.function(component).laplacian(sample) for component in ambient])
    assert_close(field.projected_laplacian(sample), np.vecdot(patch.projector(sample), of_each[:, None]))


def test_noise_is_tangent_and_has_the_given_deviation():
    torus = bt.Torus()
    sample = torus.sample(4000, rng=0)
    field = torus.field("-y", "x", "z**2")
    noise = field.observe(sample, 0.1, rng=0) - field(sample)
    assert_close(np.vecdot(noise, torus.normals(sample)), 0)
    assert np.mean(np.vecdot(noise, noise)) == pytest.approx(2 * 0.1**2, rel=0.1)


def test_the_ways_to_write_a_field_agree_and_it_can_be_pickled():
    sphere = bt.Sphere()
    field = sphere.field("max(x, sin(y))", 0, "z")
    field.divergence(sphere.sample(3, rng=0))
    assert sphere.field("max(x, sin(y)), 0, z") == sphere.field(["max(x, sin(y))", 0, "z"]) == field
    assert pickle.loads(pickle.dumps(field)) == field


def test_a_bad_field_is_refused():
    sphere = bt.Sphere()
    with pytest.raises(bt.InputError, match="each of its 3 ambient coordinates; got 2"):
        sphere.field("x", "y")
    with pytest.raises(bt.InputError, match="is not a field on Torus"):
        bt.Torus().field(sphere.field(1, 0, 0))
    with pytest.raises(bt.InputError, match="NaN or infinity in row 1"):
        sphere.field("sqrt(z)", 0, 0)([[0, 0, 1], [0, 0, -1]])
