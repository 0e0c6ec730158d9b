"""Test functions, whose derivatives SymPy derives."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Generic, Protocol, runtime_checkable

import numpy as np
import sympy
from typing_extensions import TypeVar

from beltrami._core import checks
from beltrami._core.arrays import Array, Seed
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas.kinks import in_stairs, signum, stairs
from beltrami._core.formulas.parsing import Formula
from beltrami._core.limit import Limit
from beltrami.manifolds.enclosures.continuity import discontinuity
from beltrami.manifolds.geodesic_norm import largest_derivatives
from beltrami.manifolds.integration.integrals import integral
from beltrami.manifolds.submanifold import Points, Submanifold


class Domain(Submanifold):
    """What a function needs of its manifold: the geometry, and a way to read formulas. ``Manifold`` is one."""

    @abstractmethod
    def function(self, formula: Formula) -> Function:
        """The function that a formula stands for."""

    @abstractmethod
    def density(self, formula: Formula = None) -> Weight:
        """The probability density that is proportional to a formula."""


class Weight(Hashable, Protocol):
    """What a function needs of a ``Density``, which is ``shape`` divided by its integral ``mass``."""

    @property
    def shape(self) -> Function: ...
    @property
    def mass(self) -> float: ...
    @property
    def is_uniform(self) -> bool: ...


@runtime_checkable
class _Drawn(Protocol):
    """Points that know the density that they were drawn from, as a ``Sample`` does."""

    coordinates: Array
    density: Weight


# The type of ``function.manifold``. Through it, a type checker sees the whole Manifold that made the function.
ManifoldT = TypeVar("ManifoldT", bound=Domain, default=Any)


@dataclass(frozen=True, repr=False)
class Function(Generic[ManifoldT]):
    """A real function on a manifold; make one with ``manifold.function(formula)``.

    Gradients and Hessians are in ambient coordinates. For a formula with kinks they hold off the kinks.
    The same goes for jumps, but what concerns the whole manifold, such as the energy, is then refused.
    """

    manifold: ManifoldT
    expression: sympy.Expr

    def __call__(self, points: Points) -> Array:
        """The values, (n,)."""
        return self.at_coordinates(self.manifold.locate(points))

    def observe(self, points: Points, noise: float, rng: Seed = None) -> Array:
        """The values, with independent Gaussian noise of this deviation."""
        values = self(points)
        if checks.positive(noise, "the noise on the values", or_zero=True):
            values += noise * checks.as_generator(rng).standard_normal(len(values))
        return values

    def gradient(self, points: Points) -> Array:
        """∇f, (n, D)."""
        vectors = self._finite(self._gradient(self.manifold.locate(points)), "the gradient of")
        return self.manifold.calculus.placed(vectors)

    def hessian(self, points: Points) -> Array:
        """The covariant Hessian, (n, D, D). It is symmetric and sends normal vectors to zero."""
        rates = self._finite(self._gradient_rates(self.manifold.locate(points)), "the Hessian of")
        return self.manifold.projector(points) @ rates

    def laplacian(self, points: Points) -> Array:
        """The Laplace-Beltrami operator Δf = div grad f, (n,)."""
        return self.manifold.function(self._laplacian)(points)

    def weighted_laplacian(self, points: Points, density: Formula = None) -> Array:
        """Δf + ∇log p·∇f, (n,). The density p defaults to the one that the sample was drawn from."""
        if density is None:
            if not isinstance(points, _Drawn):
                raise InputError("plain points carry no density: pass density=")
            density = points.density
        return _applied(self, Limit(drift=1), self.manifold.density(density))(points)

    def energy(self, density: Formula = None, tolerance: float = 1e-9) -> float:
        """The Dirichlet energy ∫ ‖∇f‖² p dV, for the probability density p (uniform by default)."""
        law = self.manifold.density(density)
        integrand = self.dot_gradient(self).expression * law.shape.expression
        mass = law.mass if law.is_uniform else law.shape._integral(tolerance)
        return Function(self.manifold, integrand)._integral(tolerance) / mass

    def norm(self, order: int = 0) -> float:
        """The Cᵏ norm for k = ``order``: the largest size of f and its first k derivatives along unit-speed geodesics.

        Those are the sup norm of ‖∇f‖, that of the Hessian's spectral norm, and so on. They are the constants in
        Taylor's formula in normal coordinates. The derivatives are exact, and a search finds their largest values.
        """
        order = checks.integer(order, "order", at_least=0)
        self.require_continuous()
        if order > 1 and self.gradient_expression.has(
            sympy.sign, sympy.Heaviside, sympy.Piecewise, signum, stairs
        ):
            raise NotKnownError(
                f"the function {self!s:.200} may have a kink, so it has no known C^{order} norm"
            )
        largest = largest_derivatives(self.manifold, in_stairs(self.intrinsic), order)
        return float(self._finite(np.array(largest), "a derivative of").max())

    def apply_laplacian(self, limit: Limit | None = None, density: Formula = None) -> Function:
        """Δf as a function in its own right, or what the operator ``limit`` makes of f under ``density``."""
        self.require_continuous()
        return _applied(self, limit or Limit(), self.manifold.density(density))

    def dot_gradient(self, other: Function) -> Function:
        """∇f·∇g as a function. f must be continuous, while g may be a density that jumps."""
        self.require_continuous()
        return self.manifold.function(self.gradient_expression.dot(other.gradient_expression))

    def require_continuous(self) -> None:
        """Raises ``NotKnownError``, naming the place, if f jumps, is unbounded or does not close up."""
        if self._discontinuity is not None:
            raise NotKnownError(
                f"the function {self!s:.200} is not continuous on {self.manifold}: it {self._discontinuity}. "
                "It has no finite energy, and no derivatives for an estimator to converge to"
            )

    def at_coordinates(self, coordinates: Array) -> Array:
        """The values at coordinates that are already known to lie on the manifold."""
        return self._finite(self._unchecked(coordinates), "the function")

    def _integral(self, tolerance: float) -> float:
        """∫ f dV, to ``tolerance`` times ∫ |f| dV."""
        tolerance = checks.positive(tolerance, "tolerance")
        try:
            return integral(self.manifold, self.intrinsic, self._unchecked, tolerance)
        except NotKnownError as cause:
            raise NotKnownError(
                f"quadrature on {self.manifold} cannot reach a relative error of {tolerance:g} for {self!s:.200}: "
                f"{cause}. If the integral exists, pass a larger tolerance"
            ) from None

    def _unchecked(self, coordinates: Array) -> Array:
        """The values at coordinates, with NaN or infinity where the formula has no real value."""
        return self._value(coordinates)[:, 0]

    def _finite(self, values: Array, what: str) -> Array:
        """The values, if all are finite. The expression is printed only for an error, since that is slow."""
        return values if np.isfinite(values).all() else checks.finite(values, f"{what} {self!s:.200}")

    @cached_property
    def intrinsic(self) -> sympy.Expr:
        """The expression in the coordinates that the manifold's calculus uses."""
        return self.expression.xreplace(
            dict(zip(self.manifold.symbols, self.manifold.calculus.ambient_position, strict=True))
        )

    @cached_property
    def gradient_expression(self) -> sympy.Matrix:
        """∇f as a column of SymPy expressions."""
        return self.manifold.calculus.gradient(in_stairs(self.intrinsic))

    @cached_property
    def _discontinuity(self) -> str | None:
        uses_parameters = bool(self.expression.free_symbols - set(self.manifold.symbols))
        return discontinuity(self.manifold, self.intrinsic, self._unchecked, uses_parameters)

    @cached_property
    def _laplacian(self) -> sympy.Expr:
        return self.manifold.calculus.divergence(self.gradient_expression)

    @cached_property
    def _value(self) -> Callable[[Array], Array]:
        return self.manifold.calculus.evaluator([self.intrinsic])

    @cached_property
    def _gradient(self) -> Callable[[Array], Array]:
        return self.manifold.calculus.evaluator(list(self.gradient_expression))

    @cached_property
    def _gradient_rates(self) -> Callable[[Array], Array]:
        return self.manifold.calculus.rates(self.gradient_expression)

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self.manifold, self.expression)

    def __str__(self) -> str:
        return str(self.expression)

    def __repr__(self) -> str:
        return f"Function({self} on {self.manifold})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Print the call that makes this function, for Hypothesis and IPython."""
        printer.text(f"{self.manifold}.function({str(self)!r})")


@lru_cache(maxsize=64)  # every cloud of a study asks for it
def _applied(function: Function, limit: Limit, density: Weight) -> Function:
    """The function that the operator ``limit`` makes of another, under a density."""
    shape = density.shape.expression
    result = function._laplacian
    if limit.drift:
        result += limit.drift * function.gradient_expression.dot(density.shape.gradient_expression) / shape
    if limit.density_power:
        result *= (shape / density.mass) ** limit.density_power
    domain: Domain = function.manifold
    return domain.function(result if limit.scale == 1 else limit.scale * result)
