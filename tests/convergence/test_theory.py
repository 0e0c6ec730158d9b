"""Theory, against closed forms on the sphere and the circle, and against its own symbolic terms."""

import math

import numpy as np
import pytest
import sympy
from scipy import integrate, special

import beltrami as bt
from beltrami.manifolds.function import Function

SPHERE = bt.Sphere()
WITH_POLES = bt.Parametrized(
    ["1.5*sin(u)*cos(v)", "sin(u)*sin(v)", "cos(u)"], {"u": (0, "pi"), "v": (0, "2*pi")}
)
HUGE = 10**15


def funk_hecke(degree, t):
    return (1 - special.ive(degree + 0.5, 1 / (2 * t)) / special.ive(0.5, 1 / (2 * t))) / t


@pytest.mark.parametrize("t", [2, 0.3, 0.03, 1e-3, 1e-5])
def test_the_bias_is_funk_and_heckes(t):
    f = SPHERE.function("x*y*z")
    plain = bt.theory(bt.PointCloudLaplacian(t), f, [HUGE])
    assert plain.bias[0] == pytest.approx(1 - funk_hecke(3, t) / 12, rel=3e-4)
    combined = bt.theory(bt.Richardson(bt.DiffusionLaplacian(t)), f, [HUGE])
    exact = 1 - (2 * funk_hecke(3, t) - funk_hecke(3, 2 * t)) / 12
    assert combined.bias[0] == pytest.approx(exact, rel=5e-3)


@pytest.mark.parametrize("power", [0, 3])
@pytest.mark.parametrize("radius", [1.2, 0.3, 0.01])
def test_the_ball_on_a_circle_by_one_integral(radius, power):
    def weight(angle):
        return (1 - 2 * math.sin(angle / 2) / radius) ** power

    reach = 2 * math.asin(radius / 2)
    step = integrate.quad(lambda angle: weight(angle) * 2 * math.sin(angle) ** 2, 0, reach)[0]
    moment = integrate.quad(lambda angle: weight(angle) * 4 * math.sin(angle / 2) ** 2, 0, reach)[0]
    graph = bt.GraphLaplacian(radius=radius, profile=f"(1 - r)**{power}")
    theory = bt.theory(graph, bt.Circle().function("x*y"), [HUGE])
    assert theory.bias[0] == pytest.approx(1 - 2 * step / moment / 4, rel=2e-3)


@pytest.mark.parametrize("nu", [0, 0.5, 1])
def test_the_variance_has_its_constant(nu):
    t = 1e-5
    constant = 1 / (8 * math.pi) - 4 * nu / 3 / (12 * math.pi) + nu**2 / 2 / (16 * math.pi)
    variance = 2 / 3 * 4 * math.pi * constant / (HUGE * t**2)
    theory = bt.theory(bt.DiffusionLaplacian(t, nu), SPHERE.function("z"), [HUGE])
    assert theory.spread[0] == pytest.approx(math.sqrt(variance / (4 / 3)), rel=1e-3)
    leading = theory.leading_variance()
    equator = {symbol: {"N": HUGE, "t": t, "x": 1}.get(symbol.name, 0) for symbol in leading.free_symbols}
    assert float(leading.subs(equator)) == pytest.approx(1.5 * variance)


@pytest.mark.parametrize(
    ("estimator", "manifold", "formula", "density"),
    [
        (bt.PointCloudLaplacian(1e-4), bt.Circle(2), "x", "exp(y/2)"),
        (bt.Richardson(bt.DiffusionLaplacian(1e-4, 0.25)), bt.Circle(), "x", "2 + y"),
        (bt.GraphLaplacian(radius=1e-4), SPHERE, "x*z", "2 + z"),
        (bt.GraphLaplacian(radius=1e-4, normalized=False), bt.FlatTorus(), "x1*x3", None),
        (bt.DiffusionLaplacian(1e-4), bt.Parametrized(["2*cos(u)", "sin(u)"], {"u": (0, "2*pi")}), "x", None),
    ],
    ids=["definition-2", "richardson", "ball", "unnormalized", "ellipse"],
)
def test_the_symbolic_bias_agrees_with_quadrature(estimator, manifold, formula, density):
    f = manifold.function(formula)
    theory = bt.theory(estimator, f, [HUGE], density)
    leading = theory.leading_bias()
    width = {symbol: 1e-4 for symbol in leading.free_symbols if symbol.name in ("t", "epsilon")}
    nodes, weights = manifold.quadrature(80)
    weights = weights * manifold.density(density)(nodes)
    bias = Function(manifold, leading.subs(width))(nodes)
    truth = f.apply_laplacian(estimator.limit, density)(nodes)
    assert theory.bias[0] == pytest.approx(math.sqrt(weights @ bias**2 / (weights @ truth**2)), rel=0.02)


def test_the_bias_of_a_harmonic_prints_well():
    assert str(bt.theory(bt.PointCloudLaplacian(0.1), SPHERE.function("x*y")).leading_bias()) == "12*t*x*y"


def test_measurements_fall_on_it_and_slopes_reach_their_limits():
    f = SPHERE.function("x*y*z")
    estimator = bt.PointCloudLaplacian(0.02)
    study = bt.study(estimator, f, sizes=[1000, 4000], rng=0)
    assert study.errors == pytest.approx(bt.theory(estimator, f, study.sizes).errors, rel=0.1)
    paper = bt.theory(bt.PointCloudLaplacian(alpha=1), f, [10**11, HUGE])
    assert paper.slopes[-1] == pytest.approx(-1 / 5, abs=2e-3)
    assert paper.best_t[0] / paper.best_t[1] == pytest.approx(10, rel=0.01)
    assert bt.theory(bt.PointCloudLaplacian(), f, [HUGE]).errors[0] == paper.best_errors[-1]


@pytest.mark.parametrize(
    ("estimator", "manifold", "density"),
    [
        (bt.LocalPolynomial(4, neighbors=40), WITH_POLES, None),
        (bt.GraphLaplacian(radius=0.4, profile="exp(-3*r)", normalized=False), SPHERE, "2 + x3"),
        (bt.LocalPolynomial(2, neighbors=15), SPHERE, "2 + z"),
        (bt.LocalPolynomial(4, radius=0.4), SPHERE, None),
        (bt.LocalPolynomial(3, neighbors=40, intercept=True), bt.Embedded(SPHERE, 5), None),
        (
            bt.LocalPolynomial(2, neighbors=30, kernel="uniform", correction=False),
            bt.Torus(1.5, 0.75),
            "4 + x",
        ),
    ],
    ids=["poles", "profile", "quadratic", "quartic", "cubic", "uncorrected"],
)
def test_profiles_and_fits_are_predicted(estimator, manifold, density):
    f = manifold.function("x1*x2 + x3**3")
    study = bt.study(estimator, f, sizes=[2000, 4000], density=density, rng=0)
    assert bt.theory(estimator, f, study.sizes, density).errors == pytest.approx(study.errors, rel=0.15)


@pytest.mark.parametrize("degree", [2, 4])
def test_a_fits_bias_is_the_expansions(degree):
    """At the top of the unit circle, both f = y and the height are √(1 - u²), less a constant."""
    estimator = bt.LocalPolynomial(degree, radius=0.01)
    series = bt.expand(estimator, dim=1)
    u = sympy.Symbol("u")
    values = {series.width: 0.01}
    for symbol in series.bias.free_symbols - {series.width}:
        formula = sympy.S.One if symbol.name[0] == "p" else sympy.sqrt(1 - u**2)
        values[symbol] = formula.diff(u, symbol.name.count("x")).subs(u, 0)
    theory = bt.theory(estimator, bt.Circle().function("y"), [HUGE])
    assert theory.bias[0] == pytest.approx(abs(float(series.bias.subs(values))), rel=0.02)


class Changed(bt.DiffusionLaplacian):
    pass


@pytest.mark.parametrize(
    ("estimator", "f", "density", "words"),
    [
        (bt.LocalPolynomial(), SPHERE.function("x"), None, "neighbors= or radius="),
        (bt.GraphLaplacian(20), SPHERE.function("x"), None, "It knows"),
        (Changed(0.1), SPHERE.function("x"), None, "It knows"),
        (bt.DiffusionLaplacian(0.1, bandwidth="variable"), SPHERE.function("x"), None, "It knows"),
        (bt.DiffusionLaplacian(0.1), bt.Disk().function("x"), None, "boundary"),
        (bt.DiffusionLaplacian(0.1), bt.Box().function("x"), None, "creases"),
        (bt.DiffusionLaplacian(0.1), SPHERE.function("abs(x)**3"), None, "kink"),
        (bt.DiffusionLaplacian(0.1), SPHERE.function("sqrt(x**2 + y**2)"), None, "kink"),
        (bt.DiffusionLaplacian(0.1), SPHERE.function("x"), "1 + max(z, 0)", "kink"),
        (bt.DiffusionLaplacian(0.1), SPHERE.function("x**2 + y**2 + z**2"), None, "constant"),
        (bt.DiffusionLaplacian(0.1), bt.Sphere(12).function("x1"), None, "dimension"),
    ],
)
def test_what_it_does_not_know_is_refused(estimator, f, density, words):
    with pytest.raises(bt.InputError, match=words):
        bt.theory(estimator, f, [1000], density)


def test_too_few_points_are_said_and_survive_saving(tmp_path):
    with pytest.warns(bt.ReliabilityWarning, match="N = 100: there are too few points"):
        theory = bt.theory(bt.PointCloudLaplacian(0.01), SPHERE.function("x*y*z"), [100, 10_000])
    theory.save(tmp_path / "theory.json")
    loaded = bt.Theory.load(tmp_path / "theory.json")
    assert loaded.applies == [False, True]
    assert np.array_equal(loaded.errors, theory.errors)
