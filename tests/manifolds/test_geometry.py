"""Normals, curvatures and distances to the boundary, against derivations that share no code with them."""

import math

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

import beltrami as bt

TURN = (0, "2*pi")
GLOBE = bt.Parametrized(["2*sin(t)*cos(p)", "2*sin(t)*sin(p)", "2*cos(t)"], {"p": TURN, "t": (0, "pi")})
CAP = bt.Parametrized(["sin(t)*cos(p)", "sin(t)*sin(p)", "cos(t)"], {"t": (0, 1), "p": TURN})
CONE = bt.Parametrized(["r*cos(p)", "r*sin(p)", "r"], {"r": (0, 1), "p": TURN})
CATENOID = bt.Parametrized(["cosh(v)*cos(u)", "cosh(v)*sin(u)", "v"], {"u": TURN, "v": (-1, 1)})
MOEBIUS = bt.Parametrized(
    ["(2 + v*cos(u/2))*cos(u)", "(2 + v*cos(u/2))*sin(u)", "v*sin(u/2)"], {"u": TURN, "v": (-0.5, 0.5)}
)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_torus_in_any_units(unit):
    torus = bt.Torus(3 * unit, unit)
    turn, tube = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, 200))
    radial = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    normals = np.cos(tube)[:, None] * radial + np.outer(np.sin(tube), [0, 0, 1])
    points = unit * (3 * radial + normals)
    around = np.cos(tube) / (3 + np.cos(tube))
    assert_allclose(torus.normals(points), normals, atol=1e-12)
    assert_allclose(unit * torus.principal_curvatures(points), np.column_stack([around, 1 + 0 * around]))
    assert_allclose(unit * torus.mean_curvature(points), (1 + around) / 2)
    assert_allclose(unit**2 * torus.gaussian_curvature(points), around)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_ellipsoid_in_any_units(unit):
    axes = unit * np.array([2, 1, 0.5])
    ellipsoid = bt.Ellipsoid(*axes)
    sample = ellipsoid.sample(100, rng=0, noise=unit)
    points = ellipsoid.sample(100, rng=0).points
    support = 1 / np.linalg.norm(points / axes**2, axis=1)
    mean = support**3 * (axes @ axes - np.vecdot(points, points)) / (2 * axes.prod() ** 2)
    assert_allclose(ellipsoid.gaussian_curvature(sample), support**4 / axes.prod() ** 2)
    assert_allclose(ellipsoid.mean_curvature(sample), mean)


def test_a_monge_patch():
    u, v = sympy.symbols("u v")
    height = -(u**2) - u * v / 2 - sympy.cosh(v)
    p, q, r, s, t = (height.diff(*by) for by in [(u,), (v,), (u, u), (u, v), (v, v)])
    slope = 1 + p**2 + q**2
    gaussian = (r * t - s**2) / slope**2
    mean = -((1 + q**2) * r - 2 * p * q * s + (1 + p**2) * t) / (2 * slope**1.5)
    patch = bt.Parametrized(["u", "v", str(height)], {"v": (-1, 1), "u": (-1, 1)})
    points = patch.sample(50, rng=0).points
    expected = sympy.lambdify((u, v), [gaussian, mean])(*points.T[:2])
    assert_allclose([patch.gaussian_curvature(points), patch.mean_curvature(points)], expected)
    assert (patch.normals(points)[:, 2] > 0).all()


@pytest.mark.parametrize(
    ("manifold", "euler", "enclosed"),
    [
        (bt.Sphere(2, 3), 2, 36 * math.pi),
        (bt.Torus(2, 0.5), 0, math.pi**2),
        (bt.Ellipsoid(1.5, 1, 0.75), 2, 1.5 * math.pi),
        (GLOBE, 2, 32 * math.pi / 3),
        (bt.Embedded(bt.Torus(2, 0.5), 3, seed=1), 0, math.pi**2),
    ],
    ids=str,
)
def test_gauss_bonnet_and_the_divergence_theorem(manifold, euler, enclosed):
    nodes, weights = manifold.quadrature(60)
    assert weights @ manifold.gaussian_curvature(nodes) == pytest.approx(2 * math.pi * euler, abs=1e-8)
    assert weights @ np.vecdot(manifold.normals(nodes), nodes.points) / 3 == pytest.approx(enclosed)
    assert manifold.boundary is None
    assert np.isinf([manifold.boundary_distance(nodes), manifold.crease_distance(nodes)]).all()


@pytest.mark.parametrize(
    "manifold",
    [
        bt.Circle(2),
        bt.Sphere(3, 2),
        bt.Hemisphere(2),
        bt.FlatTorus(1),
        bt.FlatTorus(3),
        bt.SwissRoll(),
        bt.SpecialOrthogonal(2),
        bt.SpecialOrthogonal(3, 0.5),
        bt.Stiefel(3, 1, 2),
        bt.Stiefel(5, 3, 0.5),
        bt.Stiefel(3, 2, 2, "canonical"),
        pytest.param(bt.Stiefel(4, 2, 1, "canonical"), marks=pytest.mark.release),
        bt.Grassmann(3, 2, 3),
        pytest.param(bt.Grassmann(4, 2), marks=pytest.mark.release),
        bt.Product(bt.Interval(), bt.Torus()),
        bt.Product(bt.Sphere(), bt.Circle(3)),
        bt.Embedded(bt.Disk(), 3),
        bt.Embedded(CAP, 5),
        bt.Parametrized(["2*cos(u)", "sin(u)"], {"u": TURN}),
        bt.Parametrized(["u", "v", "u*v", "u**2 - v**3"], {"u": (0, 1), "v": (0, 1)}),
        bt.Parametrized(["u", "v", "w", "u*v + w**2"], {"u": (0, 1), "v": (0, 1), "w": (0, 1)}),
    ],
    ids=str,
)
def test_the_second_form_is_the_hessian_of_the_coordinates(manifold):
    sample = manifold.sample(10, rng=0)
    frames = manifold.tangents(sample)
    hessians = np.stack([manifold.function(x).hessian(sample) for x in manifold.symbols], axis=1)
    form = frames[:, None] @ hessians @ frames[:, None].mT
    trace = np.trace(form, axis1=2, axis2=3)
    scalar = np.vecdot(trace, trace) - np.sum(form**2, axis=(1, 2, 3))
    assert_allclose(manifold.scalar_curvature(sample), scalar, atol=1e-10)
    mean = manifold.mean_curvature(sample)
    assert_allclose(np.abs(mean), np.linalg.norm(trace, axis=1) / manifold.dim, atol=1e-10)
    if manifold.ambient_dim == manifold.dim + 1:
        normals = manifold.normals(sample)
        principal = np.linalg.eigvalsh(-np.einsum("ni,niab->nab", normals, form))
        assert_allclose(np.linalg.norm(normals, axis=1), 1)
        assert_allclose(frames @ normals[:, :, None], 0, atol=1e-12)
        assert_allclose(manifold.principal_curvatures(sample), principal, atol=1e-10)
        nodes, weights = manifold.quadrature(12)
        offsets = nodes.points - np.average(nodes.points, axis=0, weights=weights)
        assert weights @ np.vecdot(manifold.normals(nodes), offsets) > -1e-12


def test_what_vanishes_is_exactly_zero():
    for manifold in (bt.Disk(), bt.FlatTorus(), bt.SwissRoll(), CONE):
        assert not manifold.gaussian_curvature(manifold.sample(500, rng=0)).any()
    assert not CATENOID.mean_curvature(CATENOID.sample(500, rng=0)).any()


def test_the_poles_of_a_parametrisation_have_their_geometry():
    poles = np.array([[0, 0, 2], [0, 0, -2]])
    assert_allclose(GLOBE.normals(poles), poles / 2, atol=1e-6)
    assert_allclose(GLOBE.principal_curvatures(poles), 0.5, atol=1e-6)
    assert_allclose(GLOBE.tangents(poles)[:, :, 2], 0, atol=1e-6)


def test_a_moebius_band_has_normals_but_no_outer_side():
    sample = MOEBIUS.sample(50, rng=0)
    assert CATENOID.is_orientable
    assert not MOEBIUS.is_orientable
    assert not bt.Product(bt.Embedded(MOEBIUS, 4), bt.Circle()).is_orientable
    assert_allclose(MOEBIUS.tangents(sample) @ MOEBIUS.normals(sample)[:, :, None], 0, atol=1e-12)
    assert (MOEBIUS.gaussian_curvature(sample) < 0).all()
    assert_allclose(MOEBIUS.boundary_distance(sample), 0.5 - np.abs(sample.coordinates[:, 1]))
    for method in (MOEBIUS.mean_curvature, MOEBIUS.principal_curvatures):
        with pytest.raises(bt.NotKnownError, match="not orientable"):
            method(sample)


@pytest.mark.parametrize(
    ("manifold", "expected"),
    [
        (bt.Interval(2), lambda x: 1 - np.abs(x - 1)),
        (bt.Disk(2), lambda x, y: 2 - np.hypot(x, y)),
        (bt.Hemisphere(2), lambda x, y, z: 2 * np.arcsin(z / 2)),
        (bt.Product(bt.Circle(), bt.Interval()), lambda x, y, z: np.minimum(z, 1 - z)),
        (CAP, lambda x, y, z: 1 - np.arccos(z)),
        (CATENOID, lambda x, y, z: np.sinh(1) - np.sinh(np.abs(z))),
        (
            bt.Parametrized(["1e-6*(u + v)", "1e-6*v"], {"u": (0, 1), "v": (0, 1)}),
            lambda x, y: np.min([y, 1e-6 - y, (x - y) / 2**0.5, (1e-6 - x + y) / 2**0.5], axis=0),
        ),
    ],
    ids=lambda value: "" if callable(value) else str(value),
)
def test_the_distance_to_the_boundary(manifold, expected):
    sample = manifold.sample(200, rng=0)
    assert_allclose(manifold.boundary_distance(sample), expected(*sample.points.T), rtol=1e-7)


def test_the_swiss_rolls_boundary_is_measured_along_the_sheet():
    angles = np.linspace(1.5 * np.pi, 2 * np.pi, 2000)
    spiral = np.column_stack([angles * np.cos(angles), 10 + 0 * angles, angles * np.sin(angles)])
    length = np.linalg.norm(np.diff(spiral, axis=0), axis=1).sum()
    assert bt.SwissRoll().boundary_distance(spiral[-1]) == pytest.approx(length)


def test_an_apex_counts_as_a_crease_and_a_kink_is_refused():
    sample = CONE.sample(20, rng=0)
    assert_allclose(CONE.crease_distance(sample), np.linalg.norm(sample.points, axis=1))
    fold = bt.Parametrized(["u", "v", "abs(u)"], {"u": (-1, 1), "v": (0, 1)})
    with pytest.raises(bt.NotKnownError, match="branch where u = 0"):
        fold.crease_distance([0.5, 0.5, 0.5])


@pytest.mark.parametrize(
    ("manifold", "method", "reason"),
    [
        (bt.Disk(), "normals", "no normals: it fills its space"),
        (bt.Disk(), "mean_curvature", "no mean curvature: it fills its space"),
        (bt.FlatTorus(), "normals", "single normal direction"),
        (bt.FlatTorus(), "principal_curvatures", "single normal direction"),
        (bt.FlatTorus(3), "gaussian_curvature", "no Gaussian curvature"),
        (bt.Circle(), "gaussian_curvature", "it is a curve"),
    ],
    ids=str,
)
def test_refusals(manifold, method, reason):
    with pytest.raises(bt.NotKnownError, match=reason):
        getattr(manifold, method)(manifold.sample(3, rng=0))
