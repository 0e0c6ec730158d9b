"""Points as a line scanner gives them: close together along lines that are far apart."""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami.manifolds.density import Density
from beltrami.manifolds.sampling.surface_patches import patches_of
from beltrami.manifolds.unit_cube.grids import apportion, lattice, midpoints

_NODES = 256  # on a line, between which its mass is taken to be even
_FEWEST_LINES = 2  # on a patch; one line would be a curve


def scan_lines(size: int, density: Density, stretch: float, rng: np.random.Generator) -> Array:
    """Give the coordinates of points on lines that are ``stretch`` times as far apart as their points.

    Each line holds the mass of the strip around it, so the cloud follows the density. It starts at a random phase.
    """
    gap = math.sqrt(density.manifold.volume * stretch / size)
    lines = []
    masses = []
    for patch in patches_of(density.manifold, "scan lines"):
        count = max(round(patch.lengths[1] / gap), _FEWEST_LINES)
        widths = np.diff(patch.evenly_across(np.linspace(0, 1, count + 1)))
        heights = patch.evenly_across(midpoints(count))
        elements = patch.mass_element(lattice(midpoints(_NODES), heights), density).reshape(_NODES, count)
        for height, width, element in zip(heights, widths, elements.T, strict=True):
            lines.append((patch, height, np.append(0, element.cumsum()) / element.sum()))
            masses.append(width * element.mean())
    coordinates = []
    for (patch, height, distribution), count in zip(lines, apportion(size, np.array(masses)), strict=True):
        quantiles = (np.arange(count) + rng.random()) / max(count, 1)
        along = np.interp(quantiles, distribution, np.linspace(0, 1, _NODES + 1))
        coordinates.append(patch.coordinates(lattice(along, np.array([height]))))
    return np.vstack(coordinates)
