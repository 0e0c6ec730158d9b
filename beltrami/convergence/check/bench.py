"""Tries the laws on an estimator, and decides whether a breach matters."""

import functools
import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import NotKnownError
from beltrami.convergence.check import battery, changes
from beltrami.convergence.check.changes import DIM, Base, Change, Changer
from beltrami.convergence.check.laws import DEFECT, LAWS, Breach, Law, Rule
from beltrami.convergence.inference.intervals import is_at_most
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import Failure, Trouble
from beltrami.convergence.measure.pose import turned
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import lengths, rms
from beltrami.convergence.measure.scoring import is_known
from beltrami.manifolds.shapes.faceted import Box

_FUNCTIONS = ["sin(x + 1) + y*z"]
_CASE = Case(battery.ELLIPSOID.manifold, functions=_FUNCTIONS)  # it has no symmetry to hide behind
_BOX = Case(Box(1.5, 1.5, 1.5), functions=_FUNCTIONS)  # whose faces look both ways along each axis
_SIZE = 1000
_SMALLER = (400, 150, 60)  # points, to which a counterexample is shrunk
_LARGEST = (
    16_000  # points, on which a small breach is tried again: rounding grows with N, and the error falls
)
_HARMLESS = 0.03  # on a cloud that is chosen to be awkward, however exact the estimator is on others
_WELL_ABOVE = 3  # times an error. Two answers that are each that good differ by at most twice as much


class Bench:
    """Tries the laws on one estimator, on clouds of up to ``largest`` points."""

    def __init__(self, adapter: Adapter, seed: int, largest: int) -> None:
        self.adapter = adapter
        self.seed = seed
        self._largest = min(largest, _LARGEST)
        self._broken: set[str] = set()
        self.base = functools.cache(self._base)
        self._error = functools.cache(self._own_error)
        self._chance = functools.cache(
            lambda size: max(self._breach(changes.nothing, size).defect for _ in range(2))
        )

    def tried(self, name: str, named: Collection[str] | None = None) -> Law:
        """Try a law. It counts if it is ``named``, or else if it is binding and its breach is well above the error."""
        rule = LAWS[name]
        counts = (
            rule.is_binding and name not in self.adapter.quantity.advice if named is None else name in named
        )
        try:
            breach = rule.search(self) if rule.search else self._first_breach(rule)
        except Failure as failure:  # the battery reports that, and it is not this law's doing
            return Law(name, False, False, f"not tried, since it {failure.words}")
        if breach is None:
            return Law(name, True, counts)
        self._broken.add(name)
        aside = ""
        if rule.change:
            if counts and named is None and not self._matters(name, rule.change, breach):
                counts = False
                aside = ", though by no more than its own error allows"
            breach = self._shrunk(rule, rule.change, breach)
        return Law(
            name,
            False,
            counts,
            f"{rule.breach} ({breach.words}, on {breach.size:,} points){aside}",
            breach.example,
        )

    def breaks(self, name: str) -> bool:
        """Tell whether a law that was tried is broken, however slightly."""
        return name in self._broken

    def is_lost_in_the_offset(self, name: str) -> bool:
        """Tell whether a law holds for a small offset. Its breach is then rounding, which no approximation excuses."""
        rule = LAWS[name]
        return rule.mild is not None and _within(self._breach(rule.mild), self._allowed(rule, _SIZE))

    def after_another_cloud(self) -> Breach | None:
        """Compare the error on a first and on a second cloud, of sizes that no other part of a check uses."""
        sizes = [size + self.seed % 90 for size in (1013, 1109)]
        first = max(self._error(size) for size in sizes)
        second = min(self._error(size, 1) for size in sizes)
        breach = Breach(second, f"its error goes from {first:.2g} to {second:.2g}", sizes[0])
        return None if _within(breach, _WELL_ABOVE * first, DEFECT) else breach

    def on_a_box(self, sampling: str, size: int, unit: float = 0) -> Breach | None:
        """Compare the middle of each face with a copy in general position. Coordinates are multiples of ``unit``."""
        case = self.adapter.suited(replace(_BOX, sampling=sampling))
        sample = case.draw(size, self.seed)
        inputs = self.adapter.inputs(sample, case)
        if unit:
            inputs["points"] = unit * np.round(inputs["points"] / unit)
        depths = case.manifold.crease_distance(sample)
        middle = depths >= np.quantile(depths, 0.9)  # which no neighbourhood leaves
        bases = [
            self._answered(changes.in_general_position(inputs, seed)) for seed in (self.seed, self.seed + 1)
        ]
        first, second = (
            turned(self.adapter.quantity, base.answer, changes.rotation_of(self.seed + turn).T)
            for turn, base in enumerate(bases)
        )
        breach = self._compared(bases[1], Change(inputs, second), middle)
        errors = [self._defect(first, second, middle)]
        with suppress(NotKnownError):  # it may be the copies that are worse
            truth = self.adapter.quantity.truth(sample, case)
            errors += [self._defect(copy, truth, middle) for copy in (first, second)]
        return (
            None
            if _within(breach, _WELL_ABOVE * max(errors), _HARMLESS) or self._is_small(breach)
            else breach
        )

    def _breach(self, change: Changer, size: int = _SIZE) -> Breach:
        """Change the ellipsoid's cloud, and measure the answer against the one that it should give."""
        base = self.base(size)
        return self._compared(base, change(base))._replace(size=size)

    def _first_breach(self, rule: Rule) -> Breach | None:
        allowed = self._allowed(rule, _SIZE)
        # A constant that is no width changes the answer in larger units by a small part of its error.
        if rule.given and not _within(self._breach(rule.given), allowed, self._error(_SIZE) * 0.3):
            return None
        breach = self._breach(rule.change or changes.nothing)
        return None if _within(breach, allowed) else breach

    def _allowed(self, rule: Rule, size: int) -> float:
        """Give the largest defect that is no breach. What chance does to the answer breaks one law, and not all."""
        return max(rule.allowed, 0 if rule.change is changes.nothing else _WELL_ABOVE * self._chance(size))

    def _is_small(self, breach: Breach, size: int = _SIZE) -> bool:
        """Tell whether a breach is no more than two answers as good as the estimator's can differ by."""
        return _within(breach, _WELL_ABOVE * self._error(size), DEFECT)

    def _matters(self, name: str, change: Changer, breach: Breach) -> bool:
        with suppress(Failure):
            if LAWS[name].is_extreme:
                return not _within(breach, _HARMLESS) and not self._is_small(breach)
            if not self._is_small(breach) or self.is_lost_in_the_offset(name):
                return True
            if self._largest > _SIZE:
                again = self._breach(change, self._largest)
                return math.isfinite(again.defect) and not self._is_small(again, self._largest)
        return False

    def _shrunk(self, rule: Rule, change: Changer, breach: Breach) -> Breach:
        """Try a breach again on smaller clouds, for as long as it lasts."""
        with suppress(Failure):
            for size in _SMALLER:
                smaller = self._breach(change, size)
                if _within(smaller, self._allowed(rule, size)):
                    break
                breach = smaller
        return breach

    def _base(self, size: int = _SIZE) -> Base:
        case = self.adapter.suited(_CASE)
        return self._answered(self.adapter.inputs(case.draw(size, self.seed), case))

    def _answered(self, inputs: dict[str, Any]) -> Base:
        return Base(self.adapter, inputs, _finite(self.adapter.answer(inputs, DIM)), self.seed)

    def _own_error(self, size: int, replicate: int = 0) -> float:
        """Measure the estimator against the truth, on the cloud of the laws if that has one."""
        quantity = self.adapter.quantity
        case = self.adapter.suited(
            replace(_CASE, manifold=battery.without_symmetry(quantity).manifold, functions=_FUNCTIONS)
        )
        probe = EstimatorProbe(self.adapter, case, battery.SCORING, self.seed, is_absolute=False)
        trial = probe.run(size, np.random.default_rng(self.seed + replicate))[0]
        _finite(trial.answer)
        return max(
            rms(battery.SCORING.misses(quantity, trial, is_absolute=False)), quantity.floor, quantity.scatter
        )

    def _compared(self, base: Base, change: Change, rows: Mask | None = None) -> Breach:
        quantity = self.adapter.quantity
        changed = base.inputs | change.inputs
        answer = np.full_like(change.expected, np.nan)
        try:
            answer = self.adapter.answer(changed, DIM)
            defect = self._defect(answer, change.expected, rows)
            words = f"by {quantity.in_words(defect)}" if math.isfinite(defect) else "to NaN or infinity"
        except Failure as failure:
            if failure.trouble in (Trouble.DECLINED, Trouble.OUT_OF_REACH):
                raise
            defect = math.inf
            words = f"it {failure.words}"
        arrays = base.inputs | {f"changed_{name}": array for name, array in changed.items()}
        arrays |= {"expected": change.expected, "found": answer}
        example = {name: _without_function_axis(array) for name, array in arrays.items()}
        return Breach(defect, words, len(base.answer), example)

    def _defect(self, answer: Array, expected: Array, rows: Mask | None) -> float:
        """On a box the answer may be zero, so there it is taken to be at least as large as on the ellipsoid."""
        if not is_known(answer).all():
            return math.inf
        quantity = self.adapter.quantity
        kept = slice(None) if rows is None else rows
        defect = rms(quantity.misses(answer[kept], expected[kept]))
        least = 0 if rows is None else rms(lengths(self.base(_SIZE).answer))
        return defect if quantity.error_name else defect / (max(rms(lengths(expected[kept])), least) or 1)


def _within(breach: Breach, *allowances: float) -> bool:
    """Tell whether a breach is within any of the allowances."""
    return is_at_most(breach.defect, max(allowances))


def _finite(answer: Array) -> Array:
    if not is_known(answer).all():
        raise Failure(Trouble.NOT_FINITE, "returned NaN or infinity")
    return answer


def _without_function_axis(array: Any) -> Any:
    return np.squeeze(array, 1) if np.shape(array)[1:2] == (1,) else array
