"""Losses, each with the conjugate that turns a flow into a bound.

Values f and labels y are (n, m), over the labelled points alone.
"""

from abc import ABC, abstractmethod

import numpy as np

from beltrami._core.arrays import Array, Indices


class Loss(ABC):
    name: str

    @abstractmethod
    def __call__(self, f: Array, y: Array) -> float:
        """The mean loss."""

    @abstractmethod
    def gradient(self, f: Array, y: Array) -> Array:
        """Of the mean loss, (n, m)."""

    @abstractmethod
    def dual(self, s: Array, y: Array) -> float:
        """The least that loss(f) + Σ s·f can be, over all f."""

    def best_constants(self, y: Array, groups: Indices) -> Array:
        """For groups numbered from 0 with none empty, the value that fits each best."""
        first = y[np.unique(groups, return_index=True)[1]]  # averaging differences keeps equal labels exact
        totals = np.column_stack([np.bincount(groups, column) for column in (y - first[groups]).T])
        return np.asarray(first + totals / np.bincount(groups)[:, None])


class Squared(Loss):
    """‖f - y‖²."""

    name = "squared"

    def __call__(self, f: Array, y: Array) -> float:
        return float(np.sum((f - y) ** 2) / len(y))

    def gradient(self, f: Array, y: Array) -> Array:
        return 2 * (f - y) / len(y)

    def dual(self, s: Array, y: Array) -> float:
        return float(np.sum(s * y) - len(y) * np.sum(s**2) / 4)
