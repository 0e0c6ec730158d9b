"""The Gaussian kernel's derivative energies, and what lies outside an interval."""

import functools
from collections.abc import Iterator

import sympy
from sympy import Expr, erf, exp, oo, pi, sqrt

from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding

SIGMA, MU = sympy.symbols("σ μ", positive=True)
_X = sympy.Symbol("x", real=True)
_FREQUENCY = sympy.Symbol("ω", positive=True)
_RATIO = MU / SIGMA
_BELL = exp(-2 * _RATIO**2)
_ERROR = erf(sqrt(2) * _RATIO)


def inside(order: int) -> Expr:
    """Give ∫|Dᵏ exp(-x²/σ²)|² over (-μ, μ)."""
    return 2 * _antiderivative(order).subs(_X, _RATIO) * SIGMA ** (1 - 2 * order)


@functools.cache
def whole(order: int) -> Expr:
    """Give that integral over the line."""
    return 2 * sympy.limit(_antiderivative(order), _X, oo) * SIGMA ** (1 - 2 * order)


def lost(order: int) -> Expr:
    """Give the share of that integral which lies outside."""
    return 1 - inside(order) / whole(order)


def bracket_of_23(sign: int) -> Expr:
    """Give the bracket of eq. 23, with this sign before its last term."""
    return 1 - _ERROR + sign * 2 * sqrt(2 / pi) * _RATIO * _BELL


def printed_forms(sign: int = -1) -> dict[str, Expr]:
    """Give eq. 21, eq. 22 with this sign before its last term, and the bracket of eq. 24."""
    return {
        "eq. 21": sqrt(pi / 2) / SIGMA,
        "eq. 22": sqrt(pi / 2) / SIGMA * _ERROR + sign * 2 * MU / SIGMA**2 * _BELL,
        "the bracket of eq. 24": 1 - _ERROR + sqrt(2 / pi) / 3 * _BELL * ((2 * _RATIO) ** 3 - 2 * _RATIO),
    }


def integrals(*, sign: int = -1) -> Iterator[Finding]:
    """The machine integrates, and reduces the difference from each printed form to zero. Nothing is assumed."""
    for (case, printed), derived in zip(
        printed_forms(sign).items(), (whole(1), inside(1), lost(2)), strict=True
    ):
        yield judge.identity(case, derived, printed)


def tail(*, sign: int = 1) -> Iterator[Finding]:
    """The machine integrates, and compares the result with the bracket. Nothing is assumed."""
    yield judge.identity("the integral against the bracket", lost(1), bracket_of_23(sign))


def superlinear(*, decay: int = 2) -> Iterator[Finding]:
    """The share is a function of r = μ/σ, which vanishes as r grows. For orders 1 to 3, the machine checks that its
    derivative is a polynomial times exp(-2r²), and that r² times the derivative vanishes. By l'Hôpital's rule, so does
    r times the share. The derivative of any other order is a polynomial times that Gaussian too."""
    r = sympy.Symbol("r", positive=True)
    for order in (1, 2, 3):
        slope = sympy.expand(lost(order).subs({SIGMA: 1, MU: r}).diff(r))
        polynomial = sympy.expand(slope * exp(decay * r**2))
        yield judge.identity(f"order {order}: a polynomial is left", polynomial.diff(r, 2 * order + 1), 0)
        yield judge.identity(f"order {order}: r² times the derivative", sympy.limit(r**2 * slope, r, oo), 0)


def series(*, first: int = 0, base: int = 4) -> Iterator[Finding]:
    """By Parseval's theorem the energy of order k weighs each frequency by ω^2k, and the kernel's norm weighs it by
    one over the kernel's Fourier transform. The machine takes that transform along one axis, and sums the series
    in ω² exactly. The Gaussian is a product over the axes. Assumed: Parseval's theorem."""
    yield judge.identity("the series times the kernel's transform", _weight(first, base) * _transform(), 1)


def seminorm(*, short: int = 1) -> Iterator[Finding]:
    """The machine sums the series from k = 1 exactly, as a weight on each frequency. It is the norm's weight less a
    constant, which is the term in ∫q². At the frequency 0 every term from k = 1 on vanishes, and the norm's weight does
    not, so no other c_k would do. Assumed: Parseval's theorem."""
    yield judge.identity(
        "the norm's weight less the series", 1 / _transform() - _weight(1, 4), short / (sqrt(pi) * SIGMA)
    )


def _weight(first: int, base: int) -> Expr:
    k = sympy.Symbol("k", integer=True, nonnegative=True)
    terms = (SIGMA**2 * _FREQUENCY**2 / base) ** k / sympy.factorial(k)
    return sympy.summation(terms, (k, first, oo)) / (sqrt(pi) * SIGMA)


@functools.cache
def _transform() -> Expr:
    return 2 * sympy.integrate(exp(-(_X**2) / SIGMA**2) * sympy.cos(_FREQUENCY * _X), (_X, 0, oo))


@functools.cache
def _antiderivative(order: int) -> Expr:
    """Integrate from 0, in x/σ. SymPy is quick with one power at a time."""
    factor = sympy.Poly(sympy.expand(exp(-(_X**2)).diff(_X, order) ** 2 * exp(2 * _X**2)), _X)
    total: Expr = sum(
        c * sympy.integrate(_X**k * exp(-2 * _X**2), _X, heurisch=False, meijerg=True)
        for (k,), c in factor.terms()
    )
    return total - total.subs(_X, 0)
