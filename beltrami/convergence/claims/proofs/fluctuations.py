"""How far an estimate from N points lies from the estimate from infinitely many."""

import itertools
from collections.abc import Iterator

import sympy
from sympy import Expr, Rational, exp, integrate, log, oo, pi

from beltrami.convergence.claims.proofs import DIMENSIONS, HALF
from beltrami.convergence.claims.proofs.limits import V, heat_kernel
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding
from beltrami.convergence.theory.expansion.expand import TIME
from beltrami.convergence.theory.kernels import Gaussian


def variance(*, nu: Expr = HALF, power: Expr = HALF, best: int = 2) -> Iterator[Finding]:
    """To first order in 1/N, the variance is that of one point's influence over N. A point at the offset v moves the
    estimate directly, and through its neighbours' degrees. The machine integrates the square of that influence in
    dimension 1, 2 and 3, finds a positive constant over t^(1 + d/2), and checks that the stated t minimises
    b²t² + variance. Assumed: the higher orders in 1/N are negligible, and the manifold is locally flat."""
    w = sympy.Symbol("w", real=True)
    a, b, size, bias = sympy.symbols("a b N β", positive=True)
    through_degrees = integrate((w * heat_kernel(1, w) * heat_kernel(1, w - V)).expand(), (w, -oo, oo))
    yield judge.identity("the influence through the degrees", through_degrees, V * heat_kernel(2) / 2)
    product = heat_kernel(a) * heat_kernel(b)
    along, across = (integrate((factor * product).powsimp(), (V, -oo, oo)) for factor in (V**2, 1))
    parts = [(1, TIME), (-nu / 2, 2 * TIME)]
    for dim in DIMENSIONS:
        square = sum(
            first * second * (along * across ** (dim - 1)).subs({a: s, b: t}) / TIME**2
            for (first, s), (second, t) in itertools.product(parts, repeat=2)
        )
        constant = Gaussian(sympy.sympify(nu)).variance_constant(dim)
        yield judge.identity(f"d = {dim}: N times the variance", square, constant / TIME ** (1 + power * dim))
        yield judge.inequality(f"d = {dim}: its constant is positive", 0, constant, strict=True)
        error = (bias * TIME) ** 2 + a / (size * TIME ** (1 + power * dim))
        least = ((dim + 2) * a / (4 * bias**2 * size)) ** Rational(best, dim + 6)
        yield judge.identity(
            f"d = {dim}: the error's slope at the best t", error.diff(TIME).subs(TIME, least), 0
        )


def lone_point(*, far: Expr = 4 - HALF**4) -> Iterator[Finding]:
    """On the unit sphere take even points, f = height, the north pole, N = 10¹⁰ and the paper's t = N^(-1/5). Let one
    point have a height from 0.4 to 0.5, and all others lie within the chord 1/4 of its antipode. That has a
    probability of at least 0.05/64^(N-1). The lone point's leave-one-out degree is so small that its term alone is
    huge, all terms have one sign, and the estimate for infinitely many points is at most 2. For the ε that this
    gives, the machine shows by interval arithmetic that the bound is below that probability. Nothing is assumed."""
    size = sympy.Integer(10) ** 10
    t = size ** Rational(-1, 5)
    near = Rational(
        6, 5
    )  # the most that the lone point's squared chord to the pole can be. The others' exceed 1
    epsilon = exp(-near / (4 * t) + (1 + far) / (8 * t)) / (2 * size * t) - 2
    largest, density = 2 / t**2, 1 / (4 * pi)
    exponent = epsilon**2 * sympy.Min(
        size / (8 * largest**2), (size - 1) / (4 * largest * density ** (3 * HALF))
    )
    log_chance = log(Rational(1, 20)) - (size - 1) * log(64)
    yield judge.inequality(
        "the logarithms of the probability and of the bound", log_chance, log(4) - exponent
    )


def fixed_deviation(*, spread: Expr = HALF) -> Iterator[Finding]:
    """The mean of the terms' sizes is of order 1/√t, so a miss by ε needs some degree off by a share of order ε√t, or
    else the mean with exact degrees off by ε/2. Each is a mean of independent terms. Bernstein's inequality bounds
    either chance by exp(-cN t^(1 + d/2)), and there are N + 1 degrees. The machine checks, for every d and α, that
    this exponent is a positive power of N, and a higher one than the lemma's N t^(d + 2). So from some N on, the
    chance is below the lemma's bound. Assumed, and not checked by machine: those applications of Bernstein's
    inequality, for a Lipschitz f and degrees that are bounded below."""
    dim, alpha = sympy.symbols("d α", positive=True)

    def power_of_size(power_of_time: Expr) -> Expr:
        return 1 - power_of_time / (dim + 2 + alpha)

    ours = power_of_size(1 + spread * dim)
    yield judge.inequality("the exponent grows with N", 0, ours, strict=True)
    yield judge.inequality("it grows faster than the lemma's", power_of_size(dim + 2), ours, strict=True)
    yield judge.inequality(
        "the terms' range costs less than their variance", ours, power_of_size((dim + 1) / 2)
    )


def hoeffding(*, factor: int = 2) -> Iterator[Finding]:
    """The count is a sum of u independent indicators, whose mean is at most μ_max v_m u ε^m. The machine checks
    that the second derivative of an indicator's cumulant function is at most 1/4, and minimises Chernoff's bound
    exp(-st + us²/8) over s. Assumed: Markov's inequality."""
    s, t, size, odds = sympy.symbols("s t u w", positive=True)
    cumulant = log((1 + odds * exp(s)) / (1 + odds))
    yield judge.inequality("the cumulant function's second derivative", cumulant.diff(s, 2), Rational(1, 4))
    exponent = -s * t + size * s**2 / 8
    [best] = sympy.solve(exponent.diff(s), s)
    yield judge.identity("the least exponent", exponent.subs(s, best), -factor * t**2 / size)
