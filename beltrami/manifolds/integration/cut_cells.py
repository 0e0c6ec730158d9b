"""Cut-cell quadrature: Gauss's rule on cells that a kink or a jump runs through.

The integral is taken one axis at a time, and each line is cut where a switch vanishes. The next axis is cut
where those zeros leave through the cell's faces, and so on, which leaves only smooth pieces. This is the
construction of R. Saye, SIAM J. Sci. Comput. 37 (2015).
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami.manifolds.enclosures.affine import REACH, Enclosure, Grade, shares
from beltrami.manifolds.unit_cube import quadrature

# By Schwarz and Pick, the rest changes a slope by at most 4/3 of its own size within the cell.
_MONOTONE = 2

Switch = Callable[[Array], Array]


@dataclass(frozen=True)
class Cuts:
    """How the switches run through each of n cells."""

    crossing: Mask  # (n, switches): whether each may vanish in the cell
    axes: Any  # (n, d): the order of integration, innermost first
    blame: Array  # (n, d): which axes to halve where the cuts are too tangled for the rule, and else zero


def survey(switches: Sequence[Enclosure], count: int, dim: int) -> Cuts:
    """Finds the cells in which each switch cuts each line at most once, and no two switches meet."""
    crossing = np.array([switch.may_cross_zero for switch in switches], bool).reshape(-1, count)
    steepest = np.zeros((dim, count))
    for switch, crosses in zip(switches, crossing, strict=True):
        steepest += np.where(crosses, shares(np.abs(switch.slopes)), 0)
    axes = np.argsort(-steepest, axis=0)

    blame = np.zeros((dim, count))
    present = [(switch, crosses) for switch, crosses in zip(switches, crossing, strict=True) if crosses.any()]
    for switch, crosses in present:
        tangled = crosses & ~_cuts_once(switch, axes)
        curved = np.where(switch.rest.any(axis=0), switch.rest, switch.radii)
        blame = np.where(tangled, np.maximum(blame, shares(curved)), blame)
    for (first, crosses), (second, also) in itertools.combinations(present, 2):
        if (crosses & also).any():
            meeting = crosses & also & _may_meet(first, second)
            blame = np.where(meeting, np.maximum(blame, shares(first.radii) + shares(second.radii)), blame)
    return Cuts(crossing.T, axes.T, blame.T)


def _cuts_once(switch: Enclosure, axes: Any) -> Mask:
    """Whether along each axis the switch is monotone, constant, or nonzero on the faces of the inner axes."""
    slopes = np.take_along_axis(np.abs(switch.slopes), axes, axis=0)
    radii = np.take_along_axis(switch.radii, axes, axis=0)
    rest = switch.rest.sum(axis=0)
    simple = switch.grade == Grade.ANALYTIC
    corners = switch.middle[None]
    for level, slope in enumerate(slopes):
        clear = np.abs(corners).min(axis=0) > slopes[level:].sum(axis=0) / REACH + rest
        simple &= (slope > _MONOTONE * rest) | (radii[level] == 0) | clear
        corners = np.vstack([corners - slope / REACH, corners + slope / REACH])
    return np.asarray(simple)


def _may_meet(first: Enclosure, second: Enclosure) -> Mask:
    """Whether two switches may vanish together. If they do, so does their most nearly constant combination."""
    ratio = np.nan_to_num((first.slopes * second.slopes).sum(axis=0) / (second.slopes**2).sum(axis=0))
    return (first + second.scaled(-ratio)).may_cross_zero


def rule(
    low: Array, high: Array, order: int, axes: Sequence[int], switches: Sequence[Switch], crossing: Mask
) -> tuple[Array, Array, Any]:
    """The nodes and weights for the cells from ``low`` to ``high``, and the cell of each node."""
    steps, step_weights = quadrature.interval(order, 0, 1)
    nodes = low.copy()
    weights = np.ones(len(low))
    cells = np.arange(len(low))
    for level in reversed(range(len(axes))):
        axis = axes[level]
        inner = list(axes[:level])
        ends = [low[cells, axis], high[cells, axis]]
        for number in np.flatnonzero(crossing.any(axis=0)):
            rows = np.flatnonzero(crossing[cells, number])
            for corner in itertools.product([False, True], repeat=level):
                starts = nodes[rows]
                starts[:, inner] = np.where(corner, high[cells[rows]][:, inner], starts[:, inner])
                cut = ends[0].copy()
                cut[rows] = _zeros(switches[int(number)], starts, axis, ends[1][rows])
                ends.append(cut)
        breaks = np.sort(np.column_stack(ends), axis=1)
        line, piece = np.nonzero(np.diff(breaks, axis=1))
        start = breaks[line, piece][:, None]
        length = breaks[line, piece + 1][:, None] - start
        nodes = np.repeat(nodes[line], order, axis=0)
        nodes[:, axis] = (start + length * steps.T).ravel()
        weights = (weights[line, None] * length * step_weights).ravel()
        cells = np.repeat(cells[line], order)
    return nodes, weights, cells


def _zeros(switch: Switch, starts: Array, axis: int, ends: Array) -> Array:
    """Where the switch changes sign on each line along ``axis``, or the line's start if it does not."""
    from scipy.optimize.elementwise import find_root  # slow to import

    def along(place: Array, rows: Any) -> Array:
        points = starts[rows]
        points[:, axis] = place
        return switch(points)

    zeros = starts[:, axis].copy()
    rows = np.arange(len(starts))
    rows = rows[np.sign(along(zeros, rows)) * np.sign(along(ends, rows)) < 0]
    if len(rows):
        tolerances = {"xatol": np.finfo(float).eps}
        zeros[rows] = find_root(along, (zeros[rows], ends[rows]), args=(rows,), tolerances=tolerances).x
    return zeros
