"""Chooses how to sum, by what each route would cost."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.machine import cost
from beltrami.estimators.gauss import tiles
from beltrami.estimators.gauss.box import Box
from beltrami.estimators.gauss.chebyshev import ChebyshevTransform
from beltrami.estimators.gauss.fourier import FourierTransform
from beltrami.estimators.gauss.low_rank import LowRankTransform
from beltrami.estimators.gauss.sums import GaussSum
from beltrami.estimators.gauss.transformed import FINEST, HEADROOM, Transform, TransformedSum
from beltrami.estimators.gauss.tree import LEAF_SIZE, TreeSum

_TRANSFORMS: dict[str, type[Transform]] = {
    "chebyshev": ChebyshevTransform,
    "fourier": FourierTransform,
    "low-rank": LowRankTransform,
}
_PAIRWISE = ("direct", "tree", "tiles")
ROUTES = ("auto", *_PAIRWISE, *_TRANSFORMS)
_REMEDY = "A smaller t, fewer points or LocalPolynomial are quicker"
_SPLIT_AXES = 10
_SUMS = 2  # in a fit and one Laplacian


def plan(
    points: Array, t: float, precision: float, route: str = "auto", *, insist: bool = True
) -> tuple[str, GaussSum]:
    """Give the route's name, and its sum over ``points``.

    Tiles that would cancel hand over to another route. So does a transform that would be too large, or with
    ``insist`` it is refused.
    """
    count, width = points.shape
    accuracy = max(precision / HEADROOM, FINEST)
    costs = _pairwise_costs(points, t, precision, route)
    box = None
    if route in _TRANSFORMS or (route == "auto" and min(costs.values()) > Box.cost(points)):
        box = Box.around(points, t, accuracy)
        # Past its finest accuracy a transform hands every target to the tree, and is then worse than the tree.
        handed_over = costs["tree"] if precision < FINEST * HEADROOM else 0
        for name, kind in _TRANSFORMS.items():
            budget = min(costs.values()) if route == "auto" else math.inf
            if route == name or (route == "auto" and (name != "low-rank" or len(box.low) > 3)):
                costs[name] = kind.cost(points, box, t, accuracy, budget) + handed_over
    chosen = min(costs, key=costs.__getitem__) if route == "auto" else route
    if costs[chosen] == math.inf and (chosen == "tiles" or not insist):
        return plan(points, t, precision, "tree" if chosen == "tiles" else "auto")
    if costs[chosen] == math.inf:
        raise InputError(
            f"the {route} route's grid or rank would be too large for this cloud in {width} dimensions at "
            f"t = {t:g} and this tolerance. Use route='auto'"
        )
    task = f"a kernel of t = {t:.3g} on {count:,} points in {width} dimensions"
    cost.foretell(task, _SUMS * costs[chosen] / 1e9, _REMEDY)
    if chosen == "tiles":
        return chosen, tiles.TileSum(points, t)
    if box is None or chosen in _PAIRWISE:
        return chosen, TreeSum(points, t, precision, direct=chosen == "direct")
    grids = route == "auto" and chosen != "low-rank"  # a finer plan may then be on the other grid
    kinds = [_TRANSFORMS[name] for name in (("chebyshev", "fourier") if grids else (chosen,))]
    return chosen, TransformedSum(points, t, precision, box, kinds)


def _pairwise_costs(points: Array, t: float, precision: float, route: str) -> dict[str, float]:
    """Give the nanoseconds of a sum on two cores. Only the ratios matter, and those only to a factor of two."""
    count, width = points.shape
    pair = 0.6 + 0.12 * width
    costs = {
        "direct": pair * count**2,
        "tree": count * (1500 + 2.2 * pair * (_partners(points, t, precision) + 3 * LEAF_SIZE)),
        "tiles": 1e6 + (0.45 + 0.012 * width) * count**2,
    }
    if (route == "tiles" or costs["tiles"] < costs["tree"]) and tiles.precision_of(points, t) > precision:
        costs["tiles"] = math.inf
    return costs


def _partners(points: Array, t: float, precision: float) -> float:
    """Guess how many points a tree must look at for each.

    They are those within the kernel's reach along the axes that the tree splits, which are the few widest.
    """
    rng = np.random.default_rng(0)  # affects the time taken, never the answer
    first, second = (points[rng.integers(len(points), size=min(size, len(points)))] for size in (64, 512))
    axes = np.argsort(-second.var(axis=0))[:_SPLIT_AXES]
    reach_squared = 4 * t * (3 - math.log(precision))
    return len(points) * float(np.mean(cdist(first[:, axes], second[:, axes], "sqeuclidean") < reach_squared))
