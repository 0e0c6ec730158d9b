"""The series of derivative energies for the Gaussian kernel's norm."""

import functools
import math

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, misprint
from beltrami.convergence.inference import judge
from beltrami.plotting.panel import Panel, Series

_TERMS = 40  # each is about half the one before, so the rest is below the margin
_MARGIN = 1e-9
_ORDERS = np.arange(_TERMS)
_SIGMA = 0.7
_WIDTHS = {"the kernel": _SIGMA, "a wider Gaussian": 1.5 * _SIGMA}
_PLOTTED = 12


@functools.cache
def _energies(dim: int) -> Array:
    """Give ∫|Dᵏg|² over R^dim for g = exp(-r²), k = 0, 1, ... Each Δʲg is g times a polynomial in s = r²."""
    s = sympy.Symbol("s")

    def integral(polynomial: sympy.Poly) -> float:  # of it times g², by the moments of the gamma distribution
        moments = (c * sympy.rf(sympy.Rational(dim, 2), k) / 2**k for (k,), c in polynomial.terms())
        return float(sum(moments)) * math.pow(math.pi / 2, dim / 2)

    p = sympy.Poly(1, s)
    energies = []
    for _ in range(_TERMS // 2):
        slope = p.diff() - p
        energies += [integral(p**2), integral(4 * s * slope**2)]
        p = 4 * s * (slope.diff() - slope) + 2 * dim * slope
    return np.array(energies)


def _terms(dim: int, width: float) -> Array:
    """Give c_k ∫|Dᵏq|² for q = exp(-r²/width²), with the c_k of the kernel's Fourier transform."""
    factors = np.array([(_SIGMA**2 / 4) ** k / math.factorial(k) for k in range(_TERMS)])
    return np.asarray(
        factors / (math.pi * _SIGMA**2) ** (dim / 2) * _energies(dim) * width ** (dim - 2 * _ORDERS)
    )


def _squared_norm(dim: int, width: float) -> float:
    """Give ‖q‖² in the kernel's Hilbert space, by the Fourier transform."""
    return math.pow(width**4 / (_SIGMA**2 * (2 * width**2 - _SIGMA**2)), dim / 2)


def _most_with_any_factors(dim: int) -> float:
    """Bound the wider Gaussian's series over its norm, for all c_k ≥ 0 that give the kernel its own norm.

    A ratio of two sums of positive terms is at most the largest ratio of their terms, and those fall with k.
    """
    wider = _WIDTHS["a wider Gaussian"]
    ratios = _terms(dim, wider) / _terms(dim, _SIGMA)
    return float(ratios[1:].max()) * _squared_norm(dim, _SIGMA) / _squared_norm(dim, wider)


@misprint(
    corrected={
        "title": "the series for the Gaussian kernel's norm, from k = 0",
        "statement": "Summed from k = 0, the series of derivative energies is the norm of the Gaussian kernel's "
        "Hilbert space. For the kernel itself, the term k = 0 is 2^(-m/2) of the whole.",
        "formula": r"\Vert q \Vert_K^2 = \sum_{k=0}^\infty \frac{\sigma^{2k}}{(\pi\sigma^2)^{m/2}\, 4^k k!} "
        r"\int |D^k q|^2 dx",
        "source": "after Kim et al., supplement, eq. 19",
    },
    printed={
        "title": "our reading of eq. 19 as the Gaussian kernel's full norm",
        "statement": "Summed from k = 1, the series is the full norm of the Gaussian kernel's Hilbert space.",
        "formula": r"\Vert q \Vert_K^2 = \sum_{k=1}^\infty c_k \int |D^k q|^2 dx",
        "source": "after Kim et al., supplement, eq. 19",
        "origin": "ours",
    },
    source="Kim et al., supplement, eq. 19",
    group="regularizer",
    tests="mathematics",
    assumptions="K = exp(-r²/σ²) and c_k ≥ 0, as in the supplement. Eq. 19 repeats eq. 23 of the main paper, which "
    "was not read, and which may define the c_k or the norm so that it holds: it does for the seminorm that leaves "
    "out ∫q². So the statement tested is ours, and says nothing against the paper. Both test functions lie in the "
    "kernel's Hilbert space.",
)
def rkhs_series(run: Run, printed: bool) -> Evidence:
    """In one to three dimensions, for the kernel with σ = 0.7 and for a Gaussian 1.5 times as wide, 40 terms
    by exact differentiation must give the norm that the Fourier transform gives, to a relative 1e-9. From k = 1,
    the c_k are read as the kernel's, and as any that give the kernel itself its norm: the most that the wider
    Gaussian's series can then be must reach its norm."""
    series = []
    for dim in (1, 2, 3):
        for name, width in _WIDTHS.items():
            shares = _terms(dim, width) / _squared_norm(dim, width)
            case = f"m = {dim}, {name}"
            from_one = judge.agrees(f"{case}: series from k = 1 over norm", shares[1:].sum(), 1, _MARGIN)
            if printed:
                yield judge.reading("the kernel's c_k", from_one)
                over_seminorm = shares[1:].sum() / (1 - shares[0])
                yield judge.aside(judge.agrees(f"{case}: over the seminorm", over_seminorm, 1, _MARGIN))
            else:
                yield judge.agrees(f"{case}: series over norm", shares.sum(), 1, _MARGIN)
                yield judge.control(from_one)
        if printed:
            most = _most_with_any_factors(dim)
            yield judge.reading("any c_k ≥ 0", judge.at_least(f"m = {dim}: the most, over norm", most, 1))
        shown = slice(int(printed), _PLOTTED)
        sums = np.cumsum(_terms(dim, _SIGMA)[shown]) / _squared_norm(dim, _SIGMA)
        series.append(Series(f"m = {dim}", _ORDERS[shown], sums))
    series.append(Series("", [0, _PLOTTED], [1, 1], style="guide"))
    yield Panel("Partial sums for the kernel", "k", "sum / norm", series, log_x=False, log_y=False)
