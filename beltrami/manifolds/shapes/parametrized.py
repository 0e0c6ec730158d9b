"""A manifold of the user's own, from a parametrisation."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from scipy.spatial import KDTree

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas.parsing import Formula, parse
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.curvature import Immersion, in_blocks
from beltrami.manifolds.enclosures.branches import in_branches, switches
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.gluing import POLE_OFFSET, BoxFaces, distance_to_faces, seams
from beltrami.manifolds.unit_cube import charts, quadrature
from beltrami.manifolds.unit_cube.charts import Chart
from beltrami.manifolds.unit_cube.search import extremes


@dataclass(frozen=True, init=False, repr=False)
class Parametrized(Manifold):
    """The image of a box, as in ``Parametrized(["cos(u)", "sin(u)", "v"], {"u": (0, "2*pi"), "v": (0, 1)})``.

    Faces that meet smoothly are glued, straight or with a twist. A face may collapse, as at a pole, and the
    others are the boundary. The metric must not degenerate inside. Formulas may use the parameters as well as
    x, y, z or x1..xD.
    """

    position: tuple[sympy.Expr, ...]
    ranges: tuple[tuple[sympy.Symbol, sympy.Expr, sympy.Expr], ...]
    name: str

    def __init__(
        self, position: Sequence[Formula], ranges: Mapping[Formula, tuple[Formula, Formula]], name: str = ""
    ) -> None:
        if (
            isinstance(position, str)
            or not isinstance(ranges, Mapping)
            or not 1 <= len(ranges) <= min(len(position), 4)
        ):
            raise InputError(
                "a parametrisation is a list of formulas, and a dict from each parameter to its (low, high). "
                "It has 1 to 4 parameters, and no fewer formulas"
            )
        symbols = {str(key): sympy.Symbol(str(key), real=True) for key in ranges}
        limits = []
        for symbol, ends in zip(symbols.values(), ranges.values(), strict=True):
            if not symbol.name.isidentifier() or re.fullmatch(r"x\d+|pi|e|E", symbol.name):
                raise InputError(f"a parameter cannot be called {symbol.name!r}")
            if np.shape(ends) != (2,) or not parse(ends[0], {}) < parse(ends[1], {}):
                raise InputError(f"the range of {symbol} must be (low, high), with low < high; got {ends!r}")
            limits.append((symbol, parse(ends[0], {}), parse(ends[1], {})))
        self.__dict__.update(
            position=tuple(parse(f, symbols) for f in position), ranges=tuple(limits), name=name
        )
        self._check()

    def _check(self) -> None:
        """Refuse a parametrisation whose metric degenerates, or which covers itself twice."""

        def least_stretch(cube: Array) -> Array:
            frames = self._chart(self._in_box(1e-3 + 0.998 * cube))[1] * np.diff(self._box, axis=0)
            if not np.isfinite(frames).all():
                raise InputError(f"{self} is not real and differentiable on all of its ranges")
            return np.asarray(np.linalg.svd(frames, compute_uv=False)[:, -1])

        least, greatest = extremes(least_stretch, self.dim)
        if not least > 1e-7 * greatest or not greatest > 1e-12 * self._extent:
            raise InputError(
                f"the metric of {self} is degenerate: its derivative loses rank inside the ranges"
            )
        cube = np.random.default_rng(0).random((200, self.dim))
        found = self._invert(self._embed(self._in_box(cube)))
        elsewhere = np.abs((found[0] - self._in_box(cube)) / np.diff(self._box, axis=0)).max(axis=1) > 1e-4
        if np.mean(elsewhere & (found[1] < 1e-10 * self._extent)) > 0.02:
            raise InputError(f"{self} covers some of itself more than once; narrow the ranges")

    @property
    def dim(self) -> int:
        return len(self.ranges)

    @property
    def ambient_dim(self) -> int:
        return len(self.position)

    @cached_property
    def symbols(self) -> tuple[sympy.Symbol, ...]:
        if any(symbol.name in ("x", "y", "z") for symbol, *_ in self.ranges):
            return tuple(sympy.symbols(f"x1:{self.ambient_dim + 1}", real=True))
        return super().symbols

    @cached_property
    def _jacobian(self) -> sympy.Matrix:
        return sympy.Matrix(self.position).jacobian([symbol for symbol, *_ in self.ranges])

    @cached_property
    def _metric(self) -> sympy.Matrix:
        return (self._jacobian.T * self._jacobian).applyfunc(_tidied)

    @cached_property
    def calculus(self) -> Calculus:
        lift = self._jacobian * self._metric.adjugate("berkowitz") / self._metric.det("berkowitz")
        return Calculus(tuple(symbol for symbol, *_ in self.ranges), sympy.Matrix(self.position), lift)

    @property
    def _stretch(self) -> sympy.Expr:
        return self._volume_element

    @cached_property
    def _volume_element(self) -> sympy.Expr:
        """√det g in the parameters. Its square is a sum of squared minors, which rounding cannot take below zero."""
        determinant = self._metric.det("berkowitz")
        if not determinant.is_nonnegative:
            rows = itertools.combinations(range(self.ambient_dim), self.dim)
            determinant = sum(self._jacobian[list(chosen), :].det("berkowitz") ** 2 for chosen in rows)
        return sympy.sqrt(determinant)

    @property
    def _boundary(self) -> sympy.Expr | None:
        factors: list[sympy.Expr] = []
        for (symbol, low, high), is_boundary in zip(self.ranges, self._faces.boundary, strict=True):
            factors += itertools.compress([symbol - low, high - symbol], is_boundary)
        return sympy.Mul(*factors) if factors else None

    @cached_property
    def _faces(self) -> BoxFaces:
        return BoxFaces.of(self._on_cube, self._glued, self._seams)

    @property
    def is_orientable(self) -> bool:
        return self._faces.is_orientable

    @cached_property
    def _curvature(self) -> Immersion:
        return Immersion(self)

    def _off_poles(self, coordinates: Array) -> Array:
        if not self._faces.poles.any():
            return coordinates
        low, high = self._box
        offsets = POLE_OFFSET * (high - low) * self._faces.poles.T
        return np.asarray(np.clip(coordinates, low + offsets[0], high - offsets[1]))

    def _boundary_distance(self, coordinates: Array) -> Array:
        return self._distance_to(self._faces.boundary, coordinates)

    def _crease_distance(self, coordinates: Array) -> Array:
        if self._kink is not None:
            raise NotKnownError(
                f"the distance to the creases of {self} is not known: its formulas branch where {self._kink} = 0"
            )
        return self._distance_to(self._faces.apexes, coordinates)

    def _distance_to(self, faces: Mask, coordinates: Array) -> Array:
        low, high = self._box

        def of_block(block: Array) -> Array:
            steps = self._curvature.frames(block)[1] / (high - low)
            return distance_to_faces(
                self._on_cube, (block - low) / (high - low), steps.mT @ steps, faces, self._glued
            )

        return in_blocks(of_block, coordinates) if faces.any() else np.full(len(coordinates), np.inf)

    @cached_property
    def _kink(self) -> sympy.Expr | None:
        """An expression that changes sign inside the ranges, and at whose zeros the position may have a crease."""
        for formula in self.position:
            for switch in switches(in_branches(formula)):
                values = self.calculus.evaluator([switch])(self._landmarks[0])
                if values.min() < 0 < values.max():
                    return switch
        return None

    @cached_property
    def _box(self) -> Array:
        return np.array([ends for _, *ends in self.ranges], float).T

    @cached_property
    def _glued(self) -> Mask:
        """Whether the two faces of each axis are glued straight, as those of an angle are, (d,)."""
        cube, glued = np.random.default_rng(0).random((16, self.dim)), []
        for axis in np.eye(self.dim):
            faces = [self._chart(self._in_box(cube * (1 - axis) + side * axis)) for side in (0, 1)]
            glued.append(
                all(np.abs(a - b).max() <= 1e-9 * np.abs(a).max() for a, b in zip(*faces, strict=True))
            )
        return np.array(glued)

    @cached_property
    def _evaluate(self) -> Callable[[Array], Array]:
        plain = Calculus(
            tuple(symbol for symbol, *_ in self.ranges), sympy.Matrix(self.position), self._jacobian
        )
        return plain.evaluator(list(plain.position.row_join(self._jacobian)))

    def _chart(self, coordinates: Array) -> tuple[Array, Array]:
        """The points, (n, D), and their derivatives, (n, D, d)."""
        both = self._evaluate(coordinates).reshape(-1, self.ambient_dim, 1 + self.dim)
        return both[:, :, 0].copy(), both[:, :, 1:]

    def _on_cube(self, cube: Array) -> tuple[Array, Array]:
        """The points and their derivatives, with the box scaled to the unit cube."""
        points, derivatives = self._chart(self._in_box(cube))
        return points, derivatives * np.diff(self._box, axis=0)

    def _in_box(self, cube: Array) -> Array:
        return np.asarray(self._box[0] + cube * (self._box[1] - self._box[0]))

    def _from_cube(self, cube: Array) -> Array:
        return self._in_box(cube)

    def _embed(self, coordinates: Array) -> Array:
        return checks.finite(self._chart(coordinates)[0], str(self))

    @cached_property
    def _box_chart(self) -> Chart:
        names = dict(zip(self.calculus.coordinates, charts.parameters(self.dim), strict=True))
        element = self._volume_element.xreplace(names)
        return Chart([(low, high) for low, high in self._box.T], charts.parameters(self.dim), element)

    @cached_property
    def _seams(self) -> Array:
        return seams(self._on_cube, self.dim)

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        nodes, weights = quadrature.product(*(quadrature.interval(order, *ends) for ends in self._box.T))
        frames = self._chart(nodes)[1]
        return nodes, weights * np.sqrt(np.linalg.det(frames.mT @ frames))

    @cached_property
    def _landmarks(self) -> tuple[Array, KDTree]:
        coordinates = self._in_box(np.random.default_rng(1).random((50_000, self.dim)))
        return coordinates, KDTree(self._embed(coordinates))

    def _invert(self, points: Array) -> tuple[Array, Array]:
        """The parameters of points and their misses, by Gauss-Newton steps from the nearest of many known points."""
        (low, high), (known, tree) = self._box, self._landmarks
        coordinates = known[tree.query(points)[1]]
        for _ in range(12):
            here, frames = self._chart(coordinates)
            coordinates = (
                coordinates + (np.linalg.pinv(np.nan_to_num(frames)) @ (points - here)[:, :, None])[:, :, 0]
            )
            coordinates = np.where(
                self._glued, low + (coordinates - low) % (high - low), np.clip(coordinates, low, high)
            )
        return coordinates, np.linalg.norm(self._chart(coordinates)[0] - points, axis=1)

    def __repr__(self) -> str:
        return self.name or f"Parametrized({', '.join(map(str, self.position))})"


def _tidied(expression: sympy.Expr) -> sympy.Expr:
    """Simplify a short expression, so that cos² + sin² is not carried through every derivative."""
    return sympy.trigsimp(expression) if sympy.count_ops(expression) < 30 else expression
