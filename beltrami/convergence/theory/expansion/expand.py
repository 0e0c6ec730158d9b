"""The exact limit and first bias term of an estimator."""

import functools
from dataclasses import dataclass
from typing import Any

import sympy

from beltrami._core import checks
from beltrami._core.errors import NotKnownError
from beltrami._core.limit import Limit
from beltrami.convergence.theory.expansion.averages import ball_terms, gaussian_terms
from beltrami.convergence.theory.expansion.fits import fit_terms
from beltrami.convergence.theory.expansion.patch import AXES, Patch, derivative
from beltrami.convergence.theory.kernels import Ball, Fit, Gaussian, Kernel, kernel_of

TIME = sympy.Symbol("t", positive=True)
RADIUS = sympy.Symbol("epsilon", positive=True)
DENSITY = sympy.Symbol("p", positive=True)
_MOST_CODIM = 3
# By dimension, the highest order of Richardson's combination. The next would take many minutes.
_HIGHEST_ORDER = {1: 4, 2: 2, 3: 2}


@dataclass(frozen=True, repr=False)
class Expansion:
    """An estimate from infinitely many points, at one point of a smooth manifold: ``operator + bias + ...``

    The manifold is the graph of a height h over its tangent plane at that point, with coordinates x, y and z.
    A symbol such as ``f_xxy`` or ``h_xy`` is a derivative there, and one such as ``p_x`` is a derivative of the
    density over the density ``p`` itself. With several normals the heights are h1, h2 and so on.

    The coefficients are derived in exact arithmetic. It is assumed, as in Laplace's method, that the rest is of
    higher order in the width. That holds for smooth data, away from any boundary.
    """

    limit: Limit
    operator: sympy.Expr  # the limit, applied to f
    bias: sympy.Expr  # the first term in the ``width`` that is not zero for every manifold
    width: sympy.Symbol  # the heat time t, or the neighbourhood's radius epsilon
    order: int  # the power of the width in the bias

    def __repr__(self) -> str:
        terms = len(sympy.Add.make_args(self.bias.subs(self.width, 1)))
        return f"Expansion(limit {self.limit}; bias of order {self.width**self.order}, with {terms:,} terms)"


def expand(estimator: Any, dim: int = 2, codim: int = 1) -> Expansion:
    """Derive an estimator's limit and its first bias term, for a general manifold, function and density.

    Nothing is sampled or rounded, and the estimator's declared ``limit`` is not read.

    Args:
        estimator: ``PointCloudLaplacian``, ``DiffusionLaplacian``, ``Richardson`` of either, ``GraphLaplacian`` with
            a radius and any profile, or ``LocalPolynomial``. Its width plays no part.
        dim: The manifold's dimension, from 1 to 3.
        codim: The number of its normals, from 0 for a flat space to 3.
    """
    dim = checks.integer(dim, "dim", at_most=len(AXES))
    codim = checks.integer(codim, "codim", at_least=0, at_most=_MOST_CODIM)
    return _expansion(kernel_of(estimator, dim)[0], dim, codim)


def plain_and_drift(dim: int) -> tuple[sympy.Expr, sympy.Expr]:
    """Give Δf and ∇log p·∇f at the point, where the metric is flat to first order."""
    plain = sum(derivative("f", axis, axis) for axis in range(dim))
    return plain, sum(derivative("p", axis) * derivative("f", axis) for axis in range(dim))


@functools.lru_cache(maxsize=32)
def _expansion(kernel: Kernel, dim: int, codim: int) -> Expansion:
    power = 0
    match kernel:
        case Gaussian(order=order):
            if order > _HIGHEST_ORDER[dim]:
                raise NotKnownError(
                    f"a combination of order {order} has too many terms in dimension {dim}; "
                    f"the highest order there is {_HIGHEST_ORDER[dim]}"
                )
            operator, *_, bias = gaussian_terms(kernel, Patch(dim, codim, 2 * order + 2), order + 1)
        case Ball():
            order = 2
            power = 0 if kernel.is_normalized else 1
            operator, bias = map(sympy.expand, ball_terms(kernel, Patch(dim, codim, order + 2)))
        case Fit(order=order):
            operator, bias = fit_terms(kernel, Patch(dim, codim, kernel.degree + 2))
    width = TIME if isinstance(kernel, Gaussian) else RADIUS
    level = DENSITY**power
    return Expansion(
        _as_limit(operator, power, dim), level * operator, level * width**order * bias, width, order
    )


def _as_limit(operator: sympy.Expr, density_power: int, dim: int) -> Limit:
    plain, drift = plain_and_drift(dim)
    scale = operator.coeff(derivative("f", 0, 0))
    factor = operator.coeff(derivative("p", 0) * derivative("f", 0)) / scale
    if sympy.expand(operator - scale * (plain + factor * drift)) != 0:
        raise NotKnownError(f"the limit is no weighted Laplacian, but {operator}")
    return Limit(float(scale), float(density_power), float(factor))
