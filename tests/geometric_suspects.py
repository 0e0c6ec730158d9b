"""Estimators of normals, curvatures, distances, densities and dimensions for ``check`` to judge.

``SHIPPED`` rebuilds the kinds of fault that public libraries have had.
"""

import igl
import numpy as np
import textbook
from scipy import sparse
from scipy.sparse.linalg import eigsh
from scipy.spatial import KDTree

import beltrami as bt

SURFACES = {"surfaces_only": True}


def growing(points):
    return round(len(points) ** 0.45)


def principal(points, normals):
    return textbook.jet(points, normals, 2)[1]


def mean(points, normals):
    return principal(points, normals).mean(axis=1)


def quadric(points, normals, cross=1, square=2, count=16):
    """Principal curvatures from a fit in the given tangent plane. The right factors are 1 and 2."""
    first = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    frames = np.stack([first, np.cross(normals, first), normals], axis=-1)
    u, v, height = np.moveaxis(textbook.offsets(points, count) @ frames, -1, 0)
    design = np.stack([u * u, u * v, v * v], axis=-1)
    terms = np.linalg.solve(design.mT @ design, design.mT @ height[..., None])[..., 0]
    return np.linalg.eigvalsh(-terms[:, [[0, 1], [1, 2]]] * [[2, cross], [cross, square]])


def from_discriminant(points, normals):
    """Rounding makes H² - K negative where the curvatures are equal, and the abs() is lost."""
    curvatures = quadric(points, normals).astype(np.float32)
    half_sum = curvatures.mean(axis=1, keepdims=True)
    return half_sum + [-1, 1] * np.sqrt(half_sum**2 - curvatures.prod(axis=1, keepdims=True))


def one_pass(points):
    near = points[KDTree(points).query(points, 20)[1]]
    centres = near.mean(axis=1)
    return np.linalg.eigh(near.mT @ near / 20 - centres[:, :, None] * centres[:, None])[1][:, :, 0]


def two_rows(points):
    """The null vector as the cross product of two fixed rows, one of which vanishes on a face x = constant."""
    around = textbook.offsets(points, 20)
    centred = around - around.mean(axis=1, keepdims=True)
    scatter = centred.mT @ centred
    scatter -= np.linalg.eigvalsh(scatter)[:, :1, None] * np.eye(3)
    return np.cross(scatter[:, 0], scatter[:, 1])


def upwards(points):
    normals = textbook.pca_normals(points)
    return normals * np.where(normals[:, -1:] < 0, -1, 1)


def distance(points, source):
    return textbook.graph_distance(points, source, growing(points))


def halved_near_the_source(points, source):
    answer = distance(points, source)
    return answer - np.minimum(answer, np.sort(answer)[12]) / 2


def diffusion_map(points, normalization=1):
    method = bt.DiffusionLaplacian(bt.Schedule(0.25, -1 / 3), normalization, tolerance=1e-3)
    return method.fit(points).spectrum(4).vectors


def neighbour_map(points):
    near = KDTree(points).query(points, 30)[1]
    links = sparse.csr_array((np.ones(near.size), (np.repeat(np.arange(len(points)), 30), near.ravel())))
    links = links + links.T
    values, vectors = eigsh(
        sparse.diags_array(links.sum(axis=1)) - links, 4, sigma=-0.01, v0=np.ones(len(points))
    )
    return vectors[:, np.argsort(values)]


def averaged_dimension(points, count=20, counted=19):
    gaps = KDTree(points).query(points, count + 1)[0][:, 1:]
    return counted / np.log(gaps[:, -1:] / gaps[:, :-1]).sum(axis=1).mean()


def wide_quadric(points, normals):
    return quadric(points, normals, count=len(points) // 60).mean(axis=1)


def cotangent_mean(points, faces, normals):
    """The mean curvature vector along the normal. A boundary vertex lacks half its cell."""
    return (
        -np.vecdot(igl.cotmatrix(points, faces) @ points, normals)
        / igl.massmatrix(points, faces).diagonal()
        / 2
    )


def angle_defect(points, faces):
    return igl.gaussian_curvature(points, faces)


def without_boundary_term(points, normals):
    """It takes the neighbours' centroid to lie on the normal, which at a boundary it does not."""
    around = textbook.offsets(points, 20)
    lean = np.linalg.norm(around.mean(axis=1), axis=1) / np.linalg.norm(around, axis=2).max(axis=1)
    reach = textbook.offsets(points, 200)
    is_one_sided = np.linalg.norm(reach.mean(axis=1), axis=1) > 0.3 * np.linalg.norm(reach, axis=2).max(
        axis=1
    )
    return mean(points, normals) + 5 * lean * is_one_sided


# Each name has its estimator, its quantity, and the settings of its check.
SOUND = {
    "PCA normals": (textbook.pca_normals, "normals", {}),
    "normals that all point up": (upwards, "normals", {}),
    "PCA tangents": (textbook.pca_tangents, "tangents", {}),
    "a jet's mean curvature": (mean, "mean-curvature", {}),
    "a jet's Gaussian curvature": (
        lambda x, normals: principal(x, normals).prod(axis=1),
        "gaussian-curvature",
        {},
    ),
    "a quadric": (quadric, "principal-curvatures", {}),
    "graph distance": (distance, "distance", {}),
    "the density of neighbours": (lambda x: textbook.neighbour_density(x, growing(x)), "density", SURFACES),
    "dimension at each point": (lambda x: textbook.likely_dimension(x, growing(x)), "dimension", {}),
    "one dimension": (averaged_dimension, "dimension", {}),
    "a diffusion map": (diffusion_map, "eigenvectors", {"sizes": [500, 2000, 8000]}),
}
# And here the causes too.
SHIPPED = {
    "a doubled cross term": (
        lambda x, normals: quadric(x, normals, cross=2),
        "principal-curvatures",
        {},
        ["a wrong term in the fit"],
    ),
    "a lost cross term": (
        lambda x, normals: quadric(x, normals, cross=0).prod(axis=1),
        "gaussian-curvature",
        {},
        ["breaks a law"],
    ),
    "a halved square term": (
        lambda x, normals: quadric(x, normals, square=1),
        "principal-curvatures",
        {},
        ["a wrong term in the fit"],
    ),
    "an angle defect": (angle_defect, "gaussian-curvature", {}, ["integrated for pointwise"]),
    "largest first": (
        lambda x, normals: principal(x, normals)[:, ::-1],
        "principal-curvatures",
        {},
        ["swapped curvatures"],
    ),
    "the sign of H": (lambda x, normals: -mean(x, normals), "mean-curvature", {}, ["opposite sign"]),
    "a lost abs()": (from_discriminant, "principal-curvatures", {}, ["no answer"]),
    "an abs() too many": (
        lambda x, normals: np.sort(np.abs(principal(x, normals))),
        "principal-curvatures",
        {},
        ["unsigned curvatures"],
    ),
    "one-sided at a boundary": (
        without_boundary_term,
        "mean-curvature",
        {"require": "boundary", "sizes": [2000, 4000, 8000]},
        ["wrong at a boundary"],
    ),
    "thin triangles": (
        lambda x, faces, normals: mean(x, normals),
        "mean-curvature",
        {"require": "scan-lines"},
        ["wrong on thin triangles"],
    ),
    "a one-pass covariance": (one_pass, "normals", {}, ["wrong far from the origin"]),
    "two fixed rows": (two_rows, "normals", {}, ["wrong on flat faces or grids"]),
    "opposite faces alike": (upwards, "normals", {"require": "orientation"}, ["flipped normals"]),
    "half near the source": (halved_near_the_source, "distance", {}, ["wrong near the source"]),
    "a map that is not normalised": (
        lambda x: diffusion_map(x, 0),
        "eigenvectors",
        {"sizes": [500, 2000, 8000], "cases": [bt.Case(bt.Circle(), "exp(y)")]},
        ["depends on density"],
    ),
    "k for k - 1": (lambda x: averaged_dimension(x, 10, 10), "dimension", {}, ["off by one in k"]),
}
BROKEN = {
    "the largest eigenvector": (
        lambda x: textbook.principal_axes(x)[:, :, -1],
        "normals",
        {},
        ["the wrong eigenvector"],
    ),
    "the least two eigenvectors": (
        lambda x: textbook.principal_axes(x)[:, :, :2].mT,
        "tangents",
        SURFACES,
        ["the wrong eigenvector"],
    ),
    "rows for columns": (lambda x: textbook.principal_axes(x)[:, 0], "normals", {}, ["breaks a law"]),
    "the size of H": (
        lambda x, normals: np.abs(mean(x, normals)),
        "mean-curvature",
        {},
        ["unsigned curvatures"],
    ),
    "normals as they come": (
        lambda x: mean(x, textbook.pca_normals(x)),
        "mean-curvature",
        {},
        ["wrong signs"],
    ),
    "the sum for the mean": (
        lambda x, normals: 2 * mean(x, normals),
        "mean-curvature",
        {},
        ["a missing factor"],
    ),
    "the largest for the mean": (
        lambda x, normals: principal(x, normals)[:, 1],
        "mean-curvature",
        {},
        ["another curvature"],
    ),
    "a fixed share": (
        wide_quadric,
        "mean-curvature",
        {"sizes": [1000, 4000, 16000]},
        ["does not shrink its bandwidth"],
    ),
    "cotangents at points": (cotangent_mean, "mean-curvature", {}, ["variance grows"]),
    "chords": (
        lambda x, source: np.linalg.norm(x - x[source], axis=1),
        "distance",
        {},
        ["straight-line distance"],
    ),
    "ten neighbours' paths": (
        lambda x, source: textbook.graph_distance(x, source, 12),
        "distance",
        SURFACES,
        ["paths zigzag"],
    ),
    "rows counted from 1": (lambda x, source: distance(x, source - 1), "distance", {}, ["the wrong source"]),
    "squared distances": (lambda x, source: distance(x, source) ** 2, "distance", {}, ["a wrong power"]),
    "a count for a density": (
        lambda x: len(x) * textbook.neighbour_density(x, growing(x)),
        "density",
        SURFACES,
        ["a missing factor"],
    ),
    "balls in space": (
        lambda x: textbook.neighbour_density(x, growing(x)) ** 1.5,
        "density",
        SURFACES,
        ["uses the ambient dimension"],
    ),
    "twenty neighbours' density": (
        lambda x: textbook.neighbour_density(x, 20),
        "density",
        SURFACES,
        ["variance grows"],
    ),
    "the ambient dimension": (
        lambda x: averaged_dimension(x) + 1,
        "dimension",
        {},
        ["uses the ambient dimension"],
    ),
    "a curvature plus a half": (
        lambda x, normals: mean(x, normals) + 0.5,
        "mean-curvature",
        {},
        ["a constant offset"],
    ),
    "a map of neighbours": (
        neighbour_map,
        "eigenvectors",
        {"sizes": [500, 2000, 8000]},
        ["depends on density"],
    ),
}
