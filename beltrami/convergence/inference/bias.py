"""The bias of an estimator, which is the part of its signed error that independent clouds share, and its limit.

The size of an error cannot show a floor under falling noise. The signed error can: the noises of two clouds are
independent, so the inner product of their errors estimates the squared bias.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from beltrami._core.arrays import Array
from beltrami.convergence.inference.curve import Curve, Estimate
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.inference.intervals import TO_REFUTE, is_shown_above
from beltrami.convergence.inference.trend import FALLING, end_of, falling

_EXPONENTS = np.geomspace(0.05, 3, 96)  # the powers of 1/N by which a transient bias may vanish
_WIDE = 0.2  # a width at which a fast function comes out a fifth too small, and no term of the bias leads yet
_MODEL_ERROR = 0.03  # the share of a transient by which it may differ from a pure power
_SLOWER_THAN_NOISE = 9.0  # the χ² that it takes to show a transient that outlasts the noise


class SignedErrors:
    """One part of the signed errors of independent clouds, each a vector. Sizes with one cloud are left out."""

    def __init__(self, sizes: Sequence[float], vectors: ArrayLike) -> None:
        steps, counts = np.unique(sizes, return_counts=True)
        # Only inner products matter, so the vectors are written in a basis of their own span.
        coordinates = np.transpose(np.linalg.qr(np.transpose(vectors), mode="r"))
        self.sizes = steps[counts > 1]
        self.clouds = [coordinates[np.equal(sizes, size)] for size in self.sizes]
        self.counts = counts[counts > 1]
        self.means = np.array([clouds.mean(axis=0) for clouds in self.clouds])
        self.variances = np.array([clouds.var(axis=0, ddof=1).sum() for clouds in self.clouds])

    def squared_length(self, weights: Array) -> Estimate:
        """Estimate ‖Σ weights · bias‖² without bias: the squared length of that sum of means, less its variance."""
        total = weights @ self.means
        noise = weights**2 @ (self.variances / self.counts)
        freedom = int(np.sum(self.counts - 1))
        # The share of the noise that lies along the sum is pooled over the sizes.
        along = np.array([np.var(clouds @ total, ddof=1) for clouds in self.clouds])
        shares = np.divide(along, self.variances, out=np.zeros(len(along)), where=self.variances > 0)
        error = 2 * math.sqrt(noise * (self.counts - 1) @ shares / freedom)
        return Estimate(float(total @ total - noise), error, freedom)

    def along(self, direction: Array) -> Curve:
        """Give each cloud's component along a direction."""
        unit = direction / (np.linalg.norm(direction) or 1)
        return Curve(self.sizes, [clouds @ unit for clouds in self.clouds])

    def noise(self) -> Curve:
        """Give each cloud's distance from the bias."""
        gaps = [np.linalg.norm(clouds - clouds.mean(axis=0), axis=1) for clouds in self.clouds]
        return Curve(self.sizes, [gap * math.sqrt(len(gap) / (len(gap) - 1)) for gap in gaps])


class Extrapolation(NamedTuple):
    """The limit of b + v·N^-p for one exponent p, as weights on the sizes, and how much worse it fits than the best."""

    exponent: float
    weights: Array
    misfit: float  # in χ²
    reach: float  # the distance to the limit, over the distance that was seen


def extrapolations(sizes: Array, errors: Array, misfits: Array) -> list[Extrapolation]:
    """Give the extrapolation for each plausible exponent, the best first. ``errors`` are those of the sizes' means."""
    found = []
    for exponent, misfit in zip(_EXPONENTS, misfits - misfits.min(), strict=True):
        design = _design(sizes, exponent)
        weights = np.linalg.pinv(design / errors[:, None])[0] / errors
        found.append(Extrapolation(float(exponent), weights, misfit, design[-1, 1] / np.ptp(design[:, 1])))
    plausible = [each for each in found if each.misfit < special.ndtri((1 + TO_REFUTE) / 2) ** 2]
    return sorted(plausible, key=lambda each: each.misfit)


def misfits_of(curve: Curve) -> Array:
    """Give the χ² of the best curve b + v·x^-p through the means, for each exponent p."""
    errors = _allowing_for_the_model(curve.pooled_errors(), curve.means - curve.means[-1])
    misfits = []
    for exponent in _EXPONENTS:
        design = _design(curve.x, exponent) / errors[:, None]
        values = (curve.means - curve.means[-1]) / errors
        misfits.append(np.sum((design @ np.linalg.lstsq(design, values)[0] - values) ** 2))
    return np.array(misfits)


class Candidate(NamedTuple):
    """A limit under one extrapolation."""

    estimate: Estimate
    way: Extrapolation
    distance: float  # from the last value

    def interval(self, level: float) -> tuple[float, float]:
        """Give its part of the profile likelihood's interval, in which its misfit leaves less room for noise."""
        room = math.sqrt(1 - self.way.misfit / special.ndtri((1 + level) / 2) ** 2)
        half = room * (self.estimate.interval(level)[1] - self.estimate.value)
        return self.estimate.value - half, self.estimate.value + half

    @property
    def doubt(self) -> float:
        """What the terms left out may add, which grows with how far the extrapolation goes."""
        return self.distance * self.way.reach / 4


@dataclass(frozen=True)
class LimitEstimate(Estimate):
    """The limit of a number. Its interval covers every exponent that the data allow."""

    candidates: Sequence[Candidate] = field(default=(), repr=False)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        most = special.ndtri((1 + level) / 2) ** 2
        ends = [self._ends(each, level) for each in self.candidates if each.way.misfit < most]
        return min(low for low, _ in ends), max(high for _, high in ends)

    def _ends(self, candidate: Candidate, level: float) -> tuple[float, float]:
        half = math.hypot(candidate.interval(level)[1] - candidate.estimate.value, candidate.doubt)
        return candidate.estimate.value - half, candidate.estimate.value + half


class _LengthEstimate(LimitEstimate):
    """The limit of a length, whose candidates estimate its square."""

    def _ends(self, candidate: Candidate, level: float) -> tuple[float, float]:
        low, high = map(_root, candidate.interval(level))
        # A second, slower transient would pass for a floor, so on that side at least half the way is in doubt.
        return max(low - candidate.distance * np.clip(candidate.way.reach, 1 / 2, 1), 0), math.hypot(
            high, candidate.doubt
        )


def limit_of(curve: Curve, ways: Sequence[Extrapolation]) -> LimitEstimate:
    """Extrapolate a curve in each of several ways, of which the first is the best."""
    errors = curve.pooled_errors()
    freedom = int(np.sum(curve.counts - 1)) or math.inf
    candidates = []
    for way in ways:
        value = float(way.weights @ curve.means)
        estimate = Estimate(value, float(np.linalg.norm(way.weights * errors)), freedom)
        candidates.append(Candidate(estimate, way, abs(value - curve.means[-1])))
    return LimitEstimate(candidates[0].estimate.value, candidates=candidates)


def own_limit(curve: Curve) -> LimitEstimate:
    """Extrapolate a curve by the exponents that it allows itself."""
    errors = _allowing_for_the_model(curve.pooled_errors(), curve.means - curve.means[-1])
    return limit_of(curve, extrapolations(curve.x, errors, misfits_of(curve)))


class Bias:
    """The bias at each size and in the limit, from three sizes or more that have independent clouds.

    Args:
        parts: Orthogonal parts of the signed errors. The first resolves the truth, and always counts. The others
            are finer and noisier, and each counts once it can be told from zero.
        width: The share by which a fast function comes out too small, which is proportional to the bandwidth.
    """

    def __init__(self, parts: Sequence[SignedErrors], width: Curve | None = None) -> None:
        self._parts = parts
        self._width = width
        self.sizes = parts[0].sizes
        self._at_last = np.eye(len(self.sizes))[-1]

    @cached_property
    def last(self) -> Estimate:
        """The square of the bias at the largest size."""
        return _sum([part.squared_length(self._at_last) for part in self._counted(self._at_last)])

    @cached_property
    def curve(self) -> Curve:
        """The bias at each size, with replicates that scatter as the clouds do along it. It is NaN where it is lost."""
        parts = self._counted(self._at_last)
        replicates = []
        for step, weights in enumerate(np.eye(len(self.sizes))):
            square = sum(part.squared_length(weights).value for part in parts)
            clouds = np.hstack([part.clouds[step] for part in parts])
            along = clouds @ clouds.mean(axis=0) / (np.linalg.norm(clouds.mean(axis=0)) or 1)
            replicates.append(along - along.mean() + (math.sqrt(square) if square > 0 else math.nan))
        return Curve(self.sizes, replicates)

    @cached_property
    def limit(self) -> LimitEstimate:
        """The length of the bias in the limit."""
        candidates = []
        for way in self.extrapolations:
            parts = self._counted(way.weights)
            square = _sum([part.squared_length(way.weights) for part in parts])
            distance = _root(sum(part.squared_length(way.weights - self._at_last).value for part in parts))
            candidates.append(Candidate(square, way, distance))
        return _LengthEstimate(_root(candidates[0].estimate.value), candidates=candidates)

    @cached_property
    def extrapolations(self) -> list[Extrapolation]:
        """The ways to the limit, the best first.

        Unless the data say otherwise, a transient dies nearly as fast as the noise, and an unseen one as 1/N.
        """
        main = self._parts[0]
        misfits = misfits_of(self._motion)
        noise_rate = np.nan_to_num(self._parts[-1].noise().slope().value)
        slowest = np.clip(-0.75 * noise_rate, 1 / 6, 1) if self.moves else 1
        misfits += _SLOWER_THAN_NOISE * (slowest > _EXPONENTS)
        if self._width is not None and falling("", self._width).verdict is Verdict.CONFIRMED:
            rate = self._width.slope()
            misfits += (
                (_EXPONENTS + rate.value) / math.hypot(rate.standard_error, _MODEL_ERROR * rate.value)
            ) ** 2
        gaps = np.linalg.norm(main.means - main.means[-1], axis=1)
        errors = _allowing_for_the_model(main.noise().pooled_errors(about_zero=True), gaps)
        return extrapolations(self.sizes, errors, misfits)

    @property
    def is_coarse(self) -> bool:
        """Whether the first part holds most of the bias at the largest size."""
        return self._parts[0].squared_length(self._at_last).value >= 0.75 * self.last.value

    @property
    def goes_with_the_width(self) -> bool:
        """Whether the width still shrinks, and either takes the bias with it or is too wide to show its limit."""
        if self._width is None or not (rate := self._width.slope().value) < FALLING:
            return False
        return bool(end_of(self.curve).slope().value < rate / 2 or self._width.means[-1] > _WIDE)

    @property
    def has_crossed_zero(self) -> bool:
        """Whether the first part pointed the other way at the smallest size, as when two terms have opposite signs."""
        main = self._parts[0]
        return is_shown_above(Estimate.of_mean(main.along(-main.means[-1]).replicates[0]), 0)

    @cached_property
    def moves(self) -> bool:
        """Whether the first part is seen to differ between some size and the largest."""
        steps = self._at_last - np.eye(len(self.sizes))[:-1]
        return any(is_shown_above(self._parts[0].squared_length(step), 0) for step in steps)

    @cached_property
    def _motion(self) -> Curve:
        """The first part along the line on which it moves. A line that is all noise would show a quick transient."""
        main = self._parts[0]
        return main.along(self.moves * (main.means[-1] - main.means[0]))

    def _counted(self, weights: Array) -> list[SignedErrors]:
        main, *finer = self._parts
        return [main, *(part for part in finer if is_shown_above(part.squared_length(weights), 0))]


def _design(sizes: Array, exponent: float) -> Array:
    return np.column_stack([np.ones(len(sizes)), (sizes / sizes[0]) ** -exponent])


def _allowing_for_the_model(errors: Array, transients: Array) -> Array:
    """Add the model's error to the noise. No size gets all the weight, even where there is no noise."""
    total = np.hypot(errors, _MODEL_ERROR * transients)
    return np.asarray(np.maximum(total, 1e-3 * total.max()) if total.any() else np.ones(len(total)))


def _sum(estimates: list[Estimate]) -> Estimate:
    error = math.hypot(*(each.standard_error for each in estimates))
    return Estimate(sum(each.value for each in estimates), error, estimates[0].freedom)


def _root(square: float) -> float:
    return math.sqrt(max(square, 0))
