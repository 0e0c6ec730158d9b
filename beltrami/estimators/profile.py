"""A kernel that a user gives as a formula."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sympy
from scipy import integrate

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.formulas.evaluation import evaluator
from beltrami._core.formulas.parsing import parse

R = sympy.Symbol("r", real=True)
_GRID = np.linspace(0, 1, 2**14 + 1)  # for the means. A jump in the profile costs them about one step
_ROUNDING = 1e-12  # of the greatest value. A formula that ends at zero may come out this far below it


@dataclass(frozen=True)
class Profile:
    """A weight K(r), for a distance r from 0 to 1 in units of the radius. Beyond 1 the weight is zero."""

    expression: sympy.Expr

    @staticmethod
    def of(formula: str) -> "Profile":
        """Read a formula in r, which must be finite and not negative."""
        profile = Profile(parse(formula, {"r": R}))
        if not profile.mean(2, dim=1) > 0:
            raise InputError(f"the profile {formula!r} is zero for r from 0 to 1")
        return profile

    def __call__(self, r: Array) -> Array:
        weights = _evaluator(self.expression)(np.minimum(r, 1)[:, None])[:, 0]
        if (bad := ~np.isfinite(weights) | (weights < -_ROUNDING * np.abs(weights).max(initial=1))).any():
            raise InputError(
                f"a profile must be finite and not negative for r from 0 to 1, but {self.expression} is "
                f"{weights[bad][0]:.3g} at r = {r[bad][0]:.3g}"
            )
        return np.maximum(weights, 0)

    @property
    def squared(self) -> "Profile":
        return Profile(self.expression**2)

    def mean(self, power: int, dim: int) -> float:
        """Give the mean of K(r) r^power over the unit ball."""
        return _mean(self, power, dim)

    def exact_mean(self, power: int, dim: int) -> sympy.Expr:
        """Give that mean as a fraction for a polynomial, and otherwise as an integral, which ``evalf`` works out."""
        return _exact_mean(self.expression, power, dim)


@functools.lru_cache(maxsize=256)
def _mean(profile: Profile, power: int, dim: int) -> float:
    return float(integrate.simpson(dim * profile(_GRID) * _GRID ** (power + dim - 1), x=_GRID))


@functools.lru_cache(maxsize=256)
def _exact_mean(expression: sympy.Expr, power: int, dim: int) -> sympy.Expr:
    integrand = dim * expression * R ** (power + dim - 1)
    if expression.is_polynomial(R):
        return sympy.Poly(integrand, R).integrate().eval(1)
    return sympy.Integral(integrand, (R, 0, 1))


@functools.lru_cache(maxsize=32)
def _evaluator(expression: sympy.Expr) -> Callable[[Array], Array]:
    return evaluator([R], [expression])
