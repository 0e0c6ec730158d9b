"""The links between neighbouring points, and what each says about the normals at its ends."""

import math
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array, Indices, Mask, thinned
from beltrami._core.machine.compiled import compiled
from beltrami.estimators.search.neighborhoods import Neighborhoods
from beltrami.estimators.search.tree import Tree

NEIGHBORS = 13  # with the point itself: few enough to stay on one face of a thin wall
_MOST_NEIGHBORS = 400  # which reach across scan lines that are 100 steps apart
_ONE_LINE = 1.15  # the effective number of directions, of neighbours that lie along a scan line
_BY_CHANCE = 0.002  # the share of random neighbourhoods that may look so. The links of others reach them
_ALIKE = 0.85  # the cosine of 32°: normals that differ by more are not joined on one link's word
_STEEP = 0.5  # the sine of 30°: a step that leaves the tangent plane by more may cross to another sheet
_SLACK = 12.0  # times the lower quartile of the rises, which is about 5 deviations of the noise
_UNEVEN = 8  # the greatest ratio of the radii of two neighbourhoods on one piece
_SOME_LINKS = 20_000  # enough to measure that quartile


@dataclass(frozen=True)
class Links:
    """``agreement`` is ±1 for a link that runs smoothly along one sheet, and 0 for any other."""

    near: Neighborhoods
    tails: Indices
    agreement: Array
    radii: Array  # of each point's neighbourhood
    roughness: Array  # how far the neighbours lie off the surface that the normals describe, over the radius
    slack: float  # a step across the surface that noise can explain

    @classmethod
    def of(cls, points: Array, normals: Array, near: Neighborhoods) -> "Links":
        tails = near.owners
        slack = _slack(points, normals, thinned(tails, _SOME_LINKS), thinned(near.members, _SOME_LINKS))
        agreement, radii, roughness = _measure(points, normals, near.starts, near.members, slack)
        return cls(near, tails, agreement, radii, roughness, slack)

    @property
    def heads(self) -> Indices:
        return self.near.members

    def are_fair(self, links: Indices) -> Mask:
        """Mark the links that do not lead from a sparse part to a dense one, which only happens to be near."""
        return np.asarray(self.radii[self.tails[links]] <= _UNEVEN * self.radii[self.heads[links]])


def neighborhoods(tree: Tree, normals: Array) -> Neighborhoods:
    """Find the neighbours of ``tree.rows``, as places in it. They widen where they lie along one scan line."""
    tree = tree.sorted()
    rows = np.arange(len(tree))
    count = NEIGHBORS
    rounds: list[Neighborhoods] = []
    latest = rows.copy()
    while len(rows) > _BY_CHANCE * len(tree):
        latest[rows] = sum(len(near.sizes) for near in rounds) + np.arange(len(rows))
        near = tree.nearest(tree.rows[rows], count)
        rounds.append(near)
        count *= 2
        if normals.shape[1] == 2 or count > min(_MOST_NEIGHBORS, len(tree)):  # a curve has one direction
            break
        rows = rows[_directions(tree.rows, normals, rows, near.starts, near.members) < _ONE_LINE]
    return rounds[0] if len(rounds) == 1 else Neighborhoods.joined(rounds).take(latest)


def mirrored(tails: Array, heads: Array, steps: Array, slack: float = 0.0) -> Array:
    """Give the cosine between two normals, after one is mirrored across the step between their points.

    It is 1 for the outward normals on any circle, and so also across a thin wall. A step shorter than ``slack``
    may be noise, and the normals are then compared as they are.
    """
    squares = np.maximum(np.vecdot(steps, steps) + slack**2, 1e-300)
    return np.asarray(
        np.vecdot(tails, heads) - 2 * np.vecdot(tails, steps) * np.vecdot(heads, steps) / squares
    )


def _slack(points: Array, normals: Array, tails: Indices, heads: Indices) -> float:
    """Measure the noise by the flattest links: beside a wall or an edge, many still lie within one face."""
    alike = np.where(np.vecdot(normals[tails], normals[heads]) < 0, -1, 1)[:, None]
    rises = np.abs(np.vecdot(normals[tails] + alike * normals[heads], points[heads] - points[tails])) / 2
    return _SLACK * float(np.quantile(rises[tails != heads], 0.25))


@compiled
def _directions(points: Array, normals: Array, rows: Indices, starts: Indices, members: Indices) -> Array:
    """(tr C)² / tr C² for the moments C of the steps in the tangent plane: 1 on a line, and 2 on a disc."""
    width = points.shape[1]
    counts = np.empty(len(rows))
    step = np.empty(width)
    moments = np.empty((width, width))
    for place in range(len(rows)):
        i = rows[place]
        moments[:] = 0.0
        for link in range(starts[place], starts[place + 1]):
            rise = 0.0
            for a in range(width):
                step[a] = points[members[link], a] - points[i, a]
                rise += step[a] * normals[i, a]
            for a in range(width):
                step[a] -= rise * normals[i, a]
                for b in range(a + 1):
                    moments[a, b] += step[a] * step[b]
        trace = 0.0
        for a in range(width):
            trace += moments[a, a]
        squares = 0.0
        for a in range(width):
            for b in range(a + 1):
                squares += (1 if a == b else 2) * (moments[a, b] / trace) ** 2
        counts[place] = 1 / squares
    return counts


@compiled
def _measure(
    points: Array, normals: Array, starts: Indices, members: Indices, slack: float
) -> tuple[Array, Array, Array]:
    """Compute the fields of ``Links``. A chord of a circle is at right angles to the mean of its ends' normals."""
    agreement = np.zeros(len(members))
    radii = np.zeros(len(points))
    roughness = np.zeros(len(points))
    for i in range(len(points)):
        for link in range(starts[i], starts[i + 1]):
            j = members[link]
            square = cosine = rise = fall = 0.0
            for axis in range(points.shape[1]):
                step = points[j, axis] - points[i, axis]
                square += step * step
                cosine += normals[i, axis] * normals[j, axis]
                rise += normals[i, axis] * step
                fall += normals[j, axis] * step
            if square == 0:
                continue
            radii[i] = max(radii[i], square)
            roughness[i] += (rise + math.copysign(1, cosine) * fall) ** 2 / 4
            square += slack**2
            alike = cosine - 2 * rise * fall / square
            if abs(alike) > _ALIKE and max(rise**2, fall**2) < _STEEP**2 * square:
                agreement[link] = math.copysign(1, alike)
        radii[i] = math.sqrt(radii[i])
        roughness[i] = math.sqrt(roughness[i] / (starts[i + 1] - starts[i])) / max(radii[i], 1e-300)
    for i in range(len(points)):
        for link in range(starts[i], starts[i + 1]):
            agreement[link] *= radii[i] <= _UNEVEN * radii[members[link]]
    return agreement, radii, roughness
