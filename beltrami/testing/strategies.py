"""Hypothesis strategies. They shrink towards the unit circle, uniform density and a single coordinate."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import sympy
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, MissingExtraError
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.shapes.ellipsoid import Ellipsoid
from beltrami.manifolds.shapes.flat import Disk, Interval
from beltrami.manifolds.shapes.flat_torus import FlatTorus
from beltrami.manifolds.shapes.geomstats_bridge import as_manifold
from beltrami.manifolds.shapes.hemisphere import Hemisphere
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


def manifolds(
    min_dim: int = 1, max_dim: int = 3, boundary: bool | None = False
) -> st.SearchStrategy[Manifold]:
    """Manifolds of about unit size. ``boundary`` is False for closed ones, True for the others, None for both."""
    shapes = [
        m for m in _SHAPES if min_dim <= m.dim <= max_dim and boundary in (None, m.boundary is not None)
    ]
    if not shapes:
        raise InputError(f"no manifold on offer has dimension {min_dim} to {max_dim} and {boundary=}")
    return st.sampled_from(shapes)


def _drawn(manifold: AnyManifold) -> st.SearchStrategy[Manifold]:
    if manifold is None:
        return manifolds()
    return (manifold if isinstance(manifold, st.SearchStrategy) else st.just(manifold)).map(as_manifold)


@st.composite
def functions(draw: st.DrawFn, manifold: AnyManifold = None, max_terms: int = 3) -> Function:
    """Smooth functions that are not constant: short sums of x, x·y, sin x and exp(x/2), with small factors.

    The first term has the factor 1, so that no function is a multiple of another.
    """
    shape = draw(_drawn(manifold))
    axes = shape.symbols
    terms = [*axes, *(x * y for x, y in itertools.combinations(axes, 2))]
    terms += [*map(sympy.sin, axes), *(sympy.exp(x / 2) for x in axes)]
    chosen = draw(st.lists(st.sampled_from(terms), min_size=1, max_size=max_terms, unique=True))
    first, *others = sorted(chosen, key=terms.index)
    factors = st.sampled_from([1, -1, 2, -2, sympy.S.Half])
    return shape.function(first + sum(draw(factors) * term for term in others))


@st.composite
def densities(draw: st.DrawFn, manifold: AnyManifold = None) -> Density:
    """A wave along one axis, with a ratio of at most 3 between the densest and thinnest place, or seldom uniform."""
    shape = draw(_drawn(manifold))
    waves = [level + wave(x) for level in (2, 3) for x in shape.symbols for wave in (sympy.sin, sympy.cos)]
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
