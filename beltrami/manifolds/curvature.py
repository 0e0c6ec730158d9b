"""Normals and curvatures, at points given by the coordinates of a manifold's calculus.

A hypersurface's curvatures refer to its outward normal, so that those of a sphere are positive.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.unit_cube.quadrature import Rule

_BLOCK = 16_384  # rows at once, which keeps the temporaries in cache
_CANCELLED = 1e-13  # a sum below this part of its terms is rounding, and is given as an exact zero
_BALANCED = 1e-6  # a mean below this part of its terms' size does not tell one side from the other
_SIDE_NODES = 4096  # of the rule that decides which side is the outer one
_SIDE_ORDER = 64  # the most of them along one dimension


class Shape(Protocol):
    """What it takes to derive the curvatures of a manifold. ``Submanifold`` describes each member."""

    @property
    def dim(self) -> int: ...
    @property
    def calculus(self) -> Calculus: ...
    def _embed(self, coordinates: Array) -> Array: ...
    def _off_poles(self, coordinates: Array) -> Array: ...
    def _quadrature(self, order: int) -> Rule: ...


class Curvature(ABC):
    """The normals and curvatures of one manifold. Only a hypersurface is asked for ``normals`` and ``principal``."""

    @abstractmethod
    def normals(self, coordinates: Array) -> Array:
        """The outward unit normals, (n, D)."""

    @abstractmethod
    def principal(self, coordinates: Array) -> Array:
        """The principal curvatures, ascending, (n, d)."""

    @abstractmethod
    def trace_length(self, coordinates: Array) -> Array:
        """The length of the second fundamental form's trace, which is ΔX, (n,)."""

    @abstractmethod
    def scalar(self, coordinates: Array) -> Array:
        """The scalar curvature, (n,)."""


@dataclass(frozen=True)
class Homogeneous(Curvature):
    """The curvature of a manifold that is the same everywhere. As a hypersurface, it is a sphere about the origin."""

    dim: int
    constant_trace_length: float = 0
    constant_scalar: float = 0

    def normals(self, coordinates: Array) -> Array:
        return unit(coordinates)

    def principal(self, coordinates: Array) -> Array:
        return np.full((len(coordinates), self.dim), self.constant_trace_length / self.dim)

    def trace_length(self, coordinates: Array) -> Array:
        return np.full(len(coordinates), self.constant_trace_length, float)

    def scalar(self, coordinates: Array) -> Array:
        return np.full(len(coordinates), self.constant_scalar, float)


class FromSecondForm(Curvature):
    """Derives the curvatures from the second fundamental form, and finds the outer side."""

    def __init__(self, manifold: Shape) -> None:
        self._manifold = manifold

    @abstractmethod
    def _either_normals(self, coordinates: Array) -> Array:
        """Unit normals that are continuous, but may all point inwards."""

    @abstractmethod
    def _second_form(self, coordinates: Array) -> Array:
        """The second fundamental form's components along k orthonormal vectors, in an orthonormal frame, (n, k, d, d).

        A hypersurface has the one along ``_either_normals``.
        """

    def normals(self, coordinates: Array) -> Array:
        return self._side * in_blocks(self._either_normals, coordinates)

    def principal(self, coordinates: Array) -> Array:
        def of_block(block: Array) -> Array:
            form = -self._side * self._second_form(block)[:, 0]
            defined = np.isfinite(form).all(axis=(1, 2))
            values = np.full(form.shape[:2], np.nan)
            values[defined] = np.linalg.eigvalsh(form[defined])
            return without_rounding(values, np.abs(values).max(axis=1, keepdims=True))

        return in_blocks(of_block, coordinates)

    def trace_length(self, coordinates: Array) -> Array:
        trace_squared, norm_squared = in_blocks(self._invariants, coordinates).T
        return without_rounding(np.sqrt(trace_squared), np.sqrt(norm_squared))

    def scalar(self, coordinates: Array) -> Array:
        """The scalar curvature, by Gauss's equation."""
        trace_squared, norm_squared = in_blocks(self._invariants, coordinates).T
        return without_rounding(trace_squared - norm_squared, norm_squared)

    def _invariants(self, coordinates: Array) -> Array:
        """The squared lengths of the form's trace and of the whole form, (n, 2)."""
        form = self._second_form(coordinates)
        trace = np.trace(form, axis1=2, axis2=3)
        return np.column_stack([np.vecdot(trace, trace), np.sum(form**2, axis=(1, 2, 3))])

    @cached_property
    def _side(self) -> float:
        """1 if ``_either_normals`` point away from the centroid on the whole, and otherwise -1.

        By the divergence theorem, that is the outside of a closed hypersurface.
        """
        manifold = self._manifold
        nodes, weights = manifold._quadrature(min(round(_SIDE_NODES ** (1 / manifold.dim)), _SIDE_ORDER))
        weights = weights / weights.sum()
        points = manifold._embed(nodes)
        offsets = points - weights @ points
        normals = np.nan_to_num(self._either_normals(nodes))
        outwardness = weights @ np.vecdot(normals, offsets)
        if abs(outwardness) > _BALANCED * np.abs(offsets).max():
            return float(np.sign(outwardness))
        return upper_side(weights @ normals)


class LevelSet(FromSecondForm):
    """The curvature of the set where ``equations`` vanish. Their gradients must be orthogonal there."""

    def __init__(self, manifold: Shape, equations: Sequence[sympy.Expr]) -> None:
        super().__init__(manifold)
        symbols = manifold.calculus.coordinates
        gradients = [equation.diff(x) for equation in equations for x in symbols]
        self._shape = (-1, len(equations), len(symbols))
        self._gradients = manifold.calculus.evaluator(gradients)
        self._hessians = manifold.calculus.evaluator([entry.diff(x) for entry in gradients for x in symbols])

    def _either_normals(self, coordinates: Array) -> Array:
        return unit(self._gradients(coordinates))

    def _second_form(self, coordinates: Array) -> Array:
        gradients = self._gradients(coordinates).reshape(self._shape)
        hessians = self._hessians(coordinates).reshape(*gradients.shape, -1)
        frames = _complement(gradients)[:, None]
        lengths = np.linalg.norm(gradients, axis=2)
        return np.asarray(-frames @ hessians @ frames.mT / lengths[:, :, None, None])


class Immersion(FromSecondForm):
    """The curvature of a parametrised manifold, from its first and second derivatives."""

    def __init__(self, manifold: Shape) -> None:
        super().__init__(manifold)
        calculus = manifold.calculus
        first = calculus.partials(calculus.position)
        self._first = calculus.evaluator(list(first.T))
        self._second = calculus.evaluator(list(calculus.partials(sympy.Matrix(list(first)))))

    def frames(self, coordinates: Array) -> tuple[Array, Array]:
        """Orthonormal frames, (n, d, D), and the same vectors in the parameters, (n, d, d).

        Gram and Schmidt's process stays accurate near a pole, where the metric's inverse does not.
        """
        dim = self._manifold.dim
        frames = self._first(self._manifold._off_poles(coordinates)).reshape(len(coordinates), dim, -1)
        steps = np.tile(np.eye(dim), (len(coordinates), 1, 1))
        with np.errstate(all="ignore"):  # callers say what a NaN means
            for axis in range(dim):
                for earlier in range(axis):
                    overlap = np.vecdot(frames[:, axis], frames[:, earlier])[:, None]
                    frames[:, axis] -= overlap * frames[:, earlier]
                    steps[:, axis] -= overlap * steps[:, earlier]
                length = np.linalg.norm(frames[:, axis], axis=1, keepdims=True)
                frames[:, axis] /= length
                steps[:, axis] /= length
        return frames, steps

    def _either_normals(self, coordinates: Array) -> Array:
        return cross(self.frames(coordinates)[0])

    def _second_form(self, coordinates: Array) -> Array:
        frames, steps = self.frames(coordinates)
        count, dim, width = frames.shape
        second = self._second(self._manifold._off_poles(coordinates)).reshape(count, width, dim, dim)
        accelerations = (steps[:, None] @ second @ steps[:, None].mT).reshape(count, width, -1)
        if width == dim + 1:
            form = cross(frames)[:, None] @ accelerations
        else:
            form = accelerations - frames.mT @ (frames @ accelerations)
        form = without_rounding(form, np.abs(accelerations).max(axis=1, keepdims=True))
        return form.reshape(count, -1, dim, dim)


def in_blocks(function: Callable[[Array], Array], rows: Array, block: int = _BLOCK) -> Array:
    """Applies a function to so many rows at a time."""
    return np.concatenate(
        [function(rows[start : start + block]) for start in range(0, len(rows) or 1, block)]
    )


def unit(vectors: Array) -> Array:
    """Scales vectors, which lie along the last axis, to length 1."""
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None])


def cross(frames: Array) -> Array:
    """The cross product of D - 1 vectors in R^D, from (n, D - 1, D) to (n, D)."""
    width = frames.shape[2]
    if width == 3:
        return np.asarray(np.cross(frames[:, 0], frames[:, 1]), float)
    with np.errstate(invalid="ignore"):
        minors = [(-1) ** axis * np.linalg.det(np.delete(frames, axis, axis=2)) for axis in range(width)]
    return np.column_stack(minors)


def upper_side(normal: Array) -> float:
    """The sign that makes the last component positive, of those that are not zero."""
    clear = normal[np.abs(normal) > _BALANCED]
    return float(np.sign(clear[-1])) if len(clear) else 1.0


def without_rounding(sums: Array, terms: Array) -> Array:
    """Gives zero for the sums that are no more than the rounding of terms of this size."""
    return np.where(np.abs(sums) <= _CANCELLED * terms, 0.0, sums)


def _complement(vectors: Array) -> Array:
    """Orthonormal rows that are orthogonal to the given ones, by Householder's reflections."""
    count, given, width = vectors.shape
    basis = np.tile(np.eye(width), (count, 1, 1))
    for row in range(given):
        mirror = unit(np.vecdot(basis, vectors[:, row, None]))
        mirror[:, 0] += np.copysign(1, mirror[:, 0])
        mirror = unit(mirror)
        basis = basis[:, 1:] - 2 * mirror[:, 1:, None] * (mirror[:, None] @ basis)
    return basis
