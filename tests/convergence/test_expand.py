"""Exact expansions, against plain quadrature on a surface with no symmetry and an uneven density."""

import functools

import numpy as np
import pytest
import sympy
from scipy import optimize

import beltrami as bt

X, Y = sympy.symbols("x y")
F = sympy.sin(X + 2 * Y) + sympy.exp(X - Y / 2) + X * Y**2
P = sympy.exp(X / 2 - Y / 3 + X * Y / 4 + Y**2 / 5 + X**3 / 7)
HEIGHTS = [
    X**2 * 0.4 + X * Y * 0.3 - Y**2 * 0.2 + X**3 * 0.25 - X * Y**2 * 0.15 + X**4 / 9 + X**2 * Y**3 / 5,
    X**2 * -0.1 + X * Y * 0.5 + Y**2 * 0.3 + X**2 * Y * 0.2 + Y**5 / 6,
]


def at_the_origin(expression):
    """Put the surface's own derivatives into an expansion, with a width of 1."""
    formulas = {"f": F, "p": P, "h": HEIGHTS[0], "h1": HEIGHTS[0], "h2": HEIGHTS[1]}
    values = {}
    for symbol in expression.free_symbols:
        letter, _, axes = symbol.name.partition("_")
        values[symbol] = formulas[letter].diff(*sympy.symbols([*axes])).subs({X: 0, Y: 0}) if axes else 1
    return float(expression.xreplace(values).evalf())


@functools.cache
def surface(codim):
    position = sympy.Matrix([X, Y, *HEIGHTS[:codim]])
    rates = position.jacobian([X, Y])
    mass = P * sympy.sqrt((rates.T * rates).det(method="berkowitz"))
    evaluate = sympy.lambdify([X, Y], [F - F.subs({X: 0, Y: 0}), mass, *position], cse=True)

    def at(u):
        rise, mass, *points = evaluate(u[..., 0], u[..., 1])
        return rise, mass, np.stack(points, axis=-1)

    return at


def heat_estimate(t, codim, nu, is_symmetric=False):
    """Hermite's rule, once about the origin and once about each of its nodes for the degree there."""
    roots, weights = np.polynomial.hermite.hermgauss(14)
    steps = 2 * np.sqrt(t) * np.stack(np.meshgrid(roots, roots), axis=-1).reshape(-1, 2)
    weights = np.outer(weights, weights).ravel() / np.pi

    def kernel(centres):
        rise, mass, points = surface(codim)(centres[:, None] + steps)
        heights = (points - surface(codim)(centres)[2][:, None])[..., 2:]
        return rise, weights * mass * np.exp(-np.sum(heights**2, axis=2) / (4 * t))

    [rise], [row] = kernel(np.zeros((1, 2)))
    charged = row / kernel(steps)[1].sum(axis=1) ** nu
    return charged @ rise / (t * (np.sqrt(row.sum()) if is_symmetric else charged.sum()))


def ball(radius, codim):
    """Gauss's rule along rays, each out to where the chord is the radius."""
    roots, lengths = np.polynomial.legendre.leggauss(16)
    nodes, areas = [], []
    for angle in 2 * np.pi * np.arange(32) / 32:
        ray = np.array([np.cos(angle), np.sin(angle)])
        end = optimize.brentq(
            lambda s, ray=ray: np.linalg.norm(surface(codim)(s * ray)[2]) - radius, 0, 2 * radius, xtol=1e-16
        )
        along = end * (roots + 1) / 2
        nodes.append(along[:, None] * ray)
        areas.append(end / 2 * lengths * along * 2 * np.pi / 32)
    rise, mass, points = surface(codim)(np.concatenate(nodes))
    return rise, mass * np.concatenate(areas), points, np.linalg.norm(points, axis=1) / radius


def graph_estimate(radius, codim, profile, second_moment=None):
    rise, mass, _, r = ball(radius, codim)
    weights = mass * profile(r)
    moment = second_moment * radius**2 if second_moment else weights @ r**2
    return 4 * weights @ rise / (radius**2 * moment)


def fit_estimate(radius, codim, degree, taper=True, intercept=False, correction=True):
    rise, mass, points, r = ball(radius, codim)
    u = points @ np.linalg.eigh(points.T * mass @ points)[1][:, -2:] / radius
    shapes = [(a, n - a) for n in range(not intercept, degree + 1) for a in range(n + 1)]
    root = np.sqrt(mass) * (1 - taper * r / 1.05)
    design = np.column_stack([root * u[:, 0] ** a * u[:, 1] ** b for a, b in shapes])
    c = dict(zip(shapes, np.linalg.lstsq(design, root[:, None] * np.c_[rise, points])[0], strict=True))
    first = np.array([c[1, 0], c[0, 1]]) / radius
    second = np.array([[2 * c[2, 0], c[1, 1]], [c[1, 1], 2 * c[0, 2]]]) / radius**2
    if not correction:
        return np.trace(second[..., 0])
    inverse = np.linalg.inv(first[:, 1:] @ first[:, 1:].T)
    gradient = first[:, 0] @ inverse @ first[:, 1:]
    return np.sum(inverse * (second[..., 0] - second[..., 1:] @ gradient))


def richardson(t, codim):
    return 2 * heat_estimate(t, codim, 0.25) - heat_estimate(2 * t, codim, 0.25)


by = functools.partial
CASES = {
    "Definition 2": (bt.PointCloudLaplacian(), by(heat_estimate, nu=0.5, is_symmetric=True)),
    "ν = 0": (bt.DiffusionLaplacian(0.1, 0), by(heat_estimate, nu=0)),
    "ν = 0.25": (bt.DiffusionLaplacian(0.1, 0.25), by(heat_estimate, nu=0.25)),
    "ν = 1": (bt.DiffusionLaplacian(0.1, 1), by(heat_estimate, nu=1)),
    "Richardson": (bt.Richardson(bt.DiffusionLaplacian(0.1, 0.25)), richardson),
    "ε-graph": (bt.GraphLaplacian(radius=1), by(graph_estimate, profile=np.ones_like)),
    "polynomial profile": (
        bt.GraphLaplacian(radius=1, profile="(1 - r**2)**2", normalized=False),
        by(graph_estimate, profile=lambda r: (1 - r**2) ** 2, second_moment=np.pi / 12),
    ),
    "other profile": (
        bt.GraphLaplacian(radius=1, profile="exp(-3*r)"),
        by(graph_estimate, profile=lambda r: np.exp(-3 * r)),
    ),
    "quadratic fit": (bt.LocalPolynomial(), by(fit_estimate, degree=2)),
    "Kim's fit": (
        bt.LocalPolynomial(kernel="uniform", correction=False),
        by(fit_estimate, degree=2, taper=False, correction=False),
    ),
    "cubic fit": (bt.LocalPolynomial(3, intercept=True), by(fit_estimate, degree=3, intercept=True)),
    "quartic fit": (bt.LocalPolynomial(4), by(fit_estimate, degree=4)),
    "quartic fit, uncorrected": (
        bt.LocalPolynomial(4, correction=False),
        by(fit_estimate, degree=4, correction=False),
    ),
}


@pytest.mark.parametrize(
    ("name", "codim"), [(name, 1) for name in CASES] + [(name, 2) for name in CASES if name != "Richardson"]
)
def test_the_limit_and_the_bias_agree_with_quadrature(name, codim):
    estimator, estimate = CASES[name]
    series = bt.expand(estimator, dim=2, codim=codim)
    assert series.limit == estimator.limit
    limit = at_the_origin(series.operator)
    is_time = series.width.name == "t"
    steps = np.array([1, 2, 3, 4]) * (1e-4 if is_time else 4e-3)  # of t, or of ε²
    widths = steps if is_time else np.sqrt(steps)
    quotients = [(estimate(width, codim) - limit) / width**series.order for width in widths]
    extrapolated = np.polyfit(steps / steps[0], quotients, 3)[-1]
    assert extrapolated == pytest.approx(at_the_origin(series.bias), rel=5e-5)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_on_a_flat_space_with_even_points_the_bias_is_the_heat_equations(dim):
    """The estimate is (exp(tΔ) - 1) f / t there."""
    bias = bt.expand(bt.DiffusionLaplacian(0.1, 0.3), dim, codim=0).bias
    even = bias.subs({symbol: 0 for symbol in bias.free_symbols if symbol.name.startswith("p_")})
    squared = sum(
        sympy.Symbol("f_" + "".join(sorted(2 * a + 2 * b))) for a in "xyz"[:dim] for b in "xyz"[:dim]
    )
    assert sympy.expand(even - sympy.Symbol("t", positive=True) * squared / 2) == 0


def test_the_limit_is_derived_and_not_read(monkeypatch):
    monkeypatch.setattr(bt.DiffusionLaplacian, "limit", bt.Limit(7))
    assert bt.expand(bt.DiffusionLaplacian(0.01, 0.125)).limit == bt.Limit(drift=1.75)


@pytest.mark.parametrize(
    ("estimator", "settings", "words"),
    [
        (bt.GraphLaplacian(20), {}, "It knows"),
        (bt.LocalPolynomial(coordinates=bt.Sphere().log), {}, "It knows"),
        (bt.Richardson(order=4), {}, "too many terms"),
        (bt.PointCloudLaplacian(), {"dim": 4}, "dim"),
        (bt.PointCloudLaplacian(), {"codim": -1}, "codim"),
    ],
)
def test_what_it_does_not_know_is_refused(estimator, settings, words):
    with pytest.raises(bt.InputError, match=words):
        bt.expand(estimator, **settings)
