"""Whether a new point lies on the sampled manifold, or far from it."""

import numpy as np

from beltrami._core.arrays import Array
from beltrami.estimators.search.tree import Tree

_NEXT = 6  # samples. Nearly every point on the manifold is within their ball, and needs no wider search
_AROUND = 64  # samples, whose ball is wider than the gaps that chance or scan lines leave


def distances_off(tree: Tree, points: Array, around: int = 0) -> Array:
    """Give each point's distance to the nearest sample, or 0 where a gap in the sampling can explain it.

    It is 0 too within the radius of the ball ``around`` that sample, which holds this many others.
    """
    # From very far every sample ties for the nearest, so such points are measured to the bounding box.
    distances = np.linalg.norm(points - np.clip(points, tree.low[0], tree.high[0]), axis=1)
    rows = np.flatnonzero(distances <= np.linalg.norm(tree.high[0] - tree.low[0]))
    if len(rows) == 0:
        return np.asarray(distances)
    nearest = tree.points[tree.nearest_rows(points[rows])]
    distances[rows] = np.linalg.norm(points[rows] - nearest, axis=1)
    for count in (_NEXT, max(_AROUND, around)):
        if len(rows):
            ball = tree.nearest(nearest, count)
            lengths = np.linalg.norm(tree.points[ball.members] - nearest[ball.owners], axis=1)
            beyond = distances[rows] > np.maximum.reduceat(lengths, ball.starts[:-1])
            distances[rows[~beyond]] = 0
            rows = rows[beyond]
            nearest = nearest[beyond]
    return np.asarray(distances)
