"""Patches of a surface, each the image of the unit square, on which scan lines and meshes are laid out."""

from functools import cached_property, lru_cache

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami.manifolds.density import Density
from beltrami.manifolds.submanifold import Submanifold
from beltrami.manifolds.unit_cube.charts import PatchMap
from beltrami.manifolds.unit_cube.grids import lattice, midpoints
from beltrami.manifolds.unit_cube.search import extremes

_NODES = 128  # along each axis of a table of lengths or areas
_STEP = 1e-6  # of a finite difference
_COINCIDENT = 1e-9  # of the patch's size


class Patch:
    """One piece of a surface, as the image of the unit square, with its lengths and areas.

    The square is turned so that any pole is on a side of its second axis, and a single one on the low side. The
    first axis is then called along, and the second across.
    """

    def __init__(self, manifold: Submanifold, patch_map: PatchMap) -> None:
        self.manifold = manifold
        self.stretches = patch_map.stretches
        self.coordinates = patch_map.coordinates
        sides = self.side_lengths()
        poles = sides <= _COINCIDENT * sides.max()
        if poles[0].any() and not poles[1].any():
            self.coordinates = lambda square: patch_map.coordinates(square[:, ::-1])
            poles = poles[::-1]
        if poles[1].tolist() == [False, True]:
            upright = self.coordinates
            self.coordinates = lambda square: upright(square * [1, -1] + [0, 1])
        self.poles = int(poles[1].sum())
        self._ceilings: dict[Density, float] = {}  # of the mass element, whose search is slow

    def points(self, square: Array) -> Array:
        return self.manifold._embed(self.coordinates(square))

    def mass_element(self, square: Array, density: Density) -> Array:
        """Give the density with respect to the square's area, but for the manifold's constant factor."""
        velocities = self._velocities(square)
        area = np.sqrt(np.maximum(np.linalg.det(velocities @ velocities.mT), 0))
        return np.asarray(area * density.shape.at_coordinates(self.coordinates(square)))

    def mass(self, density: Density) -> float:
        return float(self.mass_element(lattice(midpoints(_NODES), midpoints(_NODES)), density).mean())

    def draw(self, count: int, density: Density, rng: np.random.Generator) -> Array:
        """Draw independent points of the square whose images follow the density, by rejection."""
        if density not in self._ceilings:
            self._ceilings[density] = extremes(lambda square: self.mass_element(square, density), 2)[1]
        ceiling = self._ceilings[density]
        accepted = np.empty((0, 2))
        while len(accepted) < count:
            proposals = rng.random((2 * count, 2))
            is_kept = ceiling * rng.random(len(proposals)) < self.mass_element(proposals, density)
            accepted = np.vstack([accepted, proposals[is_kept]])
        return accepted[:count]

    @cached_property
    def lengths(self) -> Array:
        """The mean length of the lines along, and of those across."""
        return np.asarray(self._speeds.mean(axis=(0, 1)))

    def side_lengths(self) -> Array:
        """Give the length of the low and the high side of each axis, (2, 2)."""
        places = np.linspace(0, 1, _NODES)
        paths = [self.points(side(axis, end, places)) for axis, end in np.ndindex(2, 2)]
        return np.asarray(np.linalg.norm(np.diff(paths, axis=1), axis=2).sum(axis=1).reshape(2, 2))

    @cached_property
    def closes_along(self) -> bool:
        """Whether each line along ends where it began."""
        first, last = (self.points(side(0, end, midpoints(_NODES))) for end in (0, 1))
        return bool(np.abs(first - last).max() <= _COINCIDENT * self.lengths.max())

    def evenly_across(self, shares: Array) -> Array:
        """Give the second coordinates at these shares of the mean distance across."""
        distances = np.append(0, self._speeds[:, :, 1].mean(axis=0).cumsum())
        return np.asarray(np.interp(shares, distances / distances[-1], np.linspace(0, 1, _NODES + 1)))

    @cached_property
    def _speeds(self) -> Array:
        velocities = self._velocities(lattice(midpoints(_NODES), midpoints(_NODES)))
        return np.asarray(np.linalg.norm(velocities, axis=2).reshape(_NODES, _NODES, 2))

    def _velocities(self, square: Array) -> Array:
        inside = np.clip(square, 0, 1 - _STEP)
        here = self.points(inside)
        return np.stack([self.points(inside + _STEP * axis) - here for axis in np.eye(2)], axis=1) / _STEP


def patches_of(manifold: Submanifold, purpose: str) -> list[Patch]:
    """Give a surface's patches, or say that ``purpose`` needs a surface."""
    if manifold.dim != 2:
        raise NotKnownError(f"{purpose} are for surfaces, and {manifold} has dimension {manifold.dim}")
    return _patches(manifold)


@lru_cache(maxsize=32)  # a patch keeps its tables of lengths, and every cloud of a study asks for them
def _patches(manifold: Submanifold) -> list[Patch]:
    return [Patch(manifold, patch_map) for patch_map in manifold._patch_maps]


def side(axis: int, end: float, places: Array) -> Array:
    """Give points of the square on the line where this axis has the value ``end``."""
    return np.insert(places[:, None], axis, end, axis=1)
