"""The leading terms of the bias and the variance on a given manifold, as formulas in its coordinates."""

import sympy

from beltrami._core.errors import NotKnownError
from beltrami.convergence.theory.expansion.averages import ball_terms, gaussian_terms
from beltrami.convergence.theory.expansion.expand import RADIUS, TIME
from beltrami.convergence.theory.expansion.smoothing import Smoothing
from beltrami.convergence.theory.kernels import Ball, Fit, Gaussian, Kernel
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function

SIZE = sympy.Symbol("N", positive=True)


def leading_bias(kernel: Kernel, function: Function, density: Density) -> sympy.Expr:
    """Give the first term in the width of the estimate less its limit, at a point."""
    if isinstance(kernel, Fit):
        raise NotKnownError("a fit's bias is written in each point's own tangent plane: see expand")
    on = Smoothing(function, density)
    if isinstance(kernel, Gaussian):
        return TIME**kernel.order * on.tidied(gaussian_terms(kernel, on, kernel.order + 1)[-1])
    level = 1 if kernel.is_normalized else density.mass
    return RADIUS**2 * on.tidied(ball_terms(kernel, on)[-1]) / level


def leading_variance(kernel: Kernel, function: Function, density: Density) -> sympy.Expr:
    """Give the first term of the variance at a point."""
    if isinstance(kernel, Fit):
        raise NotKnownError("a fit's variance has no formula here. Its size is known: see spread")
    on = Smoothing(function, density)
    slope = on.tidied(function.dot_gradient(function).expression)
    p = on.p / density.mass
    factor = p if isinstance(kernel, Ball) and not kernel.is_normalized else 1 / p
    width = TIME if isinstance(kernel, Gaussian) else RADIUS
    return kernel.variance_constant(on.dim) * slope * factor / (SIZE * width ** kernel.variance_power(on.dim))
