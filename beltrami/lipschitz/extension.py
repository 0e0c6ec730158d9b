"""Values at new points: each is the one that is least steep towards its neighbours (Kirszbraun's choice)."""

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.compiled import compiled


@compiled
def extend(values: Array, members: Indices, distances: Array) -> Array:
    """The v with the least max_j ‖v - values_j‖ / d_j, for each row of neighbours j. A d may be infinite.

    If any value keeps the constant towards these neighbours, this one does.
    """
    result = np.empty((len(members), values.shape[1]))
    for i in range(len(members)):
        near, reach = values[members[i]], distances[i]
        if reach.min() == 0:
            result[i] = near[reach.argmin()]
        elif values.shape[1] == 1:
            result[i, 0] = _between_steepest_pair(near, reach)
        else:
            _lawson(near, reach, result[i])
    return result


@compiled
def _between_steepest_pair(near: Array, reach: Array) -> float:
    steepest, value = 0.0, near[reach.argmin(), 0]
    for j in range(len(near)):
        for k in range(len(near)):
            if near[j, 0] - near[k, 0] > steepest * (reach[j] + reach[k]):
                steepest = (near[j, 0] - near[k, 0]) / (reach[j] + reach[k])
                value = near[k, 0] + steepest * reach[k]
    return float(value)


@compiled
def _lawson(near: Array, reach: Array, centre: Array) -> None:
    """Reweighted means. The weighted mean of the squared slopes bounds the optimum from below."""
    weights, squares = np.ones(len(near)), np.empty(len(near))
    for _ in range(2000):
        total = level = mass = 0.0
        centre[:] = 0
        for j in range(len(near)):
            pull = weights[j] / reach[j] ** 2
            total, mass = total + pull, mass + weights[j]
            for column in range(len(centre)):
                centre[column] += pull * near[j, column]
        for column in range(len(centre)):
            centre[column] /= total
        for j in range(len(near)):
            squares[j] = 0.0
            for column in range(len(centre)):
                squares[j] += ((centre[column] - near[j, column]) / reach[j]) ** 2
            level += weights[j] * squares[j] / mass
        if squares.max() <= 1.002 * level:
            break
        for j in range(len(near)):
            weights[j] = max(weights[j] / mass * np.sqrt(squares[j] / level), 1e-100)
