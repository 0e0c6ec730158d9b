"""Quadrature rules on an interval and on a circle, and their products."""

import numpy as np
from scipy import special

from beltrami._core.arrays import Array

Rule = tuple[Array, Array]  # nodes (n, m) and weights (n,)

_OFFSET = 0.3819660112501051  # of a step: the golden section, which is far from every simple fraction


def angles(order: int) -> Rule:
    """The trapezoid rule on a full turn, turned off the axes, where formulas tend to be singular."""
    nodes = 2 * np.pi * (np.arange(order)[:, None] + _OFFSET) / order
    return nodes, np.full(order, 2 * np.pi / order)


def product(*rules: Rule) -> Rule:
    """The tensor product of rules, whose nodes are every combination of theirs."""
    nodes, weights = rules[0]
    for more_nodes, more_weights in rules[1:]:
        nodes = np.hstack([np.repeat(nodes, len(more_nodes), axis=0), np.tile(more_nodes, (len(nodes), 1))])
        weights = np.asarray(np.outer(weights, more_weights), float).ravel()
    return nodes, weights


def interval(order: int, low: float, high: float) -> Rule:
    """The Gauss-Legendre rule with ``order`` nodes."""
    nodes, weights = special.roots_legendre(order)
    return low + (high - low) * (nodes[:, None] + 1) / 2, weights * (high - low) / 2
