"""Bounds on a formula over whole cells, by affine arithmetic. Unlike values at nodes, they miss no peak.

Each variable is its cell's centre plus a radius times ε, for any complex ε with |ε| ≤ 1. The bounds thus hold
off the real line too, which is what limits the error of Gauss's rule. Rounding is not accounted for.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, reduce
from typing import Any

import numpy as np
import sympy

from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import NotKnownError
from beltrami.manifolds.enclosures.branches import branch
from beltrami.manifolds.enclosures.elementary import Elementary, elementary

REACH = 2  # the discs' radius, in half sides of the cell
# An analytic function is greatest on its disc's rim, and a real one is the same on the rim's lower half.
_RIM = np.exp(1j * np.linspace(0, np.pi, 5))[:, None]
_NEAR = 0.75  # of the way to a singularity. Beyond it those few points no longer stand for the rim


class Grade(IntEnum):
    """How much an enclosure says about a cell."""

    ANALYTIC = 0
    BOUNDED = 1  # a singularity is near, and the bounds hold for real values only
    POLE = 2  # some part may be unbounded, and the bounds leave that part out
    OVERFLOW = 3  # nothing is known


@dataclass(frozen=True, eq=False)
class Enclosure:
    """An affine form: in each of n cells, the value is ``middle + Σ slopes·ε``, give or take the sum of ``rest``.

    ``slopes``, ``rest`` and ``blame`` have a row for each axis. ``rest`` is shared among the axes that cause
    it, and ``blame`` says, from 0 to 1, which of them must be halved to improve the grade.
    """

    middle: Array
    slopes: Array
    rest: Array
    grade: Any
    blame: Array

    @classmethod
    def linear(cls, middle: Array, slopes: Array) -> "Enclosure":
        zeros = np.zeros_like(slopes)
        return cls(middle, slopes, zeros, np.zeros(len(middle), int), zeros)

    @cached_property
    def radii(self) -> Array:
        return np.asarray(np.abs(self.slopes) + self.rest)

    @cached_property
    def radius(self) -> Array:
        return np.asarray(self.radii.sum(axis=0))

    @property
    def real_radius(self) -> Array:
        """How far the value strays from ``middle`` in the cell itself."""
        return np.asarray((np.abs(self.slopes) / REACH + self.rest).sum(axis=0))

    @property
    def may_cross_zero(self) -> Mask:
        return np.asarray((np.abs(self.middle) < self.real_radius) & (self.grade < Grade.POLE))

    def __add__(self, other: "Enclosure") -> "Enclosure":
        return self._with(
            other, self.middle + other.middle, self.slopes + other.slopes, self.rest + other.rest
        )

    def __mul__(self, other: "Enclosure") -> "Enclosure":
        mine = self.radius * np.abs(other.middle)
        theirs = other.radius * np.abs(self.middle)
        share = np.where(mine + theirs > 0, mine / (mine + theirs), 0.5)
        rest = np.abs(other.middle) * self.rest + np.abs(self.middle) * other.rest
        rest += share * self.radii * other.radius + (1 - share) * other.radii * self.radius
        slopes = self.middle * other.slopes + other.middle * self.slopes
        return self._with(other, self.middle * other.middle, slopes, rest)

    def scaled(self, factor: Any) -> "Enclosure":
        return replace(
            self, middle=factor * self.middle, slopes=factor * self.slopes, rest=abs(factor) * self.rest
        )

    def where(self, chosen: Mask, other: "Enclosure") -> "Enclosure":
        """This enclosure in the chosen cells, and the other elsewhere."""
        names = self.__dataclass_fields__
        return Enclosure(*(np.where(chosen, getattr(self, name), getattr(other, name)) for name in names))

    def _with(self, other: "Enclosure", middle: Array, slopes: Array, rest: Array) -> "Enclosure":
        grade = np.maximum(self.grade, other.grade)
        return Enclosure(middle, slopes, rest, grade, np.maximum(self.blame, other.blame))


class Encloser:
    """Encloses expressions that are ``in_branches``, from enclosures of their symbols."""

    def __init__(self, variables: dict[sympy.Symbol, Enclosure]) -> None:
        self._known: dict[sympy.Expr, Enclosure] = dict(variables)
        self._zeros = np.zeros_like(next(iter(variables.values())).slopes)

    def __call__(self, node: sympy.Expr) -> Enclosure:
        if node not in self._known:
            with np.errstate(all="ignore"):  # the grade says what went wrong
                self._known[node] = self._enclose(node)
        return self._known[node]

    def _enclose(self, node: sympy.Expr) -> Enclosure:
        if node.is_number:
            value = complex(node)
            return Enclosure.linear(self._zeros[0] + (np.nan if value.imag else value.real), self._zeros)
        if node.is_Add:
            return reduce(Enclosure.__add__, map(self, node.args))
        if node.is_Mul:
            coefficient, factors = node.as_coeff_mul(rational=False)
            return reduce(Enclosure.__mul__, map(self, factors)).scaled(float(coefficient))
        if isinstance(node, branch):
            return _choose(*map(self, node.args))
        if isinstance(node, sympy.floor):
            return _floor(self(node.args[0]))
        if (call := elementary(node)) is None:
            raise NotKnownError(f"no bounds are known for the function {node.func.__name__}")
        function, argument = call
        return _apply(function, self(argument))


def shares(amounts: Array) -> Array:
    """Each axis's amount as a fraction of the largest."""
    return np.asarray(amounts / np.maximum(amounts.max(axis=0), np.finfo(float).tiny))


def _spread(amount: Array, like: Enclosure) -> Array:
    """Shares an amount among the axes as the enclosure's radius is."""
    return np.asarray(amount * (like.radii / np.maximum(like.radius, np.finfo(float).tiny)))


def _apply(function: Elementary, argument: Enclosure) -> Enclosure:
    """Encloses an elementary function of an enclosure, from its values on the rim of the argument's disc."""
    radius = argument.radius
    middle = function.evaluate(argument.middle)
    rim = function.evaluate(argument.middle + radius * _RIM)
    rise = (rim[0] - rim[-1]).real / 2
    slope = np.where(radius > 0, rise / radius, 0)
    curved = np.abs(rim - middle - rise * _RIM).max(axis=0) * (radius > 0)
    rest = np.abs(slope) * argument.rest + _spread(curved, argument)
    result = replace(argument, middle=middle, slopes=slope * argument.slopes, rest=rest)

    near = radius > _NEAR * function.clearance(argument.middle)
    if near.any() and function.has_pole:
        result = _unknown(argument, Grade.POLE).where(near, result)
    elif near.any():
        result = _on_the_real_line(function, argument).where(near, result)
    lost = ~np.isfinite(result.middle + result.radius)
    if lost.any():
        result = _unknown(argument, Grade.OVERFLOW).where(lost, result)
    if (unbounded := argument.grade >= Grade.POLE).any():
        unknown = replace(_unknown(argument, Grade.POLE), blame=argument.blame)
        result = unknown.where(unbounded, result)
    return result


def _unknown(argument: Enclosure, grade: Grade) -> Enclosure:
    """An enclosure without bounds. It stands as 1, so that the bounds on whatever it multiplies are kept."""
    zeros = np.zeros_like(argument.slopes)
    blame = np.maximum(argument.blame, np.nan_to_num(shares(argument.radii), nan=1))
    return Enclosure(zeros[0] + 1, zeros, zeros, np.maximum(argument.grade, grade), blame)


def _on_the_real_line(function: Elementary, argument: Enclosure) -> Enclosure:
    """Bounds for real arguments near a singularity, where each of these functions is monotone on each side of 0."""
    low = argument.middle - argument.radius
    high = argument.middle + argument.radius
    values = function.evaluate(np.clip([low, np.clip(0, low, high), high], *function.domain))
    half = np.ptp(values, axis=0) / 2
    bounded = _unknown(argument, Grade.BOUNDED)
    return replace(bounded, middle=values.min(axis=0) + half, rest=_spread(half, argument))


def _choose(switch: Enclosure, below: Enclosure, at: Enclosure, above: Enclosure) -> Enclosure:
    """Encloses a ``branch``. Where the switch may change sign, it holds every branch, continued past its side."""
    result = below.where(switch.middle < 0, above.where(switch.middle > 0, at))
    undecided = switch.may_cross_zero | (switch.grade >= Grade.POLE)
    if undecided.any():
        mean = (below + above).scaled(0.5)
        gaps = [each + mean.scaled(-1) for each in (below, at)]
        offset = np.maximum(*(np.abs(gap.middle) for gap in gaps))
        rest = mean.rest + np.maximum(*(gap.radii for gap in gaps)) + _spread(offset, switch)
        result = mean._with(switch, mean.middle, mean.slopes, rest).where(undecided, result)
    return result


def _floor(argument: Enclosure) -> Enclosure:
    low = np.floor(argument.middle - argument.real_radius)
    high = np.floor(argument.middle + argument.real_radius)
    rest = _spread((high - low) / 2, argument)
    return replace(argument, middle=(low + high) / 2, slopes=np.zeros_like(rest), rest=rest)
