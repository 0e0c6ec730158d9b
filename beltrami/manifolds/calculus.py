"""Symbolic calculus on a submanifold of Euclidean space.

Everything follows from one operation, the gradient along the manifold as an ambient vector. The Hessian
is the tangential part of the gradient's gradient, and the Laplacian is its trace.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami._core.formulas.evaluation import evaluator

_FLOW_STEPS = 2


@dataclass(frozen=True, eq=False)
class Calculus:
    """The gradient and the divergence on one manifold, in SymPy.

    ``coordinates`` are the symbols that locate a point and ``position`` is that point in space. ``lift``
    turns partial derivatives with respect to the coordinates into the gradient along the manifold.
    If that space lies in a larger one, the rows of ``axes`` span it, and only numbers are carried over.
    """

    coordinates: tuple[sympy.Symbol, ...]
    position: sympy.Matrix
    lift: sympy.Matrix
    axes: Array | None = None

    @classmethod
    def on_level_set(cls, symbols: Sequence[sympy.Symbol], equations: Sequence[sympy.Expr]) -> "Calculus":
        """The calculus of the set where ``equations`` vanish. Their gradients must be orthonormal there."""
        normals = sympy.Matrix(len(equations), len(symbols), lambda i, j: equations[i].diff(symbols[j]))
        return cls(tuple(symbols), sympy.Matrix(symbols), sympy.eye(len(symbols)) - normals.T * normals)

    @cached_property
    def ambient_position(self) -> sympy.Matrix:
        if self.axes is None:
            return self.position
        return sympy.Matrix(self.axes.T).applyfunc(lambda entry: sympy.Float(entry, 17)) * self.position

    def placed(self, vectors: Array) -> Array:
        """Carry vectors, which lie along the last axis, into the larger space."""
        return vectors if self.axes is None else vectors @ self.axes

    def partials(self, field: sympy.Matrix) -> sympy.Matrix:
        # A kink's delta function vanishes everywhere off the kink.
        return field.jacobian(self.coordinates).replace(sympy.DiracDelta, lambda *_: sympy.S.Zero)

    def gradient(self, scalar: sympy.Expr) -> sympy.Matrix:
        return self.lift * self.partials(sympy.Matrix([scalar])).T

    def divergence(self, field: sympy.Matrix) -> sympy.Expr:
        return sympy.Add(*self.partials(field).multiply_elementwise(self.lift))

    def rates(self, field: sympy.Matrix) -> Callable[[Array], Array]:
        """The derivative of a field, as a function to (n, D, D) whose row i is the gradient of component i.

        For ``position`` it is the projector onto the tangent space. The product is numerical, which keeps a
        large D cheap.
        """
        factors = self.evaluator([*self.partials(field), *self.lift])

        def evaluate(coordinates: Array) -> Array:
            partials, lift = (
                factors(coordinates).reshape(len(coordinates), 2, *self.lift.shape).swapaxes(0, 1)
            )
            return self.placed(self.placed(lift @ partials.mT).mT)

        return evaluate

    def flow(self, coordinates: Array, vectors: Array) -> Array:
        """Follow each vector's tangential part for unit time, and give the coordinates at the end.

        A fixed number of Runge-Kutta steps makes the end a smooth function of the vector.
        """
        step = (vectors if self.axes is None else vectors @ self.axes.T) / _FLOW_STEPS

        def change(at: Array) -> Array:
            return np.asarray(np.einsum("ni,nic->nc", step, self._lift(at).reshape(-1, *self.lift.shape)))

        for _ in range(_FLOW_STEPS):
            first = change(coordinates)
            second = change(coordinates + first / 2)
            third = change(coordinates + second / 2)
            coordinates = coordinates + (first + 2 * second + 2 * third + change(coordinates + third)) / 6
        return coordinates

    @cached_property
    def _lift(self) -> Callable[[Array], Array]:
        return self.evaluator(list(self.lift))

    def renamed(self, coordinates: Sequence[sympy.Symbol]) -> "Calculus":
        names = dict(zip(self.coordinates, coordinates, strict=True))
        return Calculus(
            tuple(coordinates), self.position.xreplace(names), self.lift.xreplace(names), self.axes
        )

    def evaluator(self, expressions: Sequence[sympy.Expr]) -> Callable[[Array], Array]:
        return evaluator(self.coordinates, expressions)
