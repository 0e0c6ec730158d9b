"""The shipped regulariser against the derivative energies of its interpolants, each on its own neighbourhood."""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.inference import judge
from beltrami.estimators.regularizers import GaussianRegularizer
from beltrami.plotting.panel import Panel

_POINTS = 30
_NEIGHBORS = 4
_ORDERS = 40  # each is about half the one before
_SIGMAS = (1.0, 0.7, 0.5, 0.35)  # in spacings
_FEW_ORDERS = 2
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(400)


def _energies(centres: Array, rest: Array, sigma: float) -> Array:
    """Give c_k ∫|Dᵏq|² for each k, for the Gaussian interpolant q of the rest, out to a spacing past its centres."""
    amounts = np.linalg.solve(np.exp(-(((centres[:, None] - centres) / sigma) ** 2)), rest)
    half = np.ptp(centres) / 2 + 1
    u = (centres.min() - 1 + half * (1 + _NODES[:, None]) - centres) / sigma
    # Hermite's recurrence, scaled by √(4ᵏ k!), gives √c_k Dᵏ of each Gaussian but for a sign and a common factor.
    before = np.zeros_like(u)
    current = np.exp(-(u**2))
    energies = np.empty(_ORDERS)
    for k in range(_ORDERS):
        energies[k] = half * _WEIGHTS @ (current @ amounts) ** 2 / (math.sqrt(math.pi) * sigma)
        before, current = current, (u * current - math.sqrt(k) / 2 * before) / math.sqrt(k + 1)
    return energies


def _misses(sigma: float, rng: np.random.Generator) -> dict[str, float]:
    x = np.arange(_POINTS) + rng.uniform(-0.2, 0.2, _POINTS)
    values = np.sin(x / 2)
    regularizer = GaussianRegularizer(1, sigma=sigma, ridge=1e-12, neighbors=_NEIGHBORS, dim=1)
    shipped = regularizer.fit(x[:, None]).penalty(values)
    energies = np.zeros(_ORDERS)
    for centre, value in zip(x, values, strict=True):
        members = np.argsort(np.abs(x - centre))[: _NEIGHBORS + 1]
        steps = x[members] - centre
        rises = values[members] - value
        energies += _energies(steps, rises - steps * (steps @ rises) / (steps @ steps), sigma)
    return {
        "all": abs(energies.sum() / shipped - 1),
        "few": abs(energies[: _FEW_ORDERS + 1].sum() / shipped - 1),
    }


@claim(
    "The regulariser's local energies approximate the stabilised energy: the series of derivative energies of each "
    "interpolant, over its neighbourhood alone. Their distance falls faster than σ.",
    title="the stabilised energy on the shipped regulariser",
    formula=r"f^T G f \approx \sum_i \sum_{k \geq 0} c_k \int_{U_i} |D^k q^i|^2 dx",
    source="After Kim et al., supplement, eq. 20 and 25",
    assumptions="The main paper, which defines the stabilised energy, was not read; this is our reading of "
    "the supplement, "
    "with the series from k = 0. The points lie on a line, and the ridge is negligible. The default σ is a "
    "neighbourhood's "
    "whole radius, far above these, and nothing is claimed for it.",
    group="regularizer",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def stabilised_energy(run: Run) -> Evidence:
    """On 30 jittered points with four neighbours, the relative distance between fᵀGf and 40 terms of the series, by
    quadrature out to one spacing past each neighbourhood, must have a slope in σ of at least 2, and be under 1e-3 at
    σ = 0.35 spacings. With the terms up to k = 2 alone it must miss that."""
    curves = run.replicate("stabilised", _misses, _SIGMAS, 4)
    yield judge.at_least("the slope in σ", curves["all"].slope(), 2)
    yield judge.agrees("at the least σ", curves["all"].last, 0, 1e-3)
    yield judge.control(judge.agrees("the terms up to k = 2", curves["few"].last, 0, 1e-3))
    series = [curves["all"].series("40 terms"), curves["few"].series("up to k = 2")]
    yield Panel("From the shipped energy", "σ, in spacings", "relative distance", series)
