"""The series of the estimators that average differences of f under a kernel.

They are written in the heat kernel's operators A_k alone. So the same algebra serves a general ``Patch``, on whose
Taylor series it works, and the ``Smoothing`` of a given manifold, on whose formulas it works.
"""

from typing import Any, TypeAlias

import sympy

from beltrami.convergence.theory.expansion.patch import Patch
from beltrami.convergence.theory.expansion.smoothing import Smoothing
from beltrami.convergence.theory.kernels import Ball, Gaussian, gaussian_moment

Geometry: TypeAlias = Patch | Smoothing
Terms: TypeAlias = list[Any]  # the coefficients of a power series in t, each a function on the manifold


def gaussian_terms(kernel: Gaussian, on: Geometry, count: int) -> list[sympy.Expr]:
    """Give the first coefficients of the estimate, as a series in t."""
    degree = [on.term(k, on.p) for k in range(count)]
    charges = [on.p * term for term in _power(degree, -kernel.normalization)]
    steps = [sum(_step(on, k + 1, charges[n - k]) for k in range(n + 1)) for n in range(count)]
    if kernel.is_symmetric:
        factor = _power([on.at_point(0, term) for term in degree], -sympy.S.Half)
    else:
        totals = [sum(on.at_point(k, charges[n - k]) for k in range(n + 1)) for n in range(count)]
        factor = _power(totals, sympy.S.NegativeOne)
    terms = []
    for n in range(count):
        share = sum(sympy.Rational(share) * multiple**n for multiple, share in kernel.shares.items())
        total: Any = sum(steps[k] * factor[n - k] for k in range(n + 1))
        terms.append(on.expression(total * share))
    return terms


def ball_terms(kernel: Ball, on: Geometry) -> list[sympy.Expr]:
    """Give the limit and the coefficient of ε². Without normalising, both are for the density p as it is given."""
    # The kernel's mean of r^(2k) over its mean of r², which the estimate is divided by.
    moments = {
        k: kernel.profile.exact_mean(2 * k, on.dim) / kernel.profile.exact_mean(2, on.dim) for k in (1, 2)
    }
    steps = [
        2 * on.dim * moments[k] / gaussian_moment(k, on.dim) * on.expression(_step(on, k, on.p))
        for k in (1, 2)
    ]
    if not kernel.is_normalized:
        return steps
    level, excess = (on.expression(on.at_point(k, on.p)) for k in (0, 1))
    limit = steps[0] / level
    return [limit, (steps[1] - limit * excess * moments[2] / gaussian_moment(1, on.dim)) / level]


def _step(on: Geometry, k: int, charge: Any) -> Any:
    """Give the term t^k of the smoothed charge · (f - f at the point)."""
    if isinstance(on, Patch):  # f is 0 there
        return on.at_point(k, charge * on.f)
    return on.at_point(k, charge * on.f) - on.f * on.at_point(k, charge)


def _power(terms: Terms, exponent: sympy.Expr) -> Terms:
    """Raise a power series to a power, by J. C. P. Miller's recurrence."""
    powered = [terms[0] ** exponent]
    for n in range(1, len(terms)):
        total = sum(terms[k] * ((exponent + 1) * k - n) * powered[n - k] for k in range(1, n + 1))
        powered.append(total / terms[0] / n)
    return powered
