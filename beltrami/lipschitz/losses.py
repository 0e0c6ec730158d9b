"""Losses, each with the conjugate that turns a flow into a bound.

Values f and labels y are (n, m), over the labelled points alone.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError

_ROUNDING = 1e-10


class Loss(ABC):
    @abstractmethod
    def __call__(self, f: Array, y: Array) -> float:
        """The mean loss."""

    @abstractmethod
    def gradient(self, f: Array, y: Array) -> Array:
        """Of the mean loss, (n, m)."""

    @abstractmethod
    def hessian(self, f: Array) -> Array:
        """Its diagonal blocks, (n, m, m), where it has them."""

    @abstractmethod
    def dual(self, s: Array, y: Array) -> float:
        """The least that loss(f) + Σ s·f can be, over all f."""

    @abstractmethod
    def best_constants(self, y: Array, groups: Indices) -> Array:
        """For groups numbered from 0 with none empty, the value that fits each best."""

    def check(self, y: Array) -> None:
        """Refuses labels that the loss has no meaning for."""
        return

    def unit(self, y: Array) -> float:
        """The size of a typical change in f."""
        return float(np.sqrt(np.mean((y - y.mean(axis=0)) ** 2))) or 1.0


class Squared(Loss):
    """‖f - y‖²."""

    def __call__(self, f: Array, y: Array) -> float:
        return float(np.sum((f - y) ** 2) / len(y))

    def gradient(self, f: Array, y: Array) -> Array:
        return 2 * (f - y) / len(y)

    def hessian(self, f: Array) -> Array:
        return np.broadcast_to(2 / len(f) * np.eye(f.shape[1]), (*f.shape, f.shape[1]))

    def dual(self, s: Array, y: Array) -> float:
        return float(np.sum(s * y) - len(y) * np.sum(s**2) / 4)

    def best_constants(self, y: Array, groups: Indices) -> Array:
        return _means(y, groups)


class Absolute(Loss):
    """‖f - y‖."""

    def __call__(self, f: Array, y: Array) -> float:
        return float(np.linalg.norm(f - y, axis=1).mean())

    def gradient(self, f: Array, y: Array) -> Array:
        return np.asarray((f - y) / (len(y) * np.linalg.norm(f - y, axis=1, keepdims=True) + 1e-300))

    def hessian(self, f: Array) -> Array:
        raise NotImplementedError("the absolute loss is a cone, and has no Hessian to speak of")

    def dual(self, s: Array, y: Array) -> float:
        return float(np.sum(s * y)) if len(y) * np.linalg.norm(s, axis=1).max() <= 1 + _ROUNDING else -np.inf

    def best_constants(self, y: Array, groups: Indices) -> Array:
        if y.shape[1] == 1:
            ranked, counts = y[np.lexsort([y[:, 0], groups])], np.bincount(groups)
            starts = np.cumsum(counts) - counts
            return np.asarray((ranked[starts + (counts - 1) // 2] + ranked[starts + counts // 2]) / 2)
        medians, floor = _means(y, groups), 1e-14 * self.unit(y)
        for _ in range(1000):  # Weiszfeld's iteration
            pulls = 1 / np.maximum(np.linalg.norm(y - medians[groups], axis=1), floor)
            before, medians = medians, _means(y, groups, pulls)
            if np.abs(medians - before).max() <= floor:
                break
        return np.asarray(medians)


class Logistic(Loss):
    """Cross-entropy. One column of y is the probability of the second of two classes, and f its log-odds.
    Several columns are the probabilities of as many classes, and f their logits."""

    def check(self, y: Array) -> None:
        if (self._classes(y) < 0).any() or not np.allclose(
            self._classes(y).sum(axis=1), 1, rtol=0, atol=1e-12
        ):
            raise InputError("the logistic loss takes labels from 0 to 1, or rows of them that sum to 1")

    def unit(self, y: Array) -> float:
        return 3.0

    def __call__(self, f: Array, y: Array) -> float:
        return -float(np.sum(self._classes(y) * special.log_softmax(self._scores(f), axis=1)) / len(y))

    def probabilities(self, f: Array) -> Array:
        """Of every class, (n, max(m, 2))."""
        return np.asarray(special.softmax(self._scores(f), axis=1))

    def gradient(self, f: Array, y: Array) -> Array:
        return (self.probabilities(f)[:, -f.shape[1] :] - y) / len(y)

    def hessian(self, f: Array) -> Array:
        p = self.probabilities(f)[:, -f.shape[1] :, None]
        return p * (np.eye(f.shape[1]) - p.mT) / len(f)

    def dual(self, s: Array, y: Array) -> float:
        p = self._classes(y - len(y) * s)
        if p.min() < -_ROUNDING or np.abs(p.sum(axis=1) - 1).max() > _ROUNDING:
            return -np.inf
        return float(special.entr(np.maximum(p, 0)).sum() / len(y))

    def best_constants(self, y: Array, groups: Indices) -> Array:
        return self.logits(_means(y, groups))

    def logits(self, y: Array) -> Array:
        """The f that has these probabilities, but for rounding."""
        logs = np.log(np.maximum(self._classes(y), 1e-16))
        return np.diff(logs) if y.shape[1] == 1 else logs - logs.mean(axis=1, keepdims=True)

    @staticmethod
    def _classes(y: Array) -> Array:
        return np.hstack([1 - y, y]) if y.shape[1] == 1 else y

    @staticmethod
    def _scores(f: Array) -> Array:
        return np.hstack([np.zeros_like(f), f]) if f.shape[1] == 1 else f


LOSSES: dict[str, Loss] = {"squared": Squared(), "absolute": Absolute(), "logistic": Logistic()}


def named(name: str) -> Loss:
    return LOSSES[checks.choice(name, "loss", LOSSES)]


def _means(y: Array, groups: Indices, weights: Array | None = None) -> Array:
    weights = np.ones(len(y)) if weights is None else weights
    first = y[np.unique(groups, return_index=True)[1]]  # averaging differences keeps equal labels exact
    totals = np.column_stack([np.bincount(groups, weights * column) for column in (y - first[groups]).T])
    return np.asarray(first + totals / np.bincount(groups, weights)[:, None])
