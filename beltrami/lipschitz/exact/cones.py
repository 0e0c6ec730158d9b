"""Many second-order cones u₀ ≥ ‖u₁‖ at once, in Nesterov and Todd's scaling. A cone is a column of an array."""

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.machine.compiled import compiled, inlined


def determinant(u: Array) -> Array:
    norm = np.sqrt(_dot(u[1:], u[1:]))
    return np.asarray((u[0] - norm) * (u[0] + norm))


def reflect(u: Array) -> Array:
    """Ju. Divided by the determinant, it is the inverse of u."""
    return np.concatenate([u[:1], -u[1:]])


def product(u: Array, v: Array) -> Array:
    """Jordan's."""
    return np.concatenate([_dot(u, v)[None], u[0] * v[1:] + v[0] * u[1:]])


def pull_between(u: Array, low: float, high: float) -> Array:
    """What moves the eigenvalues u₀ ± ‖u₁‖ towards [low, high], lowering none by more than ``high``."""
    norm = np.sqrt(_dot(u[1:], u[1:]))
    upper, lower = (
        np.maximum(np.clip(value, low, high) - value, -high) for value in (u[0] + norm, u[0] - norm)
    )
    return np.concatenate([(upper + lower)[None] / 2, u[1:] * ((upper - lower) / (2 * norm + 1e-300))])


class Scaling:
    """The W that takes a slack s and its multiplier z to one ``point``, W⁻¹s = Wz."""

    def __init__(self, s: Array, z: Array) -> None:
        s_size, z_size = np.sqrt(determinant(s)), np.sqrt(determinant(z))
        self._determinant = s_size * z_size
        self._axis = (z / z_size + reflect(s) / s_size) / np.sqrt(2 + 2 * _dot(s, z) / self._determinant)
        self._shrink = np.sqrt(z_size / s_size)
        self.point = self.inverse(s)

    def inverse(self, u: Array) -> Array:
        """W⁻¹u: a Lorentz boost, and a change of size."""
        return _boost(self._axis, self._shrink, np.ascontiguousarray(u), np.empty(u.shape))

    def inverse_square(self) -> Array:
        """W⁻², (q, q, cones)."""
        size, axis = self._shrink**2, self._axis
        blocks = (2 * size * axis)[:, None] * axis
        for k in range(len(axis)):
            blocks[k, k] += size if k else -size
        return np.asarray(blocks)

    def divide(self, u: Array) -> Array:
        """The v whose product with ``point`` is u."""
        head = (self.point[0] * u[0] - _dot(self.point[1:], u[1:])) / self._determinant
        result = (u - self.point * head) / self.point[0]
        result[0] = head
        return np.asarray(result)

    def reach(self, step: Array) -> float:
        """The largest multiple of ``step`` that can be added to ``point`` without leaving a cone."""
        return _reach(self.point, self._determinant, step)


def _dot(u: Array, v: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", u, v))


@compiled
def _boost(axis: Array, shrink: Array, u: Array, result: Array) -> Array:
    for j in range(len(shrink)):
        head = axis[0, j] * u[0, j] + _tails(axis, u, j)
        result[0, j], factor = shrink[j] * head, (head + u[0, j]) / (1 + axis[0, j])
        for k in range(1, len(u)):
            result[k, j] = shrink[j] * (u[k, j] + factor * axis[k, j])
    return result


@compiled
def _reach(point: Array, determinants: Array, step: Array) -> float:
    """The first root of the determinant along the step, which is a quadratic."""
    inverse = 1e-300
    for j in range(len(determinants)):
        linear = point[0, j] * step[0, j] - _tails(point, step, j)
        discriminant = linear**2 - determinants[j] * (step[0, j] ** 2 - _tails(step, step, j))
        bound = inverse * determinants[j] + linear
        if bound < 0 or discriminant > bound**2:
            inverse = (np.sqrt(max(discriminant, 0)) - linear) / determinants[j]
    return 1 / inverse


@inlined
def _tails(u: Array, v: Array, j: int) -> float:
    total = u[1, j] * v[1, j]
    for k in range(2, len(u)):
        total += u[k, j] * v[k, j]
    return float(total)
