"""The papers' formulas, written out with no thought for speed and no code from the package."""

import numpy as np
from scipy import linalg


def relative_error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


def _kernel_row(points, z, t):
    return np.exp(-np.sum((points - z) ** 2, axis=1, dtype=np.longdouble) / (4 * t))


def definition_2_weights(points, t, weights=None, at=None):
    """W(z, x_n) of Cerviño et al., one row a target."""
    size = len(points)
    weights = np.ones(size) if weights is None else weights
    degrees = [
        np.delete(weights * _kernel_row(points, x, t), n).sum() / (size - 1) for n, x in enumerate(points)
    ]
    rows = []
    for z in points if at is None else at:
        kernel = _kernel_row(points, z, t)
        rows.append(kernel / (t * np.sqrt(np.mean(weights * kernel) * np.array(degrees))))
    return np.array(rows)


def definition_2(points, values, t, weights=None, at=None, at_values=None):
    W = definition_2_weights(points, t, weights, at) * (1 if weights is None else weights)
    centres = values if at is None else at_values
    return np.array([np.mean(row * (values - f)) for row, f in zip(W, centres, strict=True)], float)


def kim_fit(coordinates, rises):
    """The gradient and Hessian from eq. 1-4 of Kim et al., in two dimensions."""
    u, v = coordinates.T
    a1, a2, b11, b12, b22 = np.linalg.lstsq(np.column_stack([u, v, u * u, u * v, v * v]), rises)[0]
    return np.array([a1, a2]), np.array([[2 * b11, b12], [b12, 2 * b22]])


def torus_eigenvalues(R, r, count):
    """By separation of variables: for each turn number m, Galerkin's method in the tube angle's harmonics."""
    angle, k = np.linspace(0, 2 * np.pi, 256, endpoint=False)[:, None], np.arange(1, 25)
    basis = np.hstack([np.ones_like(angle), np.cos(k * angle), np.sin(k * angle)])
    slopes = np.hstack([0 * angle, -k * np.sin(k * angle), k * np.cos(k * angle)]) / r
    rho, values = R + r * np.cos(angle), []
    for m in range(-12, 13):
        stiffness = slopes.T @ (rho * slopes) + m**2 * basis.T @ (basis / rho)
        values += list(linalg.eigh(stiffness, basis.T @ (rho * basis))[0])
    return np.sort(values)[:count]


def _squares(points):
    return np.sum((points[:, None] - points) ** 2, axis=2)


def diffusion_matrix(points, t, normalization):
    """The generator (P - I)/t of Coifman and Lafon."""
    kernel = np.exp(-_squares(points) / (4 * t))
    degrees = kernel.sum(axis=1) ** normalization
    kernel /= np.outer(degrees, degrees)
    return (kernel / kernel.sum(axis=1, keepdims=True) - np.eye(len(points))) / t


def graph_matrix(points, dim, neighbors=None, radius=None):
    """Each row is scaled so that it gives 2d for the squared distance from its own point."""
    squares = _squares(points)
    arcs = 1.0 * (squares <= (radius**2 if radius else np.sort(squares)[:, [neighbors]]))
    weights = (arcs + arcs.T) / 2
    return 2 * dim * (weights - np.diag(weights.sum(axis=1))) / np.sum(weights * squares, axis=1)[:, None]
