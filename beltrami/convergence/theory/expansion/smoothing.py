"""The heat kernel's operators A_k on a given manifold, in its own coordinates.

On a closed manifold the heat kernel smooths a function to (4πt)^(d/2) Σ t^k A_k g. ``Patch`` derives the A_k at one
point. Written so that they hold at every point at once, the first are A_0 = 1 and

    A_1 = Δ + E,    A_2 = A_1²/2 + div(Q ∇·) + c,    E = (2 tr Q - ‖H‖²)/4.

H is the trace of the second fundamental form II, and Q(u, v) = Σ_k II(u, e_k)·II(v, e_k). The function c cancels
in a Laplacian. On a sphere of radius R the Funk-Hecke theorem gives all: A_k = Π_{j<k} (A_1 + j(j + 1)/R²) / k!.
"""

from functools import cached_property

import sympy

from beltrami._core.errors import NotKnownError
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.manifolds.shapes.sphere import Sphere


class Smoothing:
    """The operators A_k of a function's manifold, with that function f and a density p."""

    def __init__(self, function: Function, density: Density) -> None:
        self.manifold = function.manifold
        self.dim = self.manifold.dim
        self.f = function.intrinsic
        self.p = density.shape.intrinsic
        self._calculus = self.manifold.calculus

    def term(self, k: int, g: sympy.Expr) -> sympy.Expr:
        """Give A_k g, but for a multiple of g if k = 2 and the manifold is no sphere."""
        if isinstance(self.manifold, Sphere):
            for j in range(k):
                g = self.tidied(
                    (self._first(g) + j * (j + 1) * g / exact(self.manifold.radius) ** 2) / (j + 1)
                )
            return g
        if k > 2:
            raise NotKnownError(
                f"the leading term of Richardson's bias has a closed form on spheres only, and not on "
                f"{self.manifold}. Its size is known: see bias. For the term at one point, see expand"
            )
        if k < 2:
            return self._first(g) if k else g
        slope = self._calculus.gradient(g)
        return self._first(self._first(g)) / 2 + self._calculus.divergence(self._bending * slope)

    at_point = term

    def expression(self, g: sympy.Expr) -> sympy.Expr:
        return g

    def tidied(self, expression: sympy.Expr) -> sympy.Expr:
        """On a sphere, multiply out and put the last coordinate's square in terms of the others."""
        if not isinstance(self.manifold, Sphere):
            return expression
        *others, last = self.manifold.symbols
        square = exact(self.manifold.radius) ** 2 - sum(x**2 for x in others)
        opaque = {
            part: sympy.Dummy()
            for part in expression.atoms(sympy.Function, sympy.Pow)
            if not (part.is_Pow and part.exp.is_Integer and part.exp > 0)
        }
        polynomial = sympy.expand(expression.xreplace(opaque))
        forms = [polynomial, sympy.expand(sympy.rem(polynomial, last**2 - square, last))]
        return min(forms, key=sympy.count_ops).xreplace({name: part for part, name in opaque.items()})

    def _first(self, g: sympy.Expr) -> sympy.Expr:
        return self._calculus.divergence(self._calculus.gradient(g)) + self._potential * g

    @cached_property
    def _potential(self) -> sympy.Expr:
        """E."""
        if isinstance(self.manifold, Sphere):
            return self.manifold.dim * (2 - self.manifold.dim) / (2 * exact(self.manifold.radius)) ** 2
        trace = [self._calculus.divergence(self._calculus.gradient(x)) for x in self._calculus.position]
        return (2 * self._bending.trace() - sum(part**2 for part in trace)) / 4

    @cached_property
    def _bending(self) -> sympy.Matrix:
        """Q, which is half the sum of ∇P ∇Pᵀ over the entries of the projector P on the tangent space."""
        projector = self._calculus.lift * self._calculus.partials(self._calculus.position).T
        slopes = sympy.Matrix.hstack(*map(self._calculus.gradient, projector))
        return slopes * slopes.T / 2
