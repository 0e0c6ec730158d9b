"""The series of derivative energies for the Gaussian kernel's norm."""

import functools
import math

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.proofs import gaussians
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


_AFTER_EQUATION_19 = {
    "source": "After Kim et al., supplement, eq. 19",
    "group": "regularizer",
    "origin": "ours",
    "tests": "mathematics",
    "expected": "confirmed",
    "assumptions": "K = exp(-r²/σ²), as in the supplement. Eq. 19 repeats eq. 23 of the main paper, which was not "
    "read, and which may mean the seminorm. So the statement is ours, and says nothing against the paper. If the "
    "full norm is meant, as Table 1 suggests, the sum must start at k = 0. Both test functions lie in the kernel's "
    "Hilbert space.",
}


@claim(
    "Summed from k = 0, the series of derivative energies is the norm of the Gaussian kernel's Hilbert space.",
    title="the series for the Gaussian kernel's norm, from k = 0",
    formula=r"\Vert q \Vert_K^2 = \sum_{k=0}^\infty \frac{\sigma^{2k}}{(\pi\sigma^2)^{m/2}\, 4^k k!} "
    r"\int |D^k q|^2 dx",
    proof=gaussians.series,
    **_AFTER_EQUATION_19,
)
def rkhs_series(run: Run) -> Evidence:
    """In one to three dimensions, for the kernel with σ = 0.7 and for a Gaussian 1.5 times as wide, 40 terms by
    exact differentiation must give the norm that the Fourier transform gives, to a relative 1e-9."""
    series = []
    for dim in (1, 2, 3):
        for name, width in _WIDTHS.items():
            ratio = _terms(dim, width).sum() / _squared_norm(dim, width)
            yield judge.agrees(f"m = {dim}, {name}: series over norm", ratio, 1, _MARGIN)
        sums = np.cumsum(_terms(dim, _SIGMA)[:_PLOTTED]) / _squared_norm(dim, _SIGMA)
        series.append(Series(f"m = {dim}", _ORDERS[:_PLOTTED], sums))
    series.append(Series("", [0, _PLOTTED], [1, 1], style="guide"))
    yield Panel("Partial sums for the kernel", "k", "sum / norm", series, log_x=False, log_y=False)


@claim(
    "Summed from k = 1, as in eq. 19, the series is a seminorm: the kernel's norm less a multiple of ∫q². For the "
    "kernel itself, that is 2^(-m/2) of the whole.",
    title="the series from k = 1, as eq. 19 has it",
    formula=r"\sum_{k=1}^\infty c_k \int |D^k q|^2 dx = \Vert q \Vert_K^2 - (\pi\sigma^2)^{-m/2} \int q^2 dx",
    proof=gaussians.seminorm,
    **_AFTER_EQUATION_19,
)
def rkhs_series_printed(run: Run) -> Evidence:
    """In one to three dimensions, 40 terms by exact differentiation must give the kernel 1 - 2^(-m/2) of its norm, to
    1e-9."""
    for dim in (1, 2, 3):
        ratio = _terms(dim, _SIGMA)[1:].sum() / _squared_norm(dim, _SIGMA)
        yield judge.agrees(f"m = {dim}: series over norm", ratio, 1 - 2 ** (-dim / 2), _MARGIN)
