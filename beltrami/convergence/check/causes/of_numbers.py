"""The repairs of any answer that is a number or a tensor: its bounds, a factor, an offset or a power."""

import functools
from collections.abc import Iterator

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.measure.quantity import Quantity, Repair, Trial

_REFERENCE_SIZE = 10_000  # points, at which a factor that changes with N is fitted
_POWERS = {"square": 2, "root": 0.5, "reciprocal": -1}


def of_any_number(quantity: Quantity) -> Iterator[Repair]:
    """Give the repairs of an answer that is a number or a tensor, and not a direction or a span."""
    if quantity.is_a_span or (quantity.error_name and quantity.axes):
        return
    yield Repair("clipped", "it is right between two bounds, and stops at them", _unclipped)
    yield Repair(
        Cause.FACTOR,
        lambda factor: f"it gives {1 / factor:.3g} times what is expected",
        lambda trial, factor: factor * trial.answer,
        start=(1,),
    )
    yield Repair(
        Cause.OFFSET,
        lambda offset: f"it gives the truth {'less' if offset < 0 else 'plus'} {abs(offset):.3g}",
        lambda trial, offset: trial.answer - offset,
        start=(0,),
    )
    for name, power in _POWERS.items() if not quantity.takes_functions else ():
        yield Repair(Cause.POWER, f"it gives the {name} of the truth", functools.partial(_root, power))
    yield Repair(
        Cause.FACTOR,
        lambda factor, exponent: (
            f"its scale goes as N^{-exponent:.2f}, and is {1 / factor:.3g} at N = {_REFERENCE_SIZE:,}"
        ),
        lambda trial, factor, exponent: (
            factor * (len(trial.answer) / _REFERENCE_SIZE) ** exponent * trial.answer
        ),
        start=(1, 0),
        least=0.1,
    )
    yield Repair(
        Cause.DENSITY,
        lambda factor, power: (
            f"it gives {1 / factor:.3g} p^{-power:.2f} times what is expected, for the density p"
        ),
        lambda trial, factor, power: (
            (factor * trial.sample.density(trial.sample) ** power * trial.answer.T).T
        ),
        start=(1, 0),
        least=0.1,
    )


def _unclipped(trial: Trial) -> Array:
    """Put the truth in the place of the least and the largest answer, which a clipped estimator gives often."""
    is_below = (trial.answer == trial.answer.min()) & (trial.truth < trial.answer)
    is_above = (trial.answer == trial.answer.max()) & (trial.truth > trial.answer)
    return (
        trial.answer
        if (is_below | is_above).all()
        else np.where(is_below | is_above, trial.truth, trial.answer)
    )


def _root(power: float, trial: Trial) -> Array:
    return np.asarray(np.sign(trial.truth) * np.abs(trial.answer) ** (1 / power))
