"""The network of appendix G.2 under plain descent, compiled and in single precision.

A study takes millions of steps on 402 points, and these are several times quicker than ``TanhNetwork``'s.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from beltrami._core.arrays import Array
from beltrami._core.machine.compiled import compiled, inlined

Singles: TypeAlias = NDArray[np.float32]
WIDTH = 64
# Lambert's continued fraction for tanh, to eleven terms, is x times a ratio of these polynomials in x².
_ABOVE = tuple(map(np.float32, [1, 2145, 675675, 64324260, 1964187225, 13749310575]))
_BELOW = tuple(map(np.float32, [66, 45045, 7567560, 413513100, 6547290750, 13749310575]))
_SATURATED = np.float32(8)  # that fraction has passed 1 by here, and has not yet overflowed
_HALF = np.float32(0.5)
_ONE = np.float32(1)


class MoonsNetwork:
    """Two logits, tanh(x W + b) V, that start as torch's linear layers do. Only their difference is kept."""

    def __init__(self, points: Array, rng: np.random.Generator) -> None:
        self._coordinates = np.ascontiguousarray(points.T, np.float32)
        self._hidden = np.empty((WIDTH, len(points)), np.float32)
        self.first = (rng.uniform(-1, 1, (3, WIDTH)) / math.sqrt(2)).astype(np.float32)  # W, and then b
        both = rng.uniform(-1, 1, (2, WIDTH)) / math.sqrt(WIDTH)
        self.second = (both[1] - both[0]).astype(np.float32)

    def forward(self) -> tuple[Singles, Singles]:
        """Give the log-odds and the probability of the second class, at the training points."""
        return _forward(self._coordinates, self.first, self.second, self._hidden)

    def descend(self, gradient: Singles, rate: float, weight_decay: float) -> None:
        """Take the step of eq. 16, for the objective's gradient in the last log-odds."""
        _descend(self._coordinates, self.first, self.second, self._hidden, gradient, rate, weight_decay)

    def log_odds(self, points: Array) -> Array:
        return np.asarray(np.tanh(points @ self.first[:2] + self.first[2]) @ self.second)


@inlined
def _tanh(x: np.float32) -> np.float32:
    """Approximate tanh to 1e-6, in a form that vectorises as the library's does not."""
    x = min(max(x, -_SATURATED), _SATURATED)
    square = x * x
    above = _ABOVE[0]
    below = _BELOW[0]
    for power in range(1, len(_ABOVE)):
        above = above * square + _ABOVE[power]
        below = below * square + _BELOW[power]
    return x * above / below


@compiled
def _forward(
    coordinates: Singles, first: Singles, second: Singles, hidden: Singles
) -> tuple[Singles, Singles]:
    log_odds = np.zeros(hidden.shape[1], np.float32)
    for unit in range(WIDTH):
        across = first[0, unit]
        up = first[1, unit]
        bias = first[2, unit]
        weight = second[unit]
        for i in range(len(log_odds)):
            activation = _tanh(across * coordinates[0, i] + up * coordinates[1, i] + bias)
            hidden[unit, i] = activation
            log_odds[i] += weight * activation
    p = np.empty_like(log_odds)
    for i in range(len(p)):
        p[i] = _HALF + _HALF * min(max(_tanh(_HALF * log_odds[i]), -_ONE), _ONE)
    return log_odds, p


@compiled
def _descend(
    coordinates: Singles,
    first: Singles,
    second: Singles,
    hidden: Singles,
    gradient: Singles,
    rate: float,
    weight_decay: float,
) -> None:
    for unit in range(WIDTH):
        across = up = bias = weight = np.float32(0)
        for i in range(len(gradient)):
            activation = hidden[unit, i]
            inner = gradient[i] * (_ONE - activation * activation)
            across += inner * coordinates[0, i]
            up += inner * coordinates[1, i]
            bias += inner
            weight += gradient[i] * activation
        for row, slope in enumerate((across, up, bias)):
            first[row, unit] -= rate * (slope * second[unit] + weight_decay * first[row, unit])
        # The two logits move in opposite directions, so their difference moves twice as far.
        second[unit] -= rate * (2 * weight + weight_decay * second[unit])
