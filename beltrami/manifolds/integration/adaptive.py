"""Quadrature that halves the cells of a chart until the formula's bounds leave no room for a larger error."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import NotKnownError
from beltrami.manifolds.enclosures.affine import REACH, Encloser, Enclosure, Grade, shares
from beltrami.manifolds.enclosures.branches import in_branches, switches
from beltrami.manifolds.integration import cut_cells
from beltrami.manifolds.submanifold import Submanifold
from beltrami.manifolds.unit_cube.charts import Chart

# The budget, which takes some seconds to spend.
_MAX_CELLS = 300_000
_MAX_NODES = 20_000_000

_BATCH_CELLS = 4096  # enclosed at once
_BATCH_NODES = 200_000  # placed at once, before any cuts
_SMALLEST_SIDE = 2.0**-44  # of the cell's distance from zero. Below it, rounding moves the nodes
_NEAR_ZERO = 2.0**-56  # counts as that distance for a cell at zero, where 1/√x is still within reach
_SPLIT = 0.4871  # off the middle, so that cells do not share a formula's symmetries
# Gauss's rule of order n errs by this to the power -2n, on a function that is bounded by 1 out to REACH.
_BERNSTEIN = REACH + math.sqrt(REACH**2 - 1)
_HEADROOM = 100  # the order reaches the tolerance even where the bound is this many times the values
# At a possible pole there is no bound, so from this side down two rules decide. They converge slowly there,
# so their difference is multiplied.
_SIDE_AT_POLE = 2.0**-10
_CAUTION_AT_POLE = 100
_MAX_AT_POLE = 2000  # cells that are still in doubt at that side. More mean a curve of poles across the axes
_WORTH_HALVING = 1e-3  # of the largest error. The other cells wait, since the total may yet grow


@dataclass(frozen=True)
class _Cells:
    """Boxes in the unit cube, with what is known of the integral over each."""

    low: Array
    high: Array
    value: Array
    size: Array  # the integral of the absolute value
    error: Array
    blame: Array  # (n, d): which axes to halve
    grade: Any

    def __getitem__(self, rows: Any) -> _Cells:
        return _Cells(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def joined(groups: list[_Cells]) -> _Cells:
        return _Cells(*map(np.concatenate, zip(*(vars(group).values() for group in groups), strict=True)))

    def halves(self) -> tuple[Array, Array]:
        """The corners of the cells that come from halving each along its most blamed axes."""
        low = self.low
        high = self.high
        chosen = _most_blamed(self.blame)
        for axis in range(low.shape[1]):
            rows = np.flatnonzero(chosen[:, axis])
            middle = low[rows, axis] + _SPLIT * (high - low)[rows, axis]
            low = np.vstack([low, low[rows]])
            high = np.vstack([high, high[rows]])
            high[rows, axis] = middle
            low[len(chosen) :, axis] = middle
            chosen = np.vstack([chosen, chosen[rows]])
        return low, high


class AdaptiveQuadrature:
    """The integral of one function, to ``tolerance`` times that of its absolute value."""

    def __init__(
        self,
        manifold: Submanifold,
        chart: Chart,
        expression: sympy.Expr,
        function: Callable[[Array], Array],
        tolerance: float,
    ) -> None:
        self._manifold = manifold
        self._function = function
        self._chart = chart
        self._tolerance = tolerance
        self._dim = len(chart.ranges)
        self._order = max(4, math.ceil(math.log(_HEADROOM / tolerance, _BERNSTEIN) / 2))
        pulled = chart.pulled_back(expression, manifold.calculus.coordinates)
        self._formula = in_branches(pulled * chart.element)
        self._switches = switches(self._formula)
        self._switch_values = [chart.on_cube(switch) for switch in self._switches]
        self._element = chart.on_cube(chart.element)
        self._nodes_left = _MAX_NODES

    def integral(self) -> float:
        """The integral. If the tolerance is out of reach, it raises ``NotKnownError`` with the cause alone."""
        cells = self._examine(np.zeros((1, self._dim)), np.ones((1, self._dim)))
        while cells.error.sum() > (allowed := self._tolerance * cells.size.sum()):
            worst = cells.error >= max(allowed / len(cells.error), _WORTH_HALVING * cells.error.max())
            coarse = cells[worst]
            smallest = _SMALLEST_SIDE * np.maximum(coarse.high, _NEAR_ZERO)
            too_small = np.flatnonzero(
                (_most_blamed(coarse.blame) & (coarse.high - coarse.low < smallest)).any(axis=1)
            )
            if len(too_small):
                raise self._failure(coarse[too_small])
            if np.sum((coarse.grade == Grade.POLE) & np.isfinite(coarse.error)) > _MAX_AT_POLE:
                raise self._failure(coarse)
            low, high = coarse.halves()
            if len(low) + len(cells.error) > _MAX_CELLS:
                raise self._failure(coarse)
            groups = [cells[~worst]]
            for start in range(0, len(low), _BATCH_CELLS):
                rows = slice(start, start + _BATCH_CELLS)
                groups.append(self._examine(low[rows], high[rows]))
            cells = _Cells.joined(groups)
        return float(cells.value.sum())

    @np.errstate(all="ignore")
    def _examine(self, low: Array, high: Array) -> _Cells:
        """Estimate the integral over each cell, and bound the error of that estimate."""
        enclose = self._encloser(low, high)
        bounds = enclose(self._formula)
        survey = cut_cells.survey([enclose(switch) for switch in self._switches], *low.shape)
        volume = np.prod((high - low) * self._chart.sides, axis=1)
        grade = np.where(np.isfinite(bounds.middle + bounds.radius), bounds.grade, Grade.OVERFLOW)
        self._require_finite(((low + high) / 2)[grade == Grade.OVERFLOW])

        tangled = np.asarray(survey.blame.any(axis=1))
        blame = np.where(tangled[:, None], survey.blame, bounds.radii.T)
        blame = np.nan_to_num(np.where(bounds.blame.any(axis=0), bounds.blame, blame.T).T, nan=1)
        narrow = ~(_most_blamed(blame) & (high - low > _SIDE_AT_POLE)).any(axis=1)
        at_pole = (grade == Grade.POLE) & narrow

        # What the bounds say alone.
        value = np.where(grade < Grade.POLE, volume * bounds.middle, 0)
        error = np.where(grade < Grade.POLE, volume * bounds.real_radius, np.inf)
        size = np.maximum(np.abs(value) - error, 0)

        # Gauss's rule does better where the pieces are analytic, and is all that there is at a pole.
        rows = np.flatnonzero(((grade == Grade.ANALYTIC) & ~tangled & (error > 0)) | at_pole)
        rough = self._sums(low, high, survey, rows, self._order - 2)
        fine = self._sums(low, high, survey, rows, self._order)
        seen = np.abs(fine[0] - rough[0])
        # Across a pole the values can cancel in both rules, but their sizes cannot.
        seen_at_pole = _CAUTION_AT_POLE * np.minimum(fine[1], np.abs(fine - rough).max(axis=0))
        unseen = self._dim * (volume * bounds.radius)[rows] * _BERNSTEIN ** (-2 * self._order)
        value[rows], size[rows] = np.nan_to_num(fine, posinf=0, neginf=0)
        error[rows] = unseen + np.where(at_pole[rows], seen_at_pole, seen)
        return _Cells(low, high, value, size, np.where(np.isnan(error), np.inf, error), blame, grade)

    def _encloser(self, low: Array, high: Array) -> Encloser:
        chart = self._chart
        centres = chart.low + chart.sides * (low + high) / 2
        radii = REACH * chart.sides * (high - low) / 2
        return Encloser(
            {
                symbol: Enclosure.linear(centre, (radii * axis).T)
                for symbol, centre, axis in zip(chart.parameters, centres.T, np.eye(self._dim), strict=True)
            }
        )

    def _sums(self, low: Array, high: Array, survey: cut_cells.Cuts, rows: Any, order: int) -> Array:
        """The integrals of the function and of its absolute value over these cells, (2, rows)."""
        sums = np.zeros((2, len(low)))
        batch = max(1, _BATCH_NODES // order**self._dim)
        for axes in np.unique(survey.axes[rows], axis=0):
            alike = rows[(survey.axes[rows] == axes).all(axis=1)]
            for some in np.split(alike, range(batch, len(alike), batch)):
                if self._nodes_left < len(some) * order**self._dim:
                    raise NotKnownError(f"it is too rough or too narrow near {self._name(low[some[0]])}")
                nodes, weights, cells = cut_cells.rule(
                    low[some], high[some], order, axes, self._switch_values, survey.crossing[some]
                )
                self._nodes_left -= len(nodes)
                terms = weights * self._element(nodes) * self._values(nodes)
                sums[:, some] = [np.bincount(cells, each, len(some)) for each in (terms, np.abs(terms))]
        return np.asarray(self._chart.sides.prod() * sums[:, rows])

    def _values(self, cube: Array) -> Array:
        return self._function(self._chart.from_cube(cube))

    def _require_finite(self, cube: Array) -> None:
        if len(cube) and (bad := ~np.isfinite(self._values(cube))).any():
            raise NotKnownError(f"it is not real and finite at {self._name(cube[bad][0])}")

    def _failure(self, cells: _Cells) -> NotKnownError:
        worst = np.argmax(cells.error)
        cause = "may be unbounded" if cells.grade[worst] == Grade.POLE else "is too rough or too narrow"
        return NotKnownError(f"it {cause} near {self._name((cells.low + cells.high)[worst] / 2)}")

    def _name(self, cube: Array) -> str:
        return self._manifold._name_point(self._chart.from_cube(cube[None])[0])


def _most_blamed(blame: Array) -> Mask:
    """The axes with at least half of the greatest blame, which is all of them where none has any."""
    return np.asarray((shares(blame.T).T >= 0.5) | ~blame.any(axis=1, keepdims=True))
