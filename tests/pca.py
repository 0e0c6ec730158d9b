"""Normals by principal components, and their error, in plain NumPy."""

import numpy as np
from scipy.spatial import KDTree


def pca(neighbors):
    def normals(points):
        near = points[KDTree(points).query(points, min(neighbors, len(points)))[1]]
        near = near - near.mean(axis=1, keepdims=True)
        return np.linalg.eigh(near.mT @ near)[1][:, :, 0]

    return normals


def noisy_ball(size, noise, rng, radius=1):
    """Give the points and their exact normals."""
    normals = rng.normal(size=(size, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return radius * normals + noise * rng.normal(size=(size, 3)), normals


def degrees(normals, exact):
    return np.degrees(np.arccos(np.minimum(np.abs(np.vecdot(normals, exact)), 1)))
