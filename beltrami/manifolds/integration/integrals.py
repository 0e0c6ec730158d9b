"""Integrals over a manifold: by its product rules where the formula is gentle, and adaptively otherwise."""

from collections.abc import Callable, Iterator

import numpy as np
import sympy

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami.manifolds.enclosures.wavenumber import wavenumber
from beltrami.manifolds.integration.adaptive import AdaptiveQuadrature
from beltrami.manifolds.submanifold import Submanifold

MAX_NODES = 3_000_000
_MAX_ORDER = 1024  # beyond it, finding the nodes takes longer than halving cells
_MAX_ADAPTIVE_DIM = 5  # above it, a few cells use up the budget
# A rule is believed from this order on, or from this many nodes where that order is not affordable.
_FINE_ORDER = 24
_FINE_NODES = 20_000
_WAVENUMBER_PER_ORDER = 2  # up to this, every feature has nodes on its flanks, so rules that miss it disagree


def integral(
    manifold: Submanifold, expression: sympy.Expr, function: Callable[[Array], Array], tolerance: float
) -> float:
    """∫ f dV, to ``tolerance`` times ∫ |f| dV. Out of reach, it raises ``NotKnownError`` with the cause alone.

    Args:
        expression: f in the coordinates of the manifold's calculus.
        function: The same f in NumPy.
    """
    value = _by_product_rules(manifold, expression, function, tolerance)
    if value is not None:
        return value
    if manifold.dim > _MAX_ADAPTIVE_DIM or manifold._box_chart is None:
        raise NotKnownError("the dimension is too high or the integrand too rough")
    return AdaptiveQuadrature(manifold, manifold._box_chart, expression, function, tolerance).integral()


def _by_product_rules(
    manifold: Submanifold, expression: sympy.Expr, function: Callable[[Array], Array], tolerance: float
) -> float | None:
    """The value once three rules agree that are fine enough for the formula, or None if there are none."""
    orders = list(_orders(manifold.dim))
    least_order = wavenumber(expression * manifold._stretch, manifold) / _WAVENUMBER_PER_ORDER
    if least_order > max(orders, default=0):
        return None
    estimates = []
    for order in orders:
        nodes, weights = manifold._quadrature(order)
        values = function(nodes)
        if not np.isfinite(values).all():
            return None
        estimates.append(float(weights @ values))
        fine = order >= _FINE_ORDER or (order + 1) ** manifold.dim > _FINE_NODES
        agree = len(estimates) > 2 and np.ptp(estimates[-3:]) <= tolerance * (weights @ np.abs(values))
        if agree and fine and order >= least_order:
            return estimates[-1]
    return None


def _orders(dim: int) -> Iterator[int]:
    order = 2
    while order**dim <= MAX_NODES and order <= _MAX_ORDER:
        yield order
        order += max(1, order // (dim + 1))
