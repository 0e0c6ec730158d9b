"""Tangent vector fields, with their exact divergence and Laplacians.

A field is the tangential part of an ambient one V, which is X = Σ Vᵢ ∇xᵢ. The product rule then leaves only derivatives
of the scalars Vᵢ and of the position. With the second fundamental form IIᵢ = Hess xᵢ and its trace Hᵢ = Δxᵢ,

    div X = Σ (∇Vᵢ·∇xᵢ + Vᵢ Hᵢ),
    Δ_H X = Σ (ΔVᵢ ∇xᵢ + 2 IIᵢ ∇Vᵢ + Vᵢ ∇Hᵢ),
    Δ_B X = Δ_H X + Ric X, where Ric = Σ (Hᵢ IIᵢ - IIᵢ²) by Gauss's equation.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Generic

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array, Seed
from beltrami._core.errors import InputError
from beltrami._core.formulas.kinks import in_stairs
from beltrami._core.formulas.parsing import Formula
from beltrami.manifolds.curvature import in_blocks
from beltrami.manifolds.function import Domain, Function, ManifoldT
from beltrami.manifolds.submanifold import Points

_FORM_ENTRIES = 1 << 21  # of the second fundamental form, held at once


@dataclass(frozen=True, repr=False)
class VectorField(Generic[ManifoldT]):
    """A tangent vector field on a manifold; make one with ``manifold.field(*components)``.

    Vectors are in ambient coordinates. Both Laplacians have the sign of div grad, and so no positive eigenvalue.
    """

    manifold: ManifoldT
    components: tuple[Function, ...]  # of the ambient field, before it is projected

    def __call__(self, points: Points) -> Array:
        """The vectors, (n, D)."""
        return self._evaluated(lambda at: _times(self._shape.projector(at), self._ambient(at)), points)

    def observe(self, points: Points, noise: float, rng: Seed = None) -> Array:
        """The vectors, with independent Gaussian noise of this deviation along each tangent direction."""
        vectors = self(points)
        if checks.positive(noise, "the noise on the vectors", or_zero=True):
            frames = self.manifold.frames(points)
            vectors += noise * _times(frames.mT, checks.as_generator(rng).standard_normal(frames.shape[:2]))
        return vectors

    def divergence(self, points: Points) -> Array:
        """div X, (n,)."""
        return self._evaluated(self._divergence, points)

    def bochner_laplacian(self, points: Points) -> Array:
        """The trace of the second covariant derivative, (n, D). It is also called the connection Laplacian."""
        return self._evaluated(lambda at: self._hodge(at) + self._ricci(at), points)

    def hodge_laplacian(self, points: Points) -> Array:
        """-(dδ + δd) X, (n, D). On a surface that is grad div X + J grad curl X, for the quarter turn J."""
        return self._evaluated(self._hodge, points)

    def projected_laplacian(self, points: Points) -> Array:
        """The tangential part of Δ applied to each ambient component, (n, D). It is Δ_B X - Σ IIᵢ² X."""
        return self._evaluated(lambda at: self._hodge(at) + self._ricci(at) - self._bending(at), points)

    def require_continuous(self) -> None:
        """Raises ``NotKnownError``, naming the place, if a component jumps, is unbounded or does not close up."""
        for component in dict.fromkeys(self.components):
            component.require_continuous()

    def _evaluated(self, formula: Callable[[Array], Array], points: Points) -> Array:
        """Apply a formula, which gives numbers or vectors of the calculus's own space, to blocks of points."""
        block = 1 + _FORM_ENTRIES // len(self._column) ** 3
        found = in_blocks(formula, self.manifold.locate(points), block)
        if not np.isfinite(found).all():
            checks.finite(found, f"the field {self!s:.200} or its derivatives")
        return found if found.ndim == 1 else self.manifold.calculus.placed(found)

    def _divergence(self, at: Array) -> Array:
        stretching = np.trace(self._gradients(at), axis1=1, axis2=2)
        return np.asarray(stretching + np.vecdot(self._ambient(at), self._shape.trace(at)))

    def _hodge(self, at: Array) -> Array:
        shape = self._shape
        return np.asarray(
            _times(shape.projector(at), self._laplacians(at))
            + 2 * np.einsum("niab,nib->na", shape.form(at), self._gradients(at))
            + _times(shape.trace_gradients(at).mT, self._ambient(at))
        )

    def _ricci(self, at: Array) -> Array:
        along_trace = np.einsum("ni,niab->nab", self._shape.trace(at), self._shape.form(at))
        return _times(along_trace, self._ambient(at)) - self._bending(at)

    def _bending(self, at: Array) -> Array:
        """Σ IIᵢ² X. The form sends normal vectors to zero, so V may stand for X."""
        form = self._shape.form(at)
        return np.asarray(np.einsum("niab,nib->na", form, _times(form, self._ambient(at)[:, None])))

    @cached_property
    def _shape(self) -> _Shape:
        return _shape_of(self.manifold)

    @cached_property
    def _column(self) -> sympy.Matrix:
        """V in the calculus's own space. Where that lies in a larger one, the rest of V is normal."""
        column = sympy.Matrix([in_stairs(component.intrinsic) for component in self.components])
        axes = self.manifold.calculus.axes
        return column if axes is None else sympy.Matrix(axes).applyfunc(lambda a: sympy.Float(a, 17)) * column

    @cached_property
    def _ambient(self) -> Callable[[Array], Array]:
        return self._shape.calculus.evaluator(list(self._column))

    @cached_property
    def _gradients(self) -> Callable[[Array], Array]:
        return self._shape.calculus.rates(self._column)

    @cached_property
    def _laplacians(self) -> Callable[[Array], Array]:
        return self._shape.calculus.evaluator(list(self._shape.laplacians(self._column)))

    def __reduce__(self) -> tuple[Any, ...]:
        return VectorField, (self.manifold, self.components)

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.components))})"

    def __repr__(self) -> str:
        return f"VectorField({self} on {self.manifold})"


def field_on(manifold: ManifoldT, given: Sequence[Formula]) -> VectorField[ManifoldT]:
    """Give the field that the arguments of ``manifold.field`` stand for."""
    if len(given) == 1 and isinstance(given[0], VectorField):
        if given[0].manifold != manifold:
            raise InputError(f"{given[0]!r:.200} is not a field on {manifold}")
        return given[0]
    formulas: Any = given
    if len(given) == 1 and isinstance(given[0], list | tuple | str):
        formulas = _between_commas(given[0]) if isinstance(given[0], str) else given[0]
    if len(formulas) != manifold.ambient_dim:
        raise InputError(
            f"a field on {manifold} takes a formula for each of its {manifold.ambient_dim} ambient coordinates; "
            f"got {len(formulas)}"
        )
    return _field(manifold, tuple(map(manifold.function, formulas)))


def _between_commas(text: str) -> list[str]:
    """Split at the commas that no parentheses enclose."""
    parts: list[str] = []
    for piece in text.split(","):
        is_open = bool(parts) and parts[-1].count("(") > parts[-1].count(")")
        parts.append(f"{parts.pop()},{piece}" if is_open else piece.strip())
    return parts


class _Shape:
    """The derivatives of a manifold's position, which all its fields share, as functions of the coordinates."""

    def __init__(self, manifold: Domain) -> None:
        self.calculus = replace(manifold.calculus, axes=None)
        self.projector = self.calculus.rates(self.calculus.position)

    def laplacians(self, column: sympy.Matrix) -> sympy.Matrix:
        return column.applyfunc(lambda entry: self.calculus.divergence(self.calculus.gradient(entry)))

    def form(self, at: Array) -> Array:
        """The Hessians IIᵢ of the coordinates, (n, D, D, D)."""
        return self.projector(at)[:, None] @ np.stack([rates(at) for rates in self._gradient_rates], axis=1)

    @cached_property
    def trace(self) -> Callable[[Array], Array]:
        return self.calculus.evaluator(list(self._trace))

    @cached_property
    def trace_gradients(self) -> Callable[[Array], Array]:
        return self.calculus.rates(self._trace)

    @cached_property
    def _trace(self) -> sympy.Matrix:
        return self.laplacians(self.calculus.position)

    @cached_property
    def _gradient_rates(self) -> list[Callable[[Array], Array]]:
        return [self.calculus.rates(self.calculus.gradient(entry)) for entry in self.calculus.position]


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


# Deriving a formula takes far longer than evaluating it, and every cloud of a study asks for the same ones.
_shape_of = lru_cache(maxsize=32)(_Shape)
_field = lru_cache(maxsize=128)(VectorField)
