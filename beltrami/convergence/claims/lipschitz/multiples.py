"""The class of multiples θg of one function, which meets every assumption and can be solved exactly on any sample.

The labels are g itself, and the loss is absolute. So the loss of θg is (1 - θ) times the mean of g, and its largest
squared gradient is θ² times that of g.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array

ASSUMPTIONS = (
    "Assumptions 1-5, for the class θg with θ in [0, 1] and y = g > 0. (1) The absolute loss is convex, 1-Lipschitz "
    "and bounded there. (2) The class is compact and convex, so ν = 0. (3) G = max ‖∇g‖/g is finite. (4) It is a "
    "hypothesis, so the statement is made for every ζ and ζ̂ that meet it, and Hoeffding's do. (5) θ = 1 has no loss. "
    "The flat torus [0, 1)^d is compact and oriented. On it g = d + Σ φ(aᵢ), where φ has mean 0, a size of at most "
    "1/3 and a greatest slope of 1, so G ≤ 3/2. It is sin(2πa)/2π for a smooth peak, the periodic profile whose slope "
    "is a triangle wave for a kink, and the like one with square-root peaks for a cusp. On the cube it is a²/2 - 1/6."
)
MEAN_RATE = -1 / 2  # of ζ and ζ̂
_SAMPLES = 100  # in one replicate


def _sine(a: Array) -> tuple[Array, Array]:
    return np.sin(2 * np.pi * a) / (2 * np.pi), np.cos(2 * np.pi * a)


def _peaked(exponent: float, a: Array) -> tuple[Array, Array]:
    """Give a periodic profile, whose slope falls away from its peak as the distance to this power."""
    sign = np.copysign(1, 0.5 - a)
    offset = 4 * a + sign - 2  # from the nearer peak, between -1 and 1
    drop = np.abs(offset) ** exponent
    return sign * offset * (1 - drop / (1 + exponent)) / 4, sign * (1 - drop)


def _parabola(a: Array) -> tuple[Array, Array]:
    return a**2 / 2 - 1 / 6, a


@dataclass(frozen=True)
class Labels:
    """g = d + Σ φ(aᵢ) on [0, 1)^d, for a profile φ with mean 0, size below 1 and greatest slope 1."""

    dim: int
    profile: Callable[[Array], tuple[Array, Array]]  # φ and φ'
    holder: float = 1  # the Hölder exponent of ∇g

    @property
    def fill_rate(self) -> float:
        """The slope in N of ζ + ζ̂ + (fill distance)^holder, but for a logarithm."""
        return max(MEAN_RATE, -self.holder / self.dim)

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Give the mean of g and the largest ‖∇g‖² in each of many samples, as shares of their true values d."""
        heights, slopes = self.profile(np.asarray(rng.random((self.dim, _SAMPLES, size), np.float32)))
        means = 1 + heights.sum(axis=0).mean(axis=1, dtype=float) / self.dim
        return means, (slopes**2).sum(axis=0).max(axis=1) / self.dim


def typical(ratios: Array) -> float:
    """Give the mean of |log ratio|, which has the relative error's rate and does not level off at small N.

    The propositions bound a quantile. By Markov's inequality, a rate of the mean is one of every quantile too.
    """
    return float(np.mean(np.abs(np.log(ratios))))


KINK = "kink, flat torus, d = 4"
CIRCLE = "smooth, circle"
CASES = {
    CIRCLE: Labels(1, _sine),
    "smooth, flat torus, d = 8": Labels(8, _sine),
    KINK: Labels(4, functools.partial(_peaked, 1)),
    "smooth, cube, d = 4": Labels(4, _parabola),
    "cusp, flat torus, d = 2": Labels(2, functools.partial(_peaked, 1 / 2), holder=1 / 2),
}
