"""What it costs to cut the integrals of the Gaussian kernel's energies short."""

import functools

import mpmath
import numpy as np
import sympy
from sympy import erf, exp, pi, sqrt

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding
from beltrami.plotting.panel import Panel, Series

_X = sympy.Symbol("x", real=True)
_SIGMA, _MU = sympy.symbols("σ μ", positive=True)
_RATIO = _MU / _SIGMA
_ASSUMPTIONS = "m = 1 and K = exp(-x²/σ²). The text writes both u and μ for the end of the interval."


def _inside(order: int) -> sympy.Expr:
    """∫|Dᵏ exp(-x²/σ²)|² over (-μ, μ)."""
    return _up_to(order, _RATIO) - _up_to(order, -_RATIO)


@functools.cache
def _whole(order: int) -> sympy.Expr:
    return 2 * (sympy.limit(_up_to(order, _X), _X, sympy.oo) - _up_to(order, 0))


@functools.cache
def _antiderivative(order: int) -> sympy.Expr:
    """In x/σ. SymPy is quick with one power at a time."""
    factor = sympy.Poly(sympy.expand(exp(-(_X**2)).diff(_X, order) ** 2 * exp(2 * _X**2)), _X)
    return sum(
        c * sympy.integrate(_X**k * exp(-2 * _X**2), _X, heurisch=False, meijerg=True)
        for (k,), c in factor.terms()
    )


def _up_to(order: int, end: sympy.Expr) -> sympy.Expr:
    return _antiderivative(order).subs(_X, end) * _SIGMA ** (1 - 2 * order)


def _lost(order: int) -> sympy.Expr:
    """The share of that integral which lies outside."""
    return 1 - _inside(order) / _whole(order)


@claim(
    "The Gaussian's first- and second-order energies have the closed forms of eq. 21 and 22, and of the bracket "
    "of eq. 24.",
    title="the integrals of eq. 21, 22 and 24",
    formula=r"\int_{-\mu}^{\mu} |K'|^2 dx = \sqrt{\pi/2}\ \mathrm{erf}(\sqrt{2} \mu/\sigma) / \sigma - "
    r"2\mu\, e^{-2\mu^2/\sigma^2} / \sigma^2",
    source="Kim et al., supplement, eq. 21, 22 and 24",
    group="regularizer",
    expected="confirmed",
    origin="paper",
    tests="mathematics",
    assumptions=f"{_ASSUMPTIONS} The factor before eq. 24's bracket holds c₂, which is left open.",
)
def rkhs_integrals(run: Run) -> Evidence:
    """SymPy integrates, and must reduce the difference from each printed form to zero. Eq. 22 with its last
    term's sign changed must fail."""
    bell = exp(-2 * _RATIO**2)
    error = erf(sqrt(2) * _RATIO)
    first = sqrt(pi / 2) / _SIGMA * error
    last = 2 * _MU / _SIGMA**2 * bell
    yield judge.identity("eq. 21", _whole(1), sqrt(pi / 2) / _SIGMA)
    yield judge.identity("eq. 22", _inside(1), first - last)
    yield judge.control(judge.identity("eq. 22 with a plus", _inside(1), first + last))
    yield judge.identity(
        "the bracket of eq. 24",
        _lost(2),
        1 - error + sqrt(2 / pi) / 3 * bell * ((2 * _RATIO) ** 3 - 2 * _RATIO),
    )


@misprint(
    corrected={
        "title": "the first-order tail, with a plus in eq. 23",
        "statement": "The share of the first-order energy outside (-μ, μ) is eq. 23's bracket with a plus before "
        "its last term, as eq. 21 and 22 imply. With the minus it turns negative.",
        "formula": r"1 - \mathrm{erf}(\sqrt{2} \mu/\sigma) + 2 \sqrt{2/\pi}\ (\mu/\sigma)\, "
        r"e^{-2\mu^2/\sigma^2}",
    },
    printed={
        "title": "the sign of the last term in eq. 23",
        "statement": "The share of the first-order energy outside (-μ, μ) is the bracket of eq. 23.",
        "formula": r"1 - \mathrm{erf}(\sqrt{2} \mu/\sigma) - 2 \sqrt{2/\pi}\ (\mu/\sigma)\, "
        r"e^{-2\mu^2/\sigma^2}",
    },
    source="Kim et al., supplement, eq. 23",
    group="regularizer",
    tests="mathematics",
    assumptions=f"{_ASSUMPTIONS} The open c₁ cannot absorb the sign: the bracket is 1 at μ = 0, so the factor "
    "before it is the whole energy. Nothing here rests on the main paper.",
)
def rkhs_tail(run: Run, printed: bool) -> Evidence:
    """SymPy integrates, and must reduce the difference from the claimed form to zero."""
    last = 2 * sqrt(2 / pi) * _RATIO * exp(-2 * _RATIO**2)
    claimed = 1 - erf(sqrt(2) * _RATIO) + (-last if printed else last)
    yield judge.identity("the integral against the bracket", _lost(1), claimed)
    ratios = np.linspace(0.01, 2.5, 40)

    def along(form: sympy.Expr) -> list[float]:
        return [float(form.subs({_SIGMA: 1, _MU: ratio})) for ratio in ratios]

    series = [
        Series("the integral", ratios, along(_lost(1)), style="line"),
        Series("claimed", ratios, along(claimed), style="guide"),
    ]
    yield Panel("The first-order tail", "μ/σ", "share outside", series, False, False)


_WIDTHS = [2.0**-k for k in range(1, 6)]


def _slopes(share: sympy.Expr) -> Array:
    """Give the slope of log share on log σ over each halving of σ, at μ = 1."""
    # The least share is about 1e-885: 1 - erf must cancel symbolically, and a float would underflow.
    at = sympy.lambdify(_SIGMA, sympy.expand(share.subs(_MU, 1).rewrite(sympy.erfc)), "mpmath")
    return -np.diff([float(mpmath.log(at(mpmath.mpf(width)), 2)) for width in _WIDTHS])


def _keeps_steepening(case: str, slopes: Array) -> Finding:
    return judge.at_least(f"{case}: least growth of the slope", np.min(slopes[1:] / slopes[:-1]), 2)


@claim(
    "On a fixed domain, the share of each energy that lies outside vanishes super-linearly as σ shrinks.",
    title="the super-linear decay of the tails (section 3)",
    formula=r"\int_{|x| > \mu} |D^k K|^2 dx \ /\ \int |D^k K|^2 dx = o(\sigma)",
    source="Kim et al., supplement, section 3",
    group="regularizer",
    expected="confirmed",
    origin="paper",
    tests="mathematics",
    assumptions=f"{_ASSUMPTIONS} The domain is given before σ is chosen, as in the text. If it shrinks in "
    "proportion to σ, the share stays as it is.",
)
def rkhs_superlinear(run: Run) -> Evidence:
    """For orders 1 to 3 and μ = 1, the slope in σ over each halving from 1/2 to
    1/32 must be at least 1, and at least twice the one before: the share then outruns every power of σ. The
    share of 1/(1 + x²/σ²) outside, a power law, must miss that. The case μ = σ is shown for comparison."""
    series = []
    for order in (1, 2, 3):
        slopes = _slopes(_lost(order))
        yield judge.at_least(f"order {order}: least slope", slopes.min(), 1)
        yield _keeps_steepening(f"order {order}", slopes)
        change = _lost(order).subs(_MU, _SIGMA).diff(_SIGMA)
        yield judge.aside(judge.identity(f"order {order}: derivative in σ with μ = σ", change, sympy.S.Zero))
        series.append(Series(f"order {order}", _WIDTHS[1:], slopes))
    yield judge.control(_keeps_steepening("1/(1 + x²/σ²)", _slopes(1 - 2 * sympy.atan(_RATIO) / pi)))
    yield Panel("The slope grows without bound", "σ", "slope of log share on log σ", series)
