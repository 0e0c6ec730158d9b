"""Quadrature on a ball about each of some points of a manifold."""

from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.shapes.sphere import Sphere

_EDGE_STEPS = 12  # towards the ball's edge. Each cuts the miss to a half, or far less in a small ball
_CURVATURE_ADDS = 0.25  # times (ε / reach)²: twice what a saddle adds to the volume of a ball
_NUDGE = 1e-5  # of the radius: the step of the differences that give the volume element


@dataclass(frozen=True, eq=False)
class UnitBall:
    """A rule for the flat unit ball: Gauss's nodes along each of some rays. Its weights add up to the volume."""

    directions: Array  # (rays, d)
    nodes: Array  # (rays, along, d)
    weights: Array  # (rays, along)

    @classmethod
    def of(cls, dim: int, order: int) -> "UnitBall":
        """Make the rule with ``order`` nodes along each ray, which is about exact for twice that degree."""
        directions, areas = np.array([[-1.0], [1.0]]), np.ones(2)
        if dim > 1:
            sample, areas = Sphere(dim - 1).quadrature(2 * order if dim == 2 else order)
            directions = sample.points
        roots, lengths = np.polynomial.legendre.leggauss(order)
        radii = (roots + 1) / 2
        return cls(
            directions,
            directions[:, None] * radii[:, None],
            areas[:, None] * lengths / 2 * radii ** (dim - 1),
        )


def about(centres: Sample, radius: float, reach: float, rule: UnitBall) -> tuple[Sample, Array]:
    """Give the nodes of the points within a chord ``radius`` of each centre, and their volumes, (centres, nodes).

    Each ray is bent on to the manifold, and stretched until it ends on the ball's edge. Near a pole of the
    manifold's coordinates the rays go astray. A ball's volume then differs from a flat one's by more than curvature
    allows, and it gets NaN.
    """
    manifold: Manifold = centres.manifold
    frames = manifold.frames(centres)

    def moved(vectors: Array) -> Sample:
        bases = centres[np.repeat(np.arange(len(centres)), vectors.shape[1])]
        return manifold.retract(bases, (vectors @ frames).reshape(len(bases), -1))

    stretches = np.full((len(centres), len(rule.directions), 1), radius)
    for _ in range(_EDGE_STEPS):
        ends = moved(stretches * rule.directions).points.reshape(*stretches.shape[:2], -1)
        stretches *= radius / np.linalg.norm(ends - centres.points[:, None], axis=2, keepdims=True)
    vectors = (stretches[..., None] * rule.nodes).reshape(len(centres), -1, manifold.dim)
    nodes = moved(vectors)
    steps = _NUDGE * radius * np.eye(manifold.dim)
    rates = np.stack([moved(vectors + step).points - nodes.points for step in steps], axis=1) / (
        _NUDGE * radius
    )
    elements = np.sqrt(np.linalg.det(rates @ rates.mT)).reshape(len(centres), -1)
    volumes = elements * (stretches**manifold.dim * rule.weights).reshape(len(centres), -1)
    excess = volumes.sum(axis=1, keepdims=True) / (radius**manifold.dim * rule.weights.sum()) - 1
    return nodes, np.where(
        np.abs(excess) <= _CURVATURE_ADDS * (radius / reach) ** 2 + _NUDGE, volumes, np.nan
    )
