"""The dual problem, and the steps that solve it."""

from collections.abc import Iterator

import sympy
from sympy import Expr, cos, integrate, pi, sin, sqrt

from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding

MU, EPSILON, ETA, LOSS, SLOPE = sympy.symbols("μ ε η ℓ s", positive=True)

EQUATION_7 = MU * (LOSS - EPSILON) + SLOPE**2  # at the best λ, which is on the steepest point
EQUATION_185 = {
    "to the letter": LOSS - MU * EPSILON + SLOPE / MU,
    "with με a constant": LOSS + SLOPE / MU,  # the μ in με has no hat, and so may not be the one that varies
    "as eq. 7 over μ": EQUATION_7 / MU,
}
INSIDE = "the sum runs over ℓ - ε"
OUTSIDE = "the sum ends before ε"


def dual_problem(*, objectives: tuple[tuple[str, Expr], ...] = (("", EQUATION_7),)) -> Iterator[Finding]:
    """Take the class θy with the squared loss, for any labels y. The objective is convex in θ, and only one μ makes
    the constrained optimum its minimiser. The dual problem gives that optimum exactly if its slope in μ is zero
    there. The machine solves for that μ, and works out the slope. Assumed: Danskin's theorem, for the slope."""
    theta, square, steepest, odds = sympy.symbols("θ V G w", positive=True)
    optimum = odds / (1 + odds)
    for name, objective in objectives:
        value = objective.subs({LOSS: square * (1 - theta) ** 2, SLOPE: steepest * theta})
        value = value.subs(EPSILON, square * (1 - optimum) ** 2)
        [mu] = sympy.solve(value.diff(theta).subs(theta, optimum), MU)
        slope = value.diff(MU).subs({theta: optimum, MU: mu})
        yield judge.reading(name, judge.identity("the slope in μ at the constrained optimum", slope, 0))


def primal_step(*, sign: int = -1) -> Iterator[Finding]:
    """Along an axis of a convex quadratic with curvature h, a step multiplies the distance from the minimiser by
    1 ∓ ηh. The machine compares the square of that factor with 1, for every ηh between 0 and 2."""
    odds = sympy.Symbol("w", positive=True)
    factor = 1 + sign * 2 * odds / (1 + odds)
    yield judge.inequality("the square of the factor, for ηh = 2w/(1 + w)", factor**2, 1, strict=True)


def mu_step(*, target: Expr = EPSILON) -> Iterator[Finding]:
    """The machine solves for the loss at which a positive μ does not move, for any η and ε. That the steps also come
    to rest is measured."""
    [resting] = sympy.solve(ETA * (LOSS - EPSILON), LOSS)
    yield judge.identity("the loss at rest", resting, target)


def printed_mu_step(*, target: Expr = EPSILON) -> Iterator[Finding]:
    """Under each reading, the machine solves for the loss at which a positive μ does not move, for any η and ε."""
    for name, change in ((INSIDE, ETA * (LOSS - EPSILON)), (OUTSIDE, ETA * LOSS - EPSILON)):
        [resting] = sympy.solve(change, LOSS)
        yield judge.reading(name, judge.identity("the loss at rest", resting, target))


def projected(*, shift: int = 1) -> Iterator[Finding]:
    """At the optimum, λ is positive only where ‖∇f‖² has its greatest value ρ. Projection takes ηρ from every entry
    and clips at zero. The machine applies the step to an entry of each kind, and checks that it stays. The mean then
    stays 1 too. Nothing is assumed."""
    lam, square, slack = sympy.symbols("λ s δ", positive=True)
    steepest = square + slack
    for case, start, own in (("a steepest point", lam, steepest), ("any other point", 0, square)):
        stepped = sympy.Max(0, sympy.expand(start + ETA * own - shift * ETA * steepest))
        yield judge.identity(f"the optimal λ at {case}, after a step", stepped, start)


def rescaled(*, sign: int = 1) -> Iterator[Finding]:
    """At the optimum, λ is zero wherever ‖∇f‖² is below its greatest value. The machine applies the step to such an
    entry, divides by the new mean, and finds it positive unless the gradient is zero there. Nothing is assumed."""
    square, mean = sympy.symbols("s m", positive=True)
    yield judge.inequality(
        "zero, against that entry after a step", 0, sign * ETA * square / (1 + ETA * mean), strict=True
    )


def uniform_multipliers(*, power: int = -1) -> Iterator[Finding]:
    """With λ ≡ 1, the machine checks that the Lagrangian of eq. 6 is μ times the objective of eq. 5, less a constant.
    So both have the same minimisers. Nothing is assumed."""
    energy = sympy.Symbol("E", positive=True)
    regularised = LOSS + MU**power * energy
    yield judge.identity("eq. 6 against eq. 5", MU * (LOSS - EPSILON) + energy, MU * (regularised - EPSILON))


def multipliers(*, peak: int = 6) -> Iterator[Finding]:
    """The problem is convex, so the conditions of Karush, Kuhn and Tucker suffice. For f = mean + L(y - mean), the
    machine checks on the circle and the sphere that the Lagrangian is stationary, that λ has mean 1, and that the
    flux is zero at both poles. It rises up to the equator and then falls, so λ is not negative."""
    y, constant = sympy.symbols("y L", positive=True)
    on_sphere = (pi / 2 - (pi / 2 - y) * cos(y) - sin(y)) / ((pi**2 / 4 - 2) * sin(y))
    for name, density, lam in (
        ("circle", 1 / pi, peak * y / pi * (1 - y / pi)),
        ("S²", sin(y) / 2, on_sphere),
    ):
        variance = integrate(((y - pi / 2) ** 2 * density).expand(), (y, 0, pi))
        mu = constant / ((1 - constant) * variance)
        flux = sympy.expand(lam * density)
        misfit = (constant - 1) * (y - pi / 2)
        yield judge.identity(f"{name}: stationarity", mu * misfit * density, constant * flux.diff(y))
        yield judge.identity(f"{name}: the mean of λ", integrate(flux, (y, 0, pi)), 1)
        yield judge.identity(
            f"{name}: the flux at the poles", flux.subs(y, 0) ** 2 + flux.subs(y, pi) ** 2, 0
        )


def duality_bound(*, factor: int = 2) -> Iterator[Finding]:
    """By eq. 41, D* is at least P_ν - μ_ν Mν. Some member of the class is feasible and has gradients within ν of the
    optimum's, so P* is at most (√P_ν + ν)². The machine checks that the bound is the one less the other. Assumed:
    eq. 41, which rests on the strong duality of Lemma 1, and the triangle inequality. The root is needed: two
    functions with the slopes (r + ν, r - ν) and (r - ν, r + ν), under a slack loss, have the gap 2rν and P_ν = r²."""
    optimum, covering, price = sympy.symbols("P ν m", positive=True)
    claimed = covering * (price + factor * sqrt(optimum) + covering)
    yield judge.identity(
        "the most that P* - D* can be",
        (sqrt(optimum) + covering) ** 2 - (optimum - price * covering),
        claimed,
    )
    slope, close = sympy.Rational(1, 4), sympy.Rational(1, 20)
    yield judge.inequality(
        "without the root, the bound against that gap",
        close * (2 * slope**2 + close),
        2 * slope * close,
        strict=True,
    )


def smooth_networks(*, bound: int = 2) -> Iterator[Finding]:
    """The machine checks that tanh'' = -2T(1 - T²) for T = tanh, and that its size is at most 2. So a layer of units
    a·tanh(w·x + b) has second derivatives of at most 2Σ|a|‖w‖², which a compact Θ bounds. The corrected bounds' proofs
    use nothing else of the class. Assumed: the chain rule, for more layers and for a curved manifold."""
    x, odds = sympy.symbols("x w", positive=True)
    value = sympy.tanh(x)
    yield judge.identity("the second derivative", value.diff(x, 2), -2 * value * (1 - value**2))
    square = odds / (1 + odds)
    yield judge.inequality("its square, for T² = w/(1 + w)", 4 * square * (1 - square) ** 2, bound**2)


def printed_smooth_networks(*, weight: int = 2) -> Iterator[Finding]:
    """The networks tanh x and tanh 2x agree at x = 0, so the right side is zero there for every G. The machine works
    out the left. Nothing is assumed."""
    x, constant = sympy.symbols("x G", positive=True)
    difference = sympy.tanh(weight * x) - sympy.tanh(x)
    left, right = (abs(side.subs(x, 0)) for side in (difference.diff(x), constant * difference))
    yield judge.inequality("the two sides at x = 0", left, right)


def printed_duality_bound(*, sign: int = -1) -> Iterator[Finding]:
    """Take the class θg with the absolute loss, so that M = 1, where g has mean 4 and a greatest squared gradient of 4.
    It is convex, so Assumption 2 holds for every ν, and P* = D* = 1 at ε = 2. The machine works out P_ν and μ_ν
    exactly, and compares the two sides at ν = 1/10. Nothing is assumed."""
    covering = sympy.Rational(1, 10)
    optimum = 4 * (1 - EPSILON / 4) ** 2
    tighter, price = (each.subs(EPSILON, 2 - covering) for each in (optimum, -optimum.diff()))
    value = optimum.subs(EPSILON, 2)
    bound = value - covering * (price + sign * (2 * tighter + covering))
    yield judge.inequality("the lower bound against D*", bound, value)
