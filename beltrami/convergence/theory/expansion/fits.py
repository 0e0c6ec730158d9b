"""The series of a local least-squares polynomial.

A fit reproduces the Taylor polynomial of its own degree, so its error is its fit of the next terms. Only the first
two powers of ε in that are needed. To that order the ball is flat, and the density is linear on it.
"""

import sympy
from sympy.polys.matrices import DomainMatrix
from sympy.polys.rings import PolyElement

from beltrami.convergence.theory.expansion.jet import Jet
from beltrami.convergence.theory.expansion.patch import Patch, Powers, gaussian_mean
from beltrami.convergence.theory.kernels import FLAT, Fit, gaussian_moment


def fitted(fit: Fit, patch: Patch, g: Jet, lowest: int) -> list[dict[Powers, PolyElement]]:
    """Fit the terms of g from the ``lowest`` degree on, in a ball of radius ε.

    The result has two rows of coefficients of u^k / k!. Those of row j go with ε^(lowest + j - |k|).
    """
    shapes = [k for degree in range(not fit.has_intercept, fit.degree + 1) for k in patch.powers(degree)]
    basis = [patch.monomial(k) for k in shapes]
    gram = [[_mean(fit, patch, a * b).coeff(1) for b in basis] for a in basis]
    inverse = DomainMatrix(gram, (len(basis),) * 2, sympy.QQ).inv().to_list()

    def solve(values: PolyElement) -> list[PolyElement]:
        moments = [_mean(fit, patch, values * shape) for shape in basis]
        return [sum(moment * entry for moment, entry in zip(moments, row, strict=True)) for row in inverse]

    first = solve(g.parts[lowest])
    residual = g.parts[lowest] - sum(c * shape for c, shape in zip(first, basis, strict=True))
    second = solve(g.parts[lowest + 1] + patch.p.parts[1] * residual)
    return [dict(zip(shapes, row, strict=True)) for row in (first, second)]


def fit_terms(fit: Fit, patch: Patch) -> list[sympy.Expr]:
    """Give the limit of the fit's Laplacian, and the coefficient of ε to the fit's order.

    The Laplacian is the trace of the fitted Hessian, less Δh ∇h·∇f. So an error in the plane's slope ∇h counts too.
    With the correction, that slope is the fit's. Without it, it is that of the principal plane, which is a linear fit.
    """
    axes = patch.powers(1)
    doubled = [tuple(2 * n for n in axis) for axis in axes]
    limit = sum(fitted(fit, patch, patch.f, 1)[1][k].as_expr() for k in doubled)
    bias = patch.ring.zero
    for power, row in enumerate(fitted(fit, patch, patch.f, fit.degree + 1), start=fit.degree - 1):
        bias += sum(row[k] for k in doubled) * (power == fit.order)
    plane = fit if fit.is_corrected else Fit(1, FLAT, False, False, fit.width_name)
    for height in patch.heights:
        curvature = sum(height.parts[2].diff(u).diff(u) for u in patch.u)
        for power, row in enumerate(fitted(plane, patch, height, plane.degree + 1), start=plane.degree):
            lean = sum(row[axis] * patch.f.parts[1].diff(u) for axis, u in zip(axes, patch.u, strict=True))
            bias -= curvature * lean * (power == fit.order)
    return [limit, bias.as_expr()]


def _mean(fit: Fit, patch: Patch, polynomial: PolyElement) -> PolyElement:
    """Give the mean of a polynomial in u times the fit's weight, over the flat unit ball."""
    total = patch.ring.zero
    for powers, coefficient in patch.by_monomial(polynomial).items():
        if mean := gaussian_mean(powers):
            radial = fit.profile.exact_mean(sum(powers), patch.dim) / gaussian_moment(
                sum(powers) // 2, patch.dim
            )
            total += coefficient * (mean * radial)
    return total
