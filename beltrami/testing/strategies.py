"""Hypothesis strategies. They shrink towards the unit circle, uniform density and a single coordinate."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np
import sympy
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, MissingExtraError
from beltrami._core.formulas.parsing import exact
from beltrami.manifolds.density import Density, value_range
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.shapes.ellipsoid import Ellipsoid
from beltrami.manifolds.shapes.embedded import Embedded
from beltrami.manifolds.shapes.flat import Disk, Interval
from beltrami.manifolds.shapes.flat_torus import FlatTorus
from beltrami.manifolds.shapes.geomstats_bridge import as_manifold
from beltrami.manifolds.shapes.hemisphere import Hemisphere
from beltrami.manifolds.shapes.moved import Moved
from beltrami.manifolds.shapes.parametrized import Parametrized
from beltrami.manifolds.shapes.rotations import SpecialOrthogonal
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.manifolds.shapes.torus import Torus

try:
    from hypothesis import strategies as st
except ImportError:
    raise MissingExtraError("the strategies need Hypothesis: pip install hypothesis") from None

_SHAPES: tuple[Manifold, ...] = (
    Circle(),
    Sphere(),
    Torus(2, 1),
    FlatTorus(),
    Sphere(3),
    Sphere(radius=2),
    Torus(3, 1),
    FlatTorus(3),
    Ellipsoid(),
    SpecialOrthogonal(),
    Interval(),
    Disk(),
    Hemisphere(),
)
_MANY = 2**20  # choices of a density, so that the uniform one comes only where Hypothesis tries the simplest
AnyManifold = Manifold | st.SearchStrategy[Manifold] | None
Recipe: TypeAlias = Callable[[Sequence[sympy.Expr]], sympy.Expr]  # makes a formula of any shape's ``_axes``
_CHOICES = st.sampled_from(
    range(12)
)  # among 2, 3, 4 or 6 things, so that a choice means something on every shape
T = TypeVar("T")


@st.composite
def wide(
    draw: st.DrawFn,
    min_dim: int = 1,
    max_dim: int = 2,
    boundary: bool | None = False,
    *,
    ambient_dim: int | None = None,
    max_scale: float = 1e4,
    max_shift: float = 1e6,
    max_frequency: float = 12,
    max_amplitude: float = 1e9,
    max_offset: float = 1e4,
    max_ratio: float = 100,
) -> tuple[Function, Density]:
    """Pairs of a function and a density on one manifold, from wide ranges whose ends are drawn often.

    The settings are those of ``manifolds``, ``functions`` and ``densities``. Two uneven curves, a flattened
    ellipsoid and a sphere in R⁶ are drawn too.
    """
    shapes = _chosen([*_SHAPES, *_awkward_shapes()], min_dim, max_dim, boundary, ambient_dim)
    # Hypothesis climbs by changing the last choices first. So it takes the hardest function and density that it has
    # found to other shapes, units and amplitudes.
    waves = draw(_waves(2, max_frequency))
    profile = draw(_profiles(max_ratio))
    offset = draw(_offsets(max_offset, "max_offset"))
    shift = draw(_offsets(max_shift, "max_shift"))
    amplitude = draw(_factors(max_amplitude, "max_amplitude"))
    scale = draw(_factors(max_scale, "max_scale"))
    shape = _moved(draw(shapes), scale, shift)
    return shape.function(amplitude * (waves(_axes(shape)) + offset)), shape.density(profile(_axes(shape)))


def manifolds(
    min_dim: int = 1,
    max_dim: int = 3,
    boundary: bool | None = False,
    *,
    ambient_dim: int | None = None,
    max_scale: float = 1,
    max_shift: float = 0,
) -> st.SearchStrategy[Manifold]:
    """Manifolds, by default of about unit size and about the origin.

    Args:
        boundary: False for closed ones, True for the others, and None for both.
        ambient_dim: That of the space, if only one will do.
        max_scale: A shape is enlarged or reduced by up to this factor.
        max_shift: It is then shifted along every axis by up to this many times its scale.
    """
    shapes = _chosen(_SHAPES, min_dim, max_dim, boundary, ambient_dim)
    if (max_scale, max_shift) == (1, 0):
        return shapes
    places = st.tuples(_factors(max_scale, "max_scale"), _offsets(max_shift, "max_shift"))
    return places.flatmap(lambda place: shapes.flatmap(lambda shape: st.just(_moved(shape, *place))))


@functools.cache
def _awkward_shapes() -> list[Manifold]:
    """Give shapes of uneven curvature, and one in a large space. Each prints as the call that makes it."""
    curves = (["2*cos(u)", "sin(u)"], ["cos(u)", "sin(u)", "sin(3*u)/2"])
    turn = {"u": (0, "2*pi")}
    return [
        *(Parametrized(curve, turn, f"Parametrized({curve}, {turn})") for curve in curves),
        Ellipsoid(2, 1, 0.5),
        Embedded(Sphere(), 6),
    ]


def _chosen(
    shapes: Sequence[Manifold], min_dim: int, max_dim: int, boundary: bool | None, ambient_dim: int | None
) -> st.SearchStrategy[Manifold]:
    chosen = [
        shape
        for shape in shapes
        if min_dim <= shape.dim <= max_dim
        and boundary in (None, shape.boundary is not None)
        and ambient_dim in (None, shape.ambient_dim)
    ]
    if not chosen:
        raise InputError(
            f"no manifold on offer has dimension {min_dim} to {max_dim}, {boundary=} and {ambient_dim=}"
        )
    return st.sampled_from(chosen)


def _moved(shape: Manifold, scale: sympy.Expr, shift: sympy.Expr) -> Manifold:
    return shape if (scale, shift) == (1, 0) else Moved(shape, float(scale), float(scale * shift))


def _factors(most: float, name: str) -> st.SearchStrategy[sympy.Expr]:
    """Draw a factor from 1/most to most. The ends come most often, since that is where a fault shows."""
    end = exact(_at_least_one(most, name))
    return st.sampled_from([sympy.S.One, _middle(most), 1 / _middle(most), *[end, 1 / end] * 3])


def _offsets(most: float, name: str) -> st.SearchStrategy[sympy.Expr]:
    """Draw a number from -most to most, which is often zero."""
    end = exact(checks.positive(most, name, or_zero=True))
    return st.sampled_from([sympy.S.Zero, min(_middle(most or 1), end), end, sympy.S.Zero, -end])


def _middle(most: float) -> sympy.Expr:
    """Give a round number near the geometric middle of 1 and ``most``."""
    return exact(10 ** (math.log10(most) // 2) if most >= 100 else round(math.sqrt(most)))


def _at_least_one(number: float, name: str) -> float:
    if checks.positive(number, name) < 1:
        raise InputError(f"{name} must be at least 1; got {number}")
    return number


def _drawn(manifold: AnyManifold) -> st.SearchStrategy[Manifold]:
    if manifold is None:
        return manifolds()
    return (manifold if isinstance(manifold, st.SearchStrategy) else st.just(manifold)).map(as_manifold)


def _picked(options: Sequence[T], choice: int) -> T:
    return options[choice % len(options)]


@functools.lru_cache(maxsize=64)
def _axes(shape: Manifold) -> list[sympy.Expr]:
    """Give the coordinates about the middle of a shape, in units of half its width, so that they lie within -1 to 1."""
    if isinstance(shape, Embedded):
        return [shape.function(shape.base.function(axis)).expression for axis in _axes(shape.base)]
    ranges = np.array([value_range(shape.function(symbol)) for symbol in shape.symbols])
    half = exact(float(f"{np.ptp(ranges, axis=1).max() / 2:.6g}"))
    return [
        x / half - exact(round(ends.mean() / half, 6)) for x, ends in zip(shape.symbols, ranges, strict=True)
    ]


@st.composite
def functions(
    draw: st.DrawFn,
    manifold: AnyManifold = None,
    max_terms: int = 3,
    *,
    max_frequency: float | None = None,
    max_amplitude: float = 1,
    max_offset: float = 0,
) -> Function:
    """Smooth functions that are not constant. By default they are short sums of x, x·y, sin x and exp(x/2).

    Args:
        max_frequency: Draw waves too, of up to so many radians in half the shape's width. The sum then lies within
            -1 to 1.
        max_amplitude: The sum is multiplied or divided by up to this factor. By default no function is a multiple
            of another.
        max_offset: Before that, a constant of up to this size is added.
    """
    shape = draw(_drawn(manifold))
    if max_frequency is None:
        total = _mild_sum(draw, shape, max_terms)
    else:
        total = draw(_waves(max_terms, max_frequency))(_axes(shape))
    if max_offset:
        total += draw(_offsets(max_offset, "max_offset"))
    if max_amplitude != 1:
        total *= draw(_factors(max_amplitude, "max_amplitude"))
    return shape.function(total)


def _mild_sum(draw: st.DrawFn, shape: Manifold, max_terms: int) -> sympy.Expr:
    axes = _axes(shape) if isinstance(shape, Moved) else shape.symbols
    terms = [*axes, *(x * y for x, y in itertools.combinations(axes, 2))]
    terms += [*map(sympy.sin, axes), *(sympy.exp(x / 2) for x in axes)]
    chosen = draw(st.lists(st.sampled_from(terms), min_size=1, max_size=max_terms, unique=True))
    first, *others = sorted(chosen, key=terms.index)
    factors = st.sampled_from([1, -1, 2, -2, sympy.S.Half])
    return first + sum(draw(factors) * term for term in others)


@st.composite
def _waves(draw: st.DrawFn, max_terms: int, max_frequency: float) -> Recipe:
    """Draw the mean of some terms. The number of choices is fixed, so that Hypothesis shrinks them in few steps."""
    choices = [draw(st.tuples(_CHOICES, _CHOICES)) for _ in range(checks.integer(max_terms, "max_terms"))]
    end = exact(_at_least_one(max_frequency, "max_frequency"))
    frequency = draw(st.sampled_from([1, _middle(max_frequency), end, 1, end]))

    def on(axes: Sequence[sympy.Expr]) -> sympy.Expr:
        terms: list[sympy.Expr] = []
        for axis, form in choices:
            x = _picked(axes, axis)
            y = _picked(axes, axis + 1)
            slow = [x, x * y, sympy.exp(x - 1)]
            fast = [sympy.sin(frequency * x), y * sympy.cos(frequency * x)]
            first = slow if frequency == 1 else fast
            terms += (
                _picked([[], *([term] for term in slow + fast)], form) if terms else [_picked(first, form)]
            )
        return sum(terms) / len(terms)

    return on


@st.composite
def _profiles(draw: st.DrawFn, max_ratio: float) -> Recipe:
    """Draw a ratio to the power of a slope, a ridge, a trough or a wave, each of which has a range of at most 1."""
    axis = draw(_CHOICES)
    form = draw(_CHOICES)
    end = exact(_at_least_one(max_ratio, "max_ratio"))
    ratio = draw(st.sampled_from([1, _middle(max_ratio), end, 1, end]))

    def on(axes: Sequence[sympy.Expr]) -> sympy.Expr:
        x = _picked(axes, axis)
        return ratio ** _picked([x / 2, -(x**2), x**2, sympy.sin(3 * x) / 2], form)

    return on


@st.composite
def densities(draw: st.DrawFn, manifold: AnyManifold = None, *, max_ratio: float | None = None) -> Density:
    """Densities that vary along one axis. By default they are waves with a ratio of at most 3, and seldom uniform.

    Args:
        max_ratio: Draw slopes, ridges, troughs and waves, whose densest place is up to so many times as dense as
            the thinnest.
    """
    shape = draw(_drawn(manifold))
    if max_ratio is not None:
        return shape.density(draw(_profiles(max_ratio))(_axes(shape)))
    axes = _axes(shape) if isinstance(shape, Moved) else shape.symbols
    waves = [level + wave(x) for level in (2, 3) for x in axes for wave in (sympy.sin, sympy.cos)]
    choice = draw(st.integers(0, _MANY))
    return shape.density(waves[(choice - 1) % len(waves)] if choice else None)


@st.composite
def clouds(
    draw: st.DrawFn, manifold: AnyManifold = None, min_size: int = 100, max_size: int = 1000
) -> Sample:
    """Samples under any of ``densities``. One that fails prints as the call that draws it."""
    law: Density[Manifold] = draw(densities(manifold))
    return law.manifold.sample(draw(st.integers(min_size, max_size)), law, draw(st.integers(0, 2**16)))


@dataclass(frozen=True)
class RigidMotion:
    """Turns by whole degrees in coordinate planes, as (axis, axis, degrees), and then a shift. Call it on points."""

    turns: tuple[tuple[int, int, int], ...]
    shift: tuple[int, ...]

    @property
    def rotation(self) -> Array:
        matrix = np.eye(len(self.shift))
        for i, j, degrees in self.turns:
            cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            matrix[[i, j]] = [[cosine, -sine], [sine, cosine]] @ matrix[[i, j]]
        return matrix

    def __call__(self, points: ArrayLike) -> Array:
        return np.asarray(np.matmul(points, self.rotation.T) + self.shift)


@st.composite
def rigid_motions(draw: st.DrawFn, ambient_dim: int, max_shift: int = 100) -> RigidMotion:
    planes = itertools.combinations(range(ambient_dim), 2)
    turns = tuple((i, j, degrees) for i, j in planes if (degrees := draw(st.integers(-179, 180))))
    return RigidMotion(turns, tuple(draw(st.integers(-max_shift, max_shift)) for _ in range(ambient_dim)))
