"""Propositions 1 and 2, as printed and as corrected. A sample reaches a maximum more slowly than it reaches a mean."""

from collections.abc import Iterator

import sympy
from sympy import Expr, Rational, log, oo, pi, sqrt

from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding

_SIZE = sympy.Symbol("N", positive=True)
_QUARTER = Rational(1, 4)
_DELTA = Rational(1, 10_000)


def _hoeffding(spread: Expr, means: int = 1) -> Expr:
    """Give the ζ that some means of values with this range all stay within, but with probability δ."""
    return spread * sqrt(log(2 * means / _DELTA) / (2 * _SIZE))


def _allowed(case: str, excess: Expr, bound: Expr, chance: Expr) -> Finding:
    """Hold the chance that an excess outgrows every multiple of its bound against the 5δ that is allowed."""
    outgrows = sympy.limit(excess / bound, _SIZE, oo) == oo
    words = f"{case}: the chance of exceeding any multiple of the bound, against 5δ"
    return judge.inequality(words, chance - _DELTA if outgrows else 0, 5 * _DELTA)


def gap_with_fill(*, fill: int = 1) -> Iterator[Finding]:
    """From above: D̂* is at most the empirical Lagrangian of the true optimum, whose sampled loss is at most ε + ζ and
    whose squared gradients are at most P*. From below: take μ*, and move λ* to the nearest sample points. That changes
    the Lagrangian of every θ by at most μ*ζ + Chᵃ, so D̂* ≥ D* - μ*ζ - Chᵃ. And D* ≥ P* - O(ν), by the corrected
    Lemma 3. A strictly feasible θ bounds both μ by its largest squared gradient over its slack in the loss.
    The machine writes each step with a slack, and checks that they add up to the bound. Assumed, and not
    checked by machine: those steps themselves."""
    optimum, mu, zeta, moved, covering, *slacks = sympy.symbols("P μ ζ H ν α β γ", nonnegative=True)
    from_above = mu * (zeta - slacks[0]) + optimum - slacks[1]
    yield judge.inequality("D̂* - P* from above", from_above - optimum, mu * zeta)
    dual = optimum - covering + slacks[0]
    from_below = dual - mu * (zeta - slacks[1]) - (moved - slacks[2])
    yield judge.inequality("P* - D̂* from above", optimum - from_below, covering + mu * zeta + fill * moved)


def excess_with_fill(*, fill: int = 1) -> Iterator[Finding]:
    """For a convex class, the empirical problem's solution minimises the Lagrangian, and its largest squared gradient
    on the sample is D̂*. That is at most P* + μ̂ζ, as in dual-rate. Every point of the manifold lies within h of the
    sample, which adds at most Chᵃ. The machine writes each step with a slack, and checks that they add up to the
    bound. Assumed, and not checked by machine: strong duality, and those steps themselves."""
    optimum, mu, zeta, moved, *slacks = sympy.symbols("P μ ζ H α β", nonnegative=True)
    on_the_sample = optimum + mu * zeta - slacks[0]
    everywhere = on_the_sample + moved - slacks[1]
    yield judge.inequality("the largest squared gradient", everywhere, optimum + mu * zeta + fill * moved)


def dual_rate(*, fill: int = 0) -> Iterator[Finding]:
    """Take the class θg on a flat torus, with ε = d/2. Its problem has P* = d/4, and D̂* is at most θ² times the
    sample's largest ‖∇g‖², for the least feasible θ. One point comes within s of the greatest ‖∇g‖² with a
    probability of at most cs⁴: c = 1/24 for the kink in dimension 4, and π⁴/6144 for sines in dimension 8. So for
    s = (2cN)^(-1/4), no point does with probability 1/2 or more. Hoeffding's inequality gives a ζ and a ζ̂ that meet
    Assumption 4. The machine takes the limit of the gap over them exactly. It is infinite, so no constant in O(ζ̂)
    helps. Assumed: the two volumes c, of a simplex and of a ball, and Hoeffding's inequality."""
    for case, dim, volume, spread in (
        ("kink, d = 4", 4, Rational(1, 24), 1),
        ("sines, d = 8", 8, pi**4 / 6144, 8 / pi),
    ):
        zeta = _hoeffding(spread)
        shortfall = (2 * volume * _SIZE) ** -_QUARTER
        theta = 1 - Rational(dim, 2) / (dim + zeta)
        gap = Rational(dim, 4) - theta**2 * (dim - shortfall)
        yield _allowed(case, gap, zeta + fill * _SIZE**-_QUARTER, sympy.S.Half)


def near_optimality(*, fill: int = 0) -> Iterator[Finding]:
    """Take two kinked 4-tori, the class θ₁g on one and θ₂g on the other, and ε = 2, so that P* = 1. The Lagrangian's
    only minimiser meets the loss exactly, and makes θᵢ² times each sample's largest ‖∇g‖² equal. With s = (48/N)^(1/4),
    suppose that the first sample falls short of the greatest ‖∇g‖² by s or more, and the second by s/2 or less. It is
    enough that a cell of probability 1/N is empty, and one of 1/256N is not. Then θ₁ is too large, and the greatest
    gradient on the manifold exceeds P*. The machine takes the limits of that chance, and of the excess over
    Hoeffding's ζ̂, exactly. Assumed: the cells' volumes, which are those of simplices, and Hoeffding's inequality."""
    zeta = _hoeffding(Rational(9, 2), means=2)
    shortfall = (48 / _SIZE) ** _QUARTER
    ratio = sqrt((4 - shortfall) / (4 - shortfall / 2))  # the most that θ₂/θ₁ can be
    theta = (2 - 2 * zeta) / ((2 + zeta) * (1 + ratio))
    empty, other = 1 / _SIZE, 1 / (256 * _SIZE)
    chance = sum(
        sign * sympy.limit((1 - cells) ** _SIZE, _SIZE, oo)
        for sign, cells in ((1, empty), (-1, empty + other))
    )
    yield _allowed("two tori, d = 4", 4 * theta**2 - 1, 2 * zeta + fill * _SIZE**-_QUARTER, chance)
