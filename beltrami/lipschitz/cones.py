"""Many second-order cones u₀ ≥ ‖u₁‖ at once, in Nesterov and Todd's scaling. A cone is a column of an array.

The formulas are those of Alizadeh and Goldfarb, "Second-order cone programming" (2003).
"""

import numpy as np

from beltrami._core.arrays import Array


def determinant(u: Array) -> Array:
    norm = np.sqrt(_dot(u[1:], u[1:]))
    return np.asarray((u[0] - norm) * (u[0] + norm))


def reflect(u: Array) -> Array:
    """Ju. Divided by the determinant, it is the inverse of u."""
    return np.concatenate([u[:1], -u[1:]])


def product(u: Array, v: Array) -> Array:
    """Jordan's."""
    return np.concatenate([_dot(u, v)[None], u[0] * v[1:] + v[0] * u[1:]])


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
        w = self._axis
        head = _dot(w, u)
        result = u + w * ((head + u[0]) / (1 + w[0]))
        result[0] = head
        result *= self._shrink
        return result

    def inverse_square(self) -> Array:
        """W⁻², (q, q, cones)."""
        signs = np.diag([1.0] + [-1.0] * (len(self._axis) - 1))
        return np.asarray(self._shrink**2 * (2 * self._axis[:, None] * self._axis - signs[:, :, None]))

    def divide(self, u: Array) -> Array:
        """The v whose product with ``point`` is u."""
        head = self._form(u) / self._determinant
        result = (u - self.point * head) / self.point[0]
        result[0] = head
        return np.asarray(result)

    def reach(self, step: Array) -> float:
        """The largest multiple of ``step`` that can be added to ``point`` without leaving a cone."""
        linear = self._form(step) / self._determinant
        square = (step[0] ** 2 - _dot(step[1:], step[1:])) / self._determinant
        return 1 / max(float(np.max(np.sqrt(np.maximum(linear**2 - square, 0)) - linear)), 1e-300)

    def _form(self, u: Array) -> Array:
        return np.asarray(self.point[0] * u[0] - _dot(self.point[1:], u[1:]))


def _dot(u: Array, v: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", u, v))
