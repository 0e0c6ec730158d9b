"""Chooses how to sum, by what each route would cost."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.estimators.gauss import fourier
from beltrami.estimators.gauss.sums import GaussSum
from beltrami.estimators.gauss.tree import LEAF_SIZE, TreeSum

ROUTES = ("auto", "direct", "tree", "fourier")


def plan(points: Array, t: float, precision: float, route: str = "auto") -> tuple[str, GaussSum]:
    """The route's name, and its sum over ``points``."""
    count, width = points.shape
    box = fourier.Box.around(points, t) if width <= 3 and route in ("auto", "fourier") else None
    # Nanoseconds a sum on two cores. Only the ratios matter, and those only to a factor of two.
    pair = 0.4 + 0.06 * width
    costs = {
        "direct": pair * count**2,
        "tree": count * (1000 + 1.5 * pair * (_partners(points, t, precision) + 3 * LEAF_SIZE)),
        "fourier": math.inf if box is None else _fourier_cost(count, box, t, precision),
    }
    if route == "auto":
        route = min(costs, key=costs.__getitem__)
    if route != "fourier":
        return route, TreeSum(points, t, precision, direct=route == "direct")
    if box is None or costs["fourier"] == math.inf:
        cause = f"has {width} coordinates, not up to 3" if box is None else f"is too wide for t = {t:g}"
        raise InputError(f"the Fourier route cannot be used: the cloud {cause}. Use route='auto'")
    return route, fourier.FourierSum(points, t, precision, box)


def _partners(points: Array, t: float, precision: float) -> float:
    """About how many points lie within the kernel's reach of each."""
    rng = np.random.default_rng(0)  # affects the time taken, never the answer
    first, second = (points[rng.integers(len(points), size=min(size, len(points)))] for size in (128, 1024))
    reach_squared = 4 * t * (3 - math.log(precision))
    return len(points) * float(np.mean(cdist(first, second, "sqeuclidean") < reach_squared))


def _fourier_cost(count: int, box: fourier.Box, t: float, precision: float) -> float:
    accuracy = max(precision / fourier.HEADROOM, fourier.FINEST)
    modes = box.periods_and_modes(t, accuracy)[1]
    if np.log(modes).sum() > math.log(fourier.MAX_MODES):
        return math.inf
    stencil = (1 - math.log10(accuracy)) ** len(modes)
    cost = 2e6 + count * (60 + 0.5 * stencil) + 20 * float(np.prod(2 * modes))
    # Past its finest accuracy the route hands every target to the tree, and is then worse than the tree.
    return cost + (count**2 * 10 if precision < fourier.FINEST * fourier.HEADROOM else 0)
