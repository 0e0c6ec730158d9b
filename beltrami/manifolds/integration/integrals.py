"""Integrals over a manifold: by its product rules where the formula is gentle, and adaptively otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from beltrami._core.errors import NotKnownError
from beltrami.manifolds.enclosures.steepness import steepness
from beltrami.manifolds.integration.adaptive import AdaptiveQuadrature

if TYPE_CHECKING:
    from beltrami.manifolds.function import Function

MAX_NODES = 3_000_000
_MAX_ORDER = 1024  # beyond it, finding the nodes takes longer than halving cells
_MAX_ADAPTIVE_DIM = 5  # above it, a few cells use up the budget
# A rule is believed from this order on, or from this many nodes where that order is not affordable.
_FINE_ORDER = 24
_FINE_NODES = 20_000
_STEEPNESS_PER_ORDER = 2  # up to this, every feature has nodes on its flanks, so rules that miss it disagree


def integral(function: Function, tolerance: float) -> float:
    """∫ function dV, to ``tolerance`` times ∫ |function| dV."""
    manifold = function.manifold
    if (value := _by_product_rules(function, tolerance)) is not None:
        return value
    cause = "the dimension is too high or the integrand too rough"
    if manifold.dim <= _MAX_ADAPTIVE_DIM and manifold._box_chart is not None:
        try:
            return AdaptiveQuadrature(function, manifold._box_chart, tolerance).integral()
        except NotKnownError as error:
            cause = str(error)
    raise NotKnownError(
        f"quadrature on {manifold} cannot reach a relative error of {tolerance:g} for {function!s:.200}: "
        f"{cause}. If the integral exists, pass a larger tolerance"
    )


def _by_product_rules(function: Function, tolerance: float) -> float | None:
    """The value once three rules agree that are fine enough for the formula, or None if there are none."""
    manifold = function.manifold
    orders = list(_orders(manifold.dim))
    least_order = steepness(function.intrinsic * manifold._stretch, manifold) / _STEEPNESS_PER_ORDER
    if least_order > max(orders, default=0):
        return None
    estimates = []
    for order in orders:
        nodes, weights = manifold._quadrature(order)
        values = function._unchecked(nodes)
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
