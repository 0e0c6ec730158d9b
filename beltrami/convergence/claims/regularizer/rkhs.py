"""The series for the Gaussian kernel's norm, and what cutting its integrals short costs."""

import functools
import math

import mpmath
import numpy as np
import sympy
from sympy import erf, exp, pi, sqrt

from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim, misprint
from beltrami.plotting.panel import Panel, Series

_X = sympy.Symbol("x", real=True)
_SIGMA, _MU = sympy.symbols("σ μ", positive=True)
_RATIO = _MU / _SIGMA
_TERMS = 40


def _energies(dim: int) -> list[float]:
    """∫|Dᵏg|² over R^dim for g = exp(-r²), k = 0, 1, ... Each Δʲg is g times a polynomial in s = r²."""
    s = sympy.Symbol("s")

    def integral(polynomial: sympy.Poly) -> float:  # of it times g², by the moments of the gamma distribution
        moments = (c * sympy.rf(sympy.Rational(dim, 2), k) / 2**k for (k,), c in polynomial.terms())
        return float(sum(moments)) * math.pow(math.pi / 2, dim / 2)

    p, energies = sympy.Poly(1, s), []
    for _ in range(_TERMS // 2):
        slope = p.diff() - p
        energies += [integral(p**2), integral(4 * s * slope**2)]
        p = 4 * s * (slope.diff() - slope) + 2 * dim * slope
    return energies


@misprint(
    corrected={
        "statement": "Summed from k = 0, the series of derivative energies is the norm of the Gaussian "
        "kernel's Hilbert space.",
        "formula": r"\Vert q \Vert_K^2 = \sum_{k=0}^\infty \frac{\sigma^{2k}}{(\pi\sigma^2)^{m/2}\, 4^k k!} "
        r"\int |D^k q|^2 dx",
    },
    printed={
        "statement": "It is so from k = 1. (For the kernel itself that gives 1 - 2^(-m/2) instead of 1. "
        "The paper leaves c_k open, but the kernel fixes them.)",
        "formula": r"\Vert q \Vert_K^2 = \sum_{k=1}^\infty c_k \int |D^k q|^2 dx",
    },
    source="Kim et al., supplement, eq. 19",
    group="regularizer",
)
def rkhs_series(run: Run, printed: bool) -> Evidence:
    """In one to three dimensions, for the kernel with σ = 0.7 and for a Gaussian 1.5 times as wide, 40 terms
    by exact differentiation must give the norm that the Fourier transform gives, to a relative 1e-9."""
    sigma, orders, series = 0.7, np.arange(int(printed), _TERMS), []
    for dim in (1, 2, 3):
        factors = np.array([(sigma**2 / 4) ** k / math.factorial(k) for k in orders]) / (
            math.pi * sigma**2
        ) ** (dim / 2)
        for name, width in (("the kernel", sigma), ("a wider Gaussian", 1.5 * sigma)):
            terms = factors * np.array(_energies(dim))[orders] * width ** (dim - 2 * orders)
            shares = np.cumsum(terms) / (width**4 / (sigma**2 * (2 * width**2 - sigma**2))) ** (dim / 2)
            yield judge.agrees(f"m = {dim}, {name}: series over norm", shares[-1], 1, 1e-9)
            series += [Series(f"m = {dim}", orders[:12], shares[:12])] * (width == sigma)
    yield Panel(
        "Partial sums for the kernel",
        "k",
        "sum / norm",
        [*series, Series("", [0, 12], [1, 1], style="guide")],
        False,
        False,
    )


def _inside(order: int) -> sympy.Expr:
    """∫|Dᵏ exp(-x²/σ²)|² over (-μ, μ)."""
    return _up_to(order, _RATIO) - _up_to(order, -_RATIO)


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


@functools.cache
def _lost(order: int) -> sympy.Expr:
    """The share of that integral which lies outside."""
    return 1 - _inside(order) / _whole(order)


@claim(
    "The closed forms of eq. 21 and 22, and the bracket of eq. 24, are right when u and μ are read as one "
    "symbol.",
    formula=r"\int_{-\mu}^{\mu} |K'|^2 dx = \sqrt{\pi/2}\ \mathrm{erf}(\sqrt{2} \mu/\sigma) / \sigma - "
    r"2\mu\, e^{-2\mu^2/\sigma^2} / \sigma^2",
    source="Kim et al., supplement, eq. 21, 22 and 24",
    group="regularizer",
    expected="confirmed",
)
def rkhs_integrals(run: Run) -> Evidence:
    """SymPy integrates, and must reduce the difference from each printed form to zero."""
    bell, error = exp(-2 * _RATIO**2), erf(sqrt(2) * _RATIO)
    yield judge.identity("eq. 21", _whole(1), sqrt(pi / 2) / _SIGMA)
    yield judge.identity("eq. 22", _inside(1), sqrt(pi / 2) / _SIGMA * error - 2 * _MU / _SIGMA**2 * bell)
    yield judge.identity(
        "the bracket of eq. 24",
        _lost(2),
        1 - error + sqrt(2 / pi) / 3 * bell * ((2 * _RATIO) ** 3 - 2 * _RATIO),
    )


@misprint(
    corrected={
        "statement": "The share of the first-order energy outside (-μ, μ) is the bracket of eq. 23, with a "
        "plus before its last term.",
        "formula": r"1 - \mathrm{erf}(\sqrt{2} \mu/\sigma) + 2 \sqrt{2/\pi}\ (\mu/\sigma)\, "
        r"e^{-2\mu^2/\sigma^2}",
    },
    printed={
        "statement": "It is the bracket with a minus there. (That would make the integral of a square "
        "negative.)",
        "formula": r"1 - \mathrm{erf}(\sqrt{2} \mu/\sigma) - 2 \sqrt{2/\pi}\ (\mu/\sigma)\, "
        r"e^{-2\mu^2/\sigma^2}",
    },
    source="Kim et al., supplement, eq. 23",
    group="regularizer",
)
def rkhs_tail(run: Run, printed: bool) -> Evidence:
    """SymPy integrates, and must reduce the difference from the claimed form to zero."""
    last = 2 * sqrt(2 / pi) * _RATIO * exp(-2 * _RATIO**2)
    claimed, ratios = 1 - erf(sqrt(2) * _RATIO) + (-last if printed else last), np.linspace(0.01, 2.5, 40)
    yield judge.identity("the integral against the bracket", _lost(1), claimed)
    true, told = ([float(form.subs({_SIGMA: 1, _MU: r})) for r in ratios] for form in (_lost(1), claimed))
    series = [
        Series("the integral", ratios, true, style="line"),
        Series("claimed", ratios, told, style="guide"),
    ]
    yield Panel("The first-order tail", "μ/σ", "share outside", series, False, False)


@claim(
    "On a fixed domain, the share of each energy that lies outside vanishes faster than any power of σ. If "
    "the domain shrinks with σ, that share stays as it is.",
    formula=r"\int_{|x| > \mu} |D^k K|^2 dx \ /\ \int |D^k K|^2 dx = o(\sigma^n)",
    source="Kim et al., supplement, section 3",
    group="regularizer",
    expected="confirmed",
)
def rkhs_superlinear(run: Run) -> Evidence:
    """For orders 1 to 3 and μ = 1, in 1,000-digit arithmetic, the slope in σ over each halving from 1/2 to
    1/32 must be at least twice the one before, where a power law's would stay the same. With μ = σ, the share
    must not depend on σ."""
    widths, series = [2.0**-k for k in range(1, 6)], []
    for order in (1, 2, 3):
        share = sympy.lambdify(_SIGMA, _lost(order).subs(_MU, 1), "mpmath")
        with mpmath.workdps(1000):
            slopes = -np.diff([float(mpmath.log(share(mpmath.mpf(width)), 2)) for width in widths])
        yield judge.at_least(f"order {order}: least growth of the slope", np.min(slopes[1:] / slopes[:-1]), 2)
        yield judge.identity(
            f"order {order}: derivative in σ with μ = σ",
            _lost(order).subs(_MU, _SIGMA).diff(_SIGMA),
            sympy.S.Zero,
        )
        series.append(Series(f"order {order}", widths[1:], slopes))
    yield Panel("The slope grows without bound", "σ", "slope of log share on log σ", series)
