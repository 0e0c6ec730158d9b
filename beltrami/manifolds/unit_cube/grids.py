"""Regular grids in the unit cube."""

import math
from collections.abc import Callable

import numpy as np

from beltrami._core.arrays import Array


def grid(count: int, sides: Array) -> Array:
    """The centres of exactly ``count`` cells of equal volume.

    They are about as long as wide in a box with these sides. Where the count has no fitting factors, some rows
    hold one point more than others, and are that much thicker.
    """
    if len(sides) == 1:
        return (np.arange(count)[:, None] + 0.5) / count
    rows = min(max(round(sides[0] * math.pow(count / np.prod(sides), 1 / len(sides))), 1), count)
    edges = np.arange(rows + 1) * count // rows
    layers = {size: grid(size, sides[1:]) for size in set(np.diff(edges))}
    heights = np.repeat((edges[1:] + edges[:-1]) / (2 * count), np.diff(edges))
    return np.column_stack([heights, np.concatenate([layers[size] for size in np.diff(edges)])])


def side_lengths(chart: Callable[[Array], Array], dim: int) -> Array:
    """How long the image of each axis of the cube typically is."""
    cube, step = np.random.default_rng(0).uniform(0.01, 0.99, (256, dim)), 1e-6
    moves = [np.linalg.norm(chart(cube + step * axis) - chart(cube), axis=1) for axis in np.eye(dim)]
    return np.asarray(np.median(moves, axis=1) / step)


def midpoints(count: int) -> Array:
    """Give the centres of so many equal parts of the unit interval."""
    return (np.arange(count) + 0.5) / count


def lattice(along: Array, across: Array) -> Array:
    """Give every pair of the two coordinates, with the second running faster."""
    return np.stack(np.meshgrid(along, across, indexing="ij"), axis=-1).reshape(-1, 2)


def apportion(total: int, weights: Array) -> list[int]:
    """Divide a count in proportion to the weights."""
    ends = np.round(total * np.append(0, weights.cumsum()) / weights.sum())
    return [int(count) for count in np.diff(ends)]
