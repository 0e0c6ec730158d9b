"""The steps on the multipliers: μ for the loss, and λ, with mean 1, for the gradient norm at each point."""

import math

import numpy as np

from beltrami._core.arrays import Array

_LEAST_LAMBDA = 0.02  # from which a point that was slack can soon come back


def project_to_simplex(lam: Array) -> Array:
    """The nearest vector with no negative entry and mean 1 (Wang and Carreira-Perpiñán, 2013)."""
    ranked = np.sort(lam)[::-1]
    shifts = (np.cumsum(ranked) - len(lam)) / np.arange(1, len(lam) + 1)
    return np.asarray(np.maximum(lam - shifts.max(), 0))


def additive_mu(mu: float, loss: float, epsilon: float, step: float) -> float:
    """Eq. 17."""
    return max(0.0, mu + step * (loss - epsilon))


def additive_lambda(lam: Array, squares: Array, step: float) -> Array:
    """Lines 8 and 9 of Algorithm 1, for the squared gradient norms."""
    return project_to_simplex(lam + step * squares)


def multiplicative_mu(mu: float, loss: float, epsilon: float, step: float) -> float:
    return mu * math.pow(min(max(loss / epsilon, 1 / math.e), math.e), step)


def multiplicative_lambda(lam: Array, squares: Array, step: float) -> Array:
    """Unlike the additive step it keeps the small multipliers' steps small, which damps oscillation."""
    level = float(np.mean(lam * squares))
    if level == 0:
        return lam
    grown = np.maximum(lam * np.exp(step * np.clip(squares / level - 1, -1, 1)), _LEAST_LAMBDA)
    return np.asarray(grown / grown.mean())
