"""Names for the array types in signatures, and a random subsample of an array."""

from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | None
T = TypeVar("T", bound=NDArray[Any])


def thinned(array: T, count: int) -> T:
    """Give at most ``count`` random rows, the same each time. Every k-th row could fall into step with a grid."""
    if len(array) <= count:
        return array
    return cast(T, array[np.random.default_rng(0).integers(len(array), size=count)])
