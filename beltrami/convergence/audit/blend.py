"""Patches blended into one function of space, with its first two derivatives. These loops are compiled."""

from typing import NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami.convergence.audit.heights import POWERS, TERMS, TOP, along, raise_to_powers, squared_distance
from beltrami.convergence.audit.patches import Patches

_DECAY = 5  # of a patch's Gaussian weight at its rim, where it is cut off at under 1%


class Jets(NamedTuple):
    """Values, (n, channels), gradients, (n, channels, 3), and Hessians, (n, channels, 3, 3)."""

    values: Array
    gradients: Array
    hessians: Array


@compiled
def patch_normals(patches: Patches, points: Array, rows: Indices, chosen: Indices) -> Array:
    """Give each chosen patch's unit normal below the point of its row."""
    normals = np.empty((len(rows), 3))
    jet = np.empty(6)
    u = np.empty(TOP)
    v = np.empty(TOP)
    for pair in range(len(rows)):
        patch = chosen[pair]
        raise_to_powers(along(points, rows[pair], patches.origins, patches.axes, patch, 0), u)
        raise_to_powers(along(points, rows[pair], patches.origins, patches.axes, patch, 1), v)
        _polynomial(patches.coefficients[patch, 0], TERMS[int(patches.degrees[patch, 0])], u, v, jet)
        axes = patches.axes[patch]
        for i in range(3):
            normals[pair, i] = axes[2, i] - jet[1] * axes[0, i] - jet[2] * axes[1, i]
        length = np.sqrt(normals[pair, 0] ** 2 + normals[pair, 1] ** 2 + normals[pair, 2] ** 2)
        for i in range(3):
            normals[pair, i] /= length
    return normals


def blended(
    patches: Patches, group: int, points: Array, starts: Indices, chosen: Indices, shares: Array
) -> Jets:
    """Give Σ w g / Σ w over each point's patches, where w is a patch's share times a Gaussian about its centre.

    For the shape, g is the height above the patch, turned over where the share is negative. For the functions, it
    is their values on the patch. A point with no patch gets NaN.
    """
    values, gradients, hessians = _sums(patches, group, points, starts, chosen, shares)
    total = np.where(values[:, :1] > 0, values[:, :1], np.nan)
    value = values[:, 1:] / total
    gradient = (gradients[:, 1:] - value[..., None] * gradients[:, :1]) / total[..., None]
    cross = gradient[..., None] * gradients[:, :1, None]
    hessian = hessians[:, 1:] - value[..., None, None] * hessians[:, :1] - cross - cross.mT
    return Jets(value, gradient, hessian / total[..., None, None])


@compiled
def _sums(
    patches: Patches, group: int, points: Array, starts: Indices, chosen: Indices, shares: Array
) -> tuple[Array, Array, Array]:
    """Sum the jets of w, as the first channel, and of w g."""
    channels = patches.coefficients.shape[1] - 1 if group else 1
    values = np.zeros((len(points), 1 + channels))
    gradients = np.zeros((len(points), 1 + channels, 3))
    hessians = np.zeros((len(points), 1 + channels, 3, 3))
    jet = np.empty(6)
    u = np.empty(TOP)
    v = np.empty(TOP)
    lean = np.empty(3)
    slope = np.empty(3)
    for row in range(len(points)):
        for pair in range(starts[row], starts[row + 1]):
            patch = chosen[pair]
            axes = patches.axes[patch]
            rate = _DECAY / patches.squares[patch]
            weight = abs(shares[pair]) * np.exp(-rate * squared_distance(points, row, patches.centres, patch))
            for i in range(3):  # the gradient of log w
                lean[i] = -2 * rate * (points[row, i] - patches.centres[patch, i])
            raise_to_powers(along(points, row, patches.origins, patches.axes, patch, 0), u)
            raise_to_powers(along(points, row, patches.origins, patches.axes, patch, 1), v)
            for channel in range(1 + channels):
                if channel:
                    count = TERMS[int(patches.degrees[patch, group])]
                    _polynomial(patches.coefficients[patch, group + channel - 1], count, u, v, jet)
                else:
                    jet.fill(0)
                    jet[0] = 1
                is_height = channel > 0 and group == 0
                signed = -weight * np.sign(shares[pair]) if is_height else weight
                value = jet[0] - is_height * along(points, row, patches.origins, patches.axes, patch, 2)
                values[row, channel] += signed * value
                for i in range(3):
                    slope[i] = jet[1] * axes[0, i] + jet[2] * axes[1, i] - is_height * axes[2, i]
                    gradients[row, channel, i] += signed * (slope[i] + value * lean[i])
                for i in range(3):
                    first = jet[3] * axes[0, i] + jet[4] * axes[1, i]
                    second = jet[4] * axes[0, i] + jet[5] * axes[1, i]
                    for j in range(3):
                        own = first * axes[0, j] + second * axes[1, j]
                        mixed = slope[i] * lean[j] + lean[i] * slope[j]
                        window = lean[i] * lean[j] - 2 * rate * (i == j)
                        hessians[row, channel, i, j] += signed * (own + mixed + value * window)
    return values, gradients, hessians


@inlined
def _polynomial(coefficients: Array, count: int, u: Array, v: Array, jet: Array) -> None:
    """Fill ``jet`` with h, h_u, h_v, h_uu, h_uv and h_vv, from the powers of u and v."""
    for k in range(6):
        jet[k] = 0.0
    for term in range(count):
        a = POWERS[term, 0]
        b = POWERS[term, 1]
        c = coefficients[term]
        du = a * u[max(a - 1, 0)]
        dv = b * v[max(b - 1, 0)]
        jet[0] += c * u[a] * v[b]
        jet[1] += c * du * v[b]
        jet[2] += c * u[a] * dv
        jet[3] += c * a * (a - 1) * u[max(a - 2, 0)] * v[b]
        jet[4] += c * du * dv
        jet[5] += c * u[a] * b * (b - 1) * v[max(b - 2, 0)]
