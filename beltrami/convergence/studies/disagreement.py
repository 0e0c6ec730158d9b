"""Replicates that disagree so wildly that their mean describes none of them."""

from collections.abc import Sequence

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.inference.judge import ROUNDING_FLOOR
from beltrami.plotting.panel import Series

_TIMES_THE_LEAST = 10
_TIMES_THE_MEDIAN = 20  # three errors that are normal about zero reach this once in 200 times


def disagree(errors: Array, is_pointwise: bool) -> bool:
    """Tell whether the largest error of one size's clouds is out of all proportion to the others.

    A norm over many points varies little between clouds, so it is held against the least one. The error of a few
    numbers, such as an energy, may be near zero by luck, so it is held against the median. A cloud whose error
    is NaN does not count.
    """
    errors = errors[~np.isnan(errors)]
    if not len(errors):
        return False
    bound = _TIMES_THE_LEAST * errors.min() if is_pointwise else _TIMES_THE_MEDIAN * np.median(errors)
    return bool(errors.max() > max(bound, ROUNDING_FLOOR))


def in_words(place: str, errors: Array) -> str:
    """Say how the replicates disagree at a ``place``, such as "N = 1,000"."""
    return (
        f"the replicates disagree at {place}: the errors of its {len(errors)} clouds run from {np.nanmin(errors):.2g} "
        f"to {np.nanmax(errors):.2g} (replicate {np.nanargmax(errors)}), with the median {np.nanmedian(errors):.2g}"
    )


def single_clouds(places: Array, errors: Sequence[Array]) -> Series:
    """Mark the error of each cloud, at each of these places on the x axis."""
    x = np.repeat(places, [len(each) for each in errors])
    return Series("replicates that disagree", x, np.concatenate(errors), style="crosses")
