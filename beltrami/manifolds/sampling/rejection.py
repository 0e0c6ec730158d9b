"""Exact sampling from a density, by rejection."""

from collections.abc import Callable

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.manifolds.density import Density, value_range
from beltrami.manifolds.submanifold import Submanifold

_MAX_BATCH = 1 << 18
_LEAST_ACCEPTANCE = 1e-5


def draw(density: Density, count: int, rng: np.random.Generator, quasi: bool = False) -> Array:
    """Coordinates of ``count`` points: independent, or from a scrambled Sobol' sequence."""
    manifold: Submanifold = density.manifold
    height = density._over_cube
    even = height.expression.is_number
    if even and not quasi:
        return manifold._propose(count, rng)
    sequence = _sobol(manifold.dim + 1, rng) if quasi else None
    ceiling = value_range(height)[1] * (1 + 1e-6)
    batches: list[Array] = []
    accepted = proposed = 0
    while accepted < count:
        size = min(int(1.1 * (count - accepted) * (proposed + 1) / (accepted + 1)) + 16, _MAX_BATCH)
        if sequence is None:
            proposals, levels = manifold._propose(size, rng), rng.random(size)
        else:
            cube = sequence(size)
            proposals, levels = manifold._from_cube(cube[:, :-1]), cube[:, -1] * (not even)
        heights = height.at_coordinates(proposals)
        if heights.min() < 0:
            raise InputError(f"the density {density} is not positive: it falls to {heights.min():.3g}")
        if heights.max() > ceiling:  # the search missed a peak, so the points so far are biased
            ceiling, batches, accepted, proposed = 2 * heights.max(), [], 0, 0
            continue
        batches.append(proposals[ceiling * levels < heights])
        accepted, proposed = accepted + len(batches[-1]), proposed + len(heights)
        if (accepted + 20) < _LEAST_ACCEPTANCE * proposed:
            raise InputError(f"the density {density} is too sharply peaked to sample by rejection")
    return np.concatenate(batches)[:count]


def _sobol(dim: int, rng: np.random.Generator) -> Callable[[int], Array]:
    """A function that gives at least so many further points of one scrambled Sobol' sequence."""
    from scipy.stats import qmc  # slow to import

    sequence = qmc.Sobol(dim, bits=52, rng=rng)
    return lambda count: sequence.random(1 << (count - 1).bit_length())  # it is balanced in powers of two
