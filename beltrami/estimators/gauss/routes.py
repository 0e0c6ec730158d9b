"""Chooses how to sum, by what each route would cost."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.estimators.gauss.box import Box
from beltrami.estimators.gauss.chebyshev import ChebyshevTransform
from beltrami.estimators.gauss.fourier import FourierTransform
from beltrami.estimators.gauss.low_rank import LowRankTransform
from beltrami.estimators.gauss.sums import GaussSum
from beltrami.estimators.gauss.transformed import FINEST, HEADROOM, Transform, TransformedSum
from beltrami.estimators.gauss.tree import LEAF_SIZE, TreeSum

_TRANSFORMS: dict[str, type[Transform]] = {
    "fourier": FourierTransform,
    "chebyshev": ChebyshevTransform,
    "low-rank": LowRankTransform,
}
ROUTES = ("auto", "direct", "tree", *_TRANSFORMS)


def plan(points: Array, t: float, precision: float, route: str = "auto") -> tuple[str, GaussSum]:
    """The route's name, and its sum over ``points``."""
    count, width = points.shape
    accuracy = max(precision / HEADROOM, FINEST)
    # Nanoseconds a sum on two cores. Only the ratios matter, and those only to a factor of two.
    pair = 0.8 + 0.12 * width
    costs = {
        "direct": pair * count**2,
        "tree": count * (2000 + 1.5 * pair * (_partners(points, t, precision) + 3 * LEAF_SIZE)),
    }
    if route in costs or (route == "auto" and costs["direct"] < 2e6):
        return "tree" if route == "tree" else "direct", TreeSum(points, t, precision, direct=route != "tree")
    # Past its finest accuracy a transform hands every target to the tree, and is then worse than the tree.
    box, handed_over = Box.around(points, t, accuracy), costs["tree"] if precision < FINEST * HEADROOM else 0
    for name, kind in _TRANSFORMS.items():
        budget = min(costs.values()) if route == "auto" else math.inf
        if route == name or (route == "auto" and (name != "low-rank" or len(box.low) > 3)):
            costs[name] = kind.cost(points, box, t, accuracy, budget) + handed_over
    chosen = min(costs, key=costs.__getitem__) if route == "auto" else route
    if chosen not in _TRANSFORMS:
        return chosen, TreeSum(points, t, precision, direct=chosen == "direct")
    if costs[chosen] == math.inf:
        raise InputError(
            f"the {route} route's grid or rank would be too large for this cloud in {width} dimensions at "
            f"t = {t:g} and this tolerance. Use route='auto'"
        )
    grids = route == "auto" and chosen != "low-rank"  # a finer plan may then be on the other grid
    kinds = [_TRANSFORMS[name] for name in (("fourier", "chebyshev") if grids else (chosen,))]
    return chosen, TransformedSum(points, t, precision, box, kinds)


def _partners(points: Array, t: float, precision: float) -> float:
    """About how many points lie within the kernel's reach of each."""
    rng = np.random.default_rng(0)  # affects the time taken, never the answer
    first, second = (points[rng.integers(len(points), size=min(size, len(points)))] for size in (64, 512))
    reach_squared = 4 * t * (3 - math.log(precision))
    return len(points) * float(np.mean(cdist(first, second, "sqeuclidean") < reach_squared))
