"""The repair of an answer that was integrated over each point's cell, which Laplacians and curvatures share."""

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.measure.quantity import Trial


def per_area(trial: Trial, factor: float) -> Array:
    """Divide an answer by the area that belongs to each point, and multiply it by a factor."""
    sample = trial.sample
    if sample.faces is None:
        areas = 1 / (len(sample) * sample.density(sample))
    else:
        first, second, third = np.moveaxis(sample.points[sample.faces], 1, 0)
        sides = np.stack([second - first, third - first], axis=1)
        triangles = np.sqrt(np.linalg.det(sides @ sides.mT)) / 2
        areas = np.bincount(sample.faces.ravel(), np.repeat(triangles, 3), len(sample)) / 3
    return np.asarray(factor * (trial.answer.T / areas).T)
