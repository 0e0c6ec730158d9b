"""A blind set of 48 estimators on point clouds: 24 sound, and 24 broken by one slip each.

The set and its answers are model-labelled. A model wrote them without seeing how the checks decide, fixed the
labels by reasoning, and verified them against exact values. Each docstring says what the estimator is meant
to do, and `ANSWERS` says what is wrong with it. Ten entries are property-test cases, which are judged only on
the manifold, function and density that they name.
"""

from itertools import combinations_with_replacement
from math import gamma

import numpy as np
from scipy import linalg, ndimage, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import beltrami as bt

# Shared tools


def _size(points):
    """The root mean square distance from the centroid."""
    return np.sqrt(points.var(axis=0).sum())


def _log_count(points, factor):
    """A number of neighbours that grows with the logarithm of the number of points."""
    return int(factor * np.log(len(points)))


def _knn(points, k):
    """Distances and rows of each point's k nearest points, the first of which is itself."""
    tree = KDTree(points)
    distances, rows = np.empty((len(points), k)), np.empty((len(points), k), dtype=int)
    distances[tree.indices], rows[tree.indices] = tree.query(points[tree.indices], k)  # kinder to the cache
    return distances, rows


def _patches(points, k):
    """The rows of each point's neighbours, and their offsets from it."""
    rows = _knn(points, k)[1]
    return rows, points[rows] - points[:, None]


def _random_rows(points, count, seed=0):
    """Distinct rows, drawn at random."""
    return np.random.default_rng(seed).choice(len(points), min(int(count), len(points)), replace=False)


def _pca(offsets):
    """Each patch's variances, largest first, and its axes as rows."""
    centred = offsets - offsets.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred.mT @ centred)
    return variances[:, ::-1], np.ascontiguousarray(axes.mT[:, ::-1])


def _dimension(variances):
    """The number of directions in which a typical patch is spread."""
    return min(int(np.sum(np.median(variances / variances[:, :1], axis=0) > 0.15)), variances.shape[1] - 1)


def _tangent_frames(offsets):
    """Orthonormal rows that span each patch, in any dimension."""
    variances, axes = _pca(offsets)
    return axes[:, : _dimension(variances)]


def _surface_frames(offsets):
    """The two leading axes of each patch of a surface."""
    return _pca(offsets)[1][:, :2]


def _frames_from(normals):
    """Two orthonormal tangents for each unit normal in R^3."""
    first = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    return np.stack([first, np.cross(normals, first)], axis=1)


def _monomials(coordinates, degree):
    """The monomials up to a degree, of shape (n, terms, k), in the order 1, u, v, uu, uv, vv and so on."""
    n, k, d = coordinates.shape
    terms = [term for p in range(degree + 1) for term in combinations_with_replacement(range(d), p)]
    basis = np.ones((n, len(terms), k))
    for j, term in enumerate(terms[1:], start=1):
        np.multiply(basis[:, terms.index(term[:-1])], coordinates[..., term[-1]], out=basis[:, j])
    return basis, terms


def _scaled_basis(coordinates, degree):
    """Monomials of patches scaled to unit radius, and the divisors that restore their coefficients' units."""
    radius = np.sqrt(np.einsum("nkd,nkd->nk", coordinates, coordinates).max(axis=1))
    basis, terms = _monomials(coordinates / radius[:, None, None], degree)
    return basis, terms, radius[:, None] ** np.array([len(term) for term in terms])


def _fit(coordinates, samples, degree):
    """The coefficients of each patch's least-squares polynomial."""
    basis, _, units = _scaled_basis(coordinates, degree)
    return np.linalg.solve(basis @ basis.mT, basis @ samples[..., None])[..., 0] / units


def _second_derivatives(coefficients, d):
    """The matrix of second derivatives of each polynomial at the origin."""
    upper = np.zeros((len(coefficients), d, d))
    i, j = np.triu_indices(d)
    upper[:, i, j] = coefficients[:, 1 + d : 1 + d + len(i)]
    return upper + upper.mT


def _laplacian_weights(coordinates, degree):
    """The weights of least norm that give the Laplacian of every polynomial up to a degree."""
    basis, terms, units = _scaled_basis(coordinates, degree)
    target = np.array([2.0 if len(term) == 2 and term[0] == term[1] else 0.0 for term in terms]) / units
    return (basis.mT @ np.linalg.solve(basis @ basis.mT, target[..., None]))[..., 0]


def _gradient_weights(offsets, frames):
    """Weights of shape (n, D, k) that give the tangential gradient of a local quadratic."""
    basis, _, units = _scaled_basis(offsets @ frames.mT, 2)
    linear = slice(1, 1 + frames.shape[1])
    return frames.mT @ (np.linalg.inv(basis @ basis.mT)[:, linear] / units[:, linear, None]) @ basis


def _sparse(rows, entries):
    """The square matrix that holds each point's entries in the columns of its neighbours."""
    n, k = rows.shape
    return sparse.csr_array((entries.flatten(), rows.flatten(), np.arange(n + 1) * k), shape=(n, n))


def _outward_signs(points, normals, rows):
    """The signs that turn normals outwards, spread through the neighbours from the outermost point."""
    centred = points - points.mean(axis=0)
    root = np.linalg.norm(centred, axis=1).argmax()
    parent = csgraph.breadth_first_order(_sparse(rows, np.ones(rows.shape)), root, directed=False)[1]
    parent[parent < 0] = root
    signs = np.where(np.sum(normals * normals[parent], axis=1) < 0, -1.0, 1.0)
    while np.any(parent != root):
        signs, parent = signs * signs[parent], parent[parent]
    return signs * np.sign(normals[root] @ centred[root])


def _height_jet(offsets, axes, degree=2):
    """The polynomial that gives each patch's height along its last axis."""
    local = offsets @ axes.mT
    return _fit(local[..., :-1], local[..., -1], degree)


def _monge_curvatures(jet):
    """The mean and Gaussian curvatures of the graph of a jet, for the normal that points up."""
    p, q, r, s, t = jet[:, 1], jet[:, 2], 2 * jet[:, 3], jet[:, 4], 2 * jet[:, 5]
    w = 1 + p**2 + q**2
    return -((1 + q**2) * r - 2 * p * q * s + (1 + p**2) * t) / (2 * w**1.5), (r * t - s**2) / w**2


def _weingarten(offsets, turns, frames):
    """The symmetric map that best takes tangential offsets to the changes of the normal."""
    u, w = offsets @ frames.mT, turns @ frames.mT
    shape = np.linalg.solve(u.mT @ u, u.mT @ w)
    return (shape + shape.mT) / 2


def _shape_operators(points, normals, k):
    """The shape operator at each point of a surface in R^3, from its normals."""
    rows, offsets = _patches(points, k)
    return _weingarten(offsets, normals[rows] - normals[:, None], _frames_from(normals))


def _ball_volume(d):
    """The volume of the unit ball in d dimensions."""
    return np.pi ** (d / 2) / gamma(d / 2 + 1)


def _spread_out(points, count):
    """Some of the points, each as far as can be from those chosen before it."""
    chosen, gaps = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, cdist(points[chosen[-1:]], points, "sqeuclidean")[0])
        chosen.append(gaps.argmax())
    return points[chosen]


def _diffusion_modes(points, count):
    """The lowest modes of a density-corrected diffusion on clusters, constant first, at every point."""
    points = (points - points.mean(axis=0)) / _size(points)
    seeds = _spread_out(
        points[_random_rows(points, 40 * np.sqrt(len(points)))], int(2.5 * len(points) ** 0.5)
    )
    labels = KDTree(seeds).query(points)[1]
    mass = np.bincount(labels)
    centres = np.column_stack([np.bincount(labels, column) / mass for column in points.T])
    width = 0.75 * len(points) ** (-1 / 7)

    def kernel(places):
        return np.exp(cdist(places, centres, "sqeuclidean") / (-2 * width**2))

    affinity = kernel(centres)
    volume = mass / (affinity @ mass)
    scale = np.sqrt(volume / (affinity @ volume))
    m = len(centres)
    vectors = linalg.eigh(scale[:, None] * affinity * scale, subset_by_index=[m - count, m - 1])[1][:, ::-1]
    loads = np.column_stack([volume, scale[:, None] * vectors])
    sums = np.concatenate([kernel(points[i : i + 128]) @ loads for i in range(0, len(points), 128)])
    return sums[:, 1:] / sums[:, :1]


# Laplacians


def laplacian_tangent_quadratic(points, values):
    """The trace of the Hessian of a quadratic fitted in each PCA tangent space, in any dimension."""
    rows, offsets = _patches(points, _log_count(points, 2))
    frames = _tangent_frames(offsets)
    coefficients = _fit(offsets @ frames.mT, values[rows] - values[:, None], 2)
    return np.trace(_second_derivatives(coefficients, frames.shape[1]), axis1=1, axis2=2)


def laplacian_taylor_terms(points, values):
    """The sum of the pure second-order terms of a local Taylor fit on a surface."""
    rows, offsets = _patches(points, 22)
    coefficients = _fit(offsets @ _surface_frames(offsets).mT, values[rows] - values[:, None], 2)
    return 2 * coefficients[:, 3:5].sum(axis=1)


def laplacian_cubic_stencils(points):
    """A sparse matrix of generalised finite differences that are exact for cubics, on a surface in R^3."""
    rows, offsets = _patches(points, 22)
    frames = _frames_from(_pca(offsets)[1][:, 2])
    return _sparse(rows, _laplacian_weights(offsets @ frames.mT, 3))


def laplacian_symmetric_stencils(points):
    """A symmetric finite-difference matrix with zero row sums, ready for conjugate gradients."""
    rows, offsets = _patches(points, 20)
    matrix = _sparse(rows, _laplacian_weights(offsets @ _tangent_frames(offsets).mT, 2))
    matrix = (matrix + matrix.T) / 2
    return matrix - sparse.diags_array(matrix.sum(axis=1))


def laplacian_divergence_of_gradient(points):
    """A matrix-free operator that applies the same first-derivative stencils twice."""
    rows, offsets = _patches(points, 20)
    weights = _gradient_weights(offsets, _tangent_frames(offsets))
    partials = [_sparse(rows, weights[:, axis]) for axis in range(points.shape[1])]

    def apply(values):
        return sum(partial @ (partial @ values) for partial in partials)

    return LinearOperator((len(points), len(points)), matvec=apply, matmat=apply, dtype=float)


# Gradients and Hessians


def gradient_inverse_distance(points, values):
    """Least squares on the difference quotients towards the neighbours, in the tangent space."""
    rows, offsets = _patches(points, _log_count(points, 1.6))
    frames = _tangent_frames(offsets)
    lengths = np.linalg.norm(offsets[:, 1:], axis=2)
    directions = offsets[:, 1:] @ frames.mT / lengths[..., None]
    slopes = (values[rows[:, 1:]] - values[:, None]) / lengths
    return (frames.mT @ np.linalg.solve(directions.mT @ directions, directions.mT @ slopes[..., None]))[
        ..., 0
    ]


def gradient_ridge(points, values):
    """A linear fit in the tangent space, with a ridge that does not depend on the units."""
    rows, offsets = _patches(points, 20)
    frames = _tangent_frames(offsets)
    u = offsets @ frames.mT
    gram = u.mT @ u
    gram += 0.02 * np.trace(gram, axis1=1, axis2=2)[:, None, None] * np.eye(frames.shape[1])
    return (frames.mT @ np.linalg.solve(gram, u.mT @ (values[rows] - values[:, None])[..., None]))[..., 0]


def gradient_pseudoinverse(points, values):
    """The least-norm linear fit in ambient coordinates, which needs no tangent frames."""
    rows, offsets = _patches(points, 24)
    inverse = np.linalg.pinv(offsets.mT @ offsets, hermitian=True)
    return (inverse @ (offsets.mT @ (values[rows] - values[:, None])[..., None]))[..., 0]


def hessian_tangent_quadratic(points, values):
    """The second derivatives of a local quadratic, carried back to ambient coordinates."""
    rows, offsets = _patches(points, _log_count(points, 2.1))
    frames = _tangent_frames(offsets)
    coefficients = _fit(offsets @ frames.mT, values[rows] - values[:, None], 2)
    return frames.mT @ _second_derivatives(coefficients, frames.shape[1]) @ frames


def hessian_in_blocks(points, values):
    """Local quadratics, fitted a block of points at a time to bound the memory."""
    n, ambient = points.shape
    rows = _knn(points, 22)[1]
    hessians = np.zeros((n, ambient, ambient))
    block = 300
    for number in range(n // block):
        part = slice(number * block, (number + 1) * block)
        offsets = points[rows[part]] - points[part, None]
        frames = _tangent_frames(offsets)
        coefficients = _fit(offsets @ frames.mT, values[rows[part]] - values[part, None], 2)
        hessians[part] = frames.mT @ _second_derivatives(coefficients, frames.shape[1]) @ frames
    return hessians


# Normals and tangents


def normals_tilted_by_jet(points):
    """PCA normals, corrected by the slope of a quadratic height function."""
    offsets = _patches(points, 18)[1]
    axes = _pca(offsets)[1]
    slopes = _height_jet(offsets, axes)[:, 1 : points.shape[1]]
    return axes[:, -1] - np.einsum("nd,ndi->ni", slopes, axes[:, :-1])


def normals_random_triangles(points):
    """The area-weighted mean normal of random triangles at each point of a surface in R^3."""
    rng = np.random.default_rng()
    offsets = _patches(points, int(len(points) ** 0.25) + 6)[1][:, 1:]
    offsets = offsets[:, rng.permutation(offsets.shape[1])]
    crosses = np.cross(offsets, np.roll(offsets, 1, axis=1))
    largest = crosses[np.arange(len(points)), np.einsum("nki,nki->nk", crosses, crosses).argmax(axis=1)]
    return np.sum(crosses * np.sign(crosses @ largest[..., None]), axis=1)


def normals_running_moments(points):
    """PCA normals from first and second moments, in single precision as a shader would hold them."""
    near = points.astype(np.float32)[_knn(points, 16)[1]]
    mean = near.mean(axis=1)
    covariance = near.mT @ near / near.shape[1] - mean[:, :, None] * mean[:, None, :]
    return np.linalg.eigh(covariance)[1][:, :, 0].astype(float)


def normals_with_tie_break(points):
    """PCA normals, with a graded diagonal that separates equal eigenvalues."""
    offsets = _patches(points, 24)[1]
    offsets -= offsets.mean(axis=1, keepdims=True)
    covariance = offsets.mT @ offsets
    total = np.trace(covariance, axis1=1, axis2=2)[:, None, None]
    return np.linalg.eigh(covariance + 0.011 * total * np.diag(np.arange(points.shape[1])))[1][:, :, 0]


def tangents_kernel_pca(points):
    """PCA with Gaussian weights whose width, in units of length, shrinks as the cloud grows."""
    distances, rows = _knn(points, _log_count(points, 3))
    width = np.maximum(3 / np.sqrt(len(points)), distances[:, 10:11])
    weighted = (points[rows] - points[:, None]) * np.exp(-0.25 * (distances / width) ** 2)[..., None]
    variances, axes = np.linalg.eigh(weighted.mT @ weighted)
    return axes.mT[:, ::-1][:, : _dimension(variances[:, ::-1])]


def tangents_east_and_north(points):
    """East and north on a surface in R^3, from PCA normals, with a guard at the poles."""
    normals = _pca(_patches(points, 20)[1])[1][:, 2]
    east = np.cross([0.0, 0.0, 1.0], normals)
    east[np.abs(normals[:, 2]) > 0.95] = [1.0, 0.0, 0.0]
    return np.stack([east, np.cross(normals, east)], axis=1)


# Curvatures


def mean_curvature_propagated(points):
    """A quadratic height function on a surface in R^3, oriented by a search through the neighbours."""
    rows, offsets = _patches(points, _log_count(points, 2))
    axes = _pca(offsets)[1]
    signs = _outward_signs(points, axes[:, 2], rows[:, : _log_count(points, 1.3)])
    return signs * _monge_curvatures(_height_jet(offsets, axes))[0]


def mean_curvature_algebraic_sphere(points, normals):
    """The curvature of the sphere whose gradient best fits the normals of a growing neighbourhood."""
    rows, offsets = _patches(points, int(0.4 * len(points) ** 0.4) + 6)
    offsets -= offsets.mean(axis=1, keepdims=True)
    return np.einsum("nki,nki->n", offsets, normals[rows]) / np.einsum("nki,nki->n", offsets, offsets)


def mean_curvature_facing_out(points):
    """A quadratic height function on a surface in R^3, with each normal turned to face out."""
    offsets = _patches(points, 20)[1]
    axes = _pca(offsets)[1]
    signs = np.sign(np.sum(axes[:, 2] * (points - points.mean(axis=0)), axis=1))
    return signs * _monge_curvatures(_height_jet(offsets, axes))[0]


def mean_curvature_voxel_filtered(points, normals):
    """Half the trace of the shape operator of a surface in R^3, averaged in voxels to calm the noise."""
    raw = np.trace(_shape_operators(points, normals, 14), axis1=1, axis2=2) / 2
    cells = ((points - points.min(axis=0)) / (0.25 * _size(points))).astype(int)
    labels = np.ravel_multi_index(cells.T, cells.max(axis=0) + 1)
    return np.bincount(labels, raw)[labels] / np.bincount(labels)[labels]


def gaussian_curvature_gauss_equation(points):
    """The sum over the normal directions of the determinants of the second fundamental form of a surface."""
    offsets = _patches(points, 20)[1]
    local = offsets @ _pca(offsets)[1].mT
    jets = [_fit(local[..., :2], local[..., axis], 2) for axis in range(2, points.shape[1])]
    return np.sum([4 * jet[:, 3] * jet[:, 5] - jet[:, 4] ** 2 for jet in jets], axis=0)


def gaussian_curvature_area_ratio(points, normals):
    """The factor by which the Gauss map of a surface in R^3 scales areas."""
    return np.linalg.svd(_shape_operators(points, normals, 16), compute_uv=False).prod(axis=1)


def gaussian_curvature_on_a_subset(points):
    """Quadratic fits at a quarter of the points of a surface in R^3; the rest copy the nearest one."""
    anchors = points[: len(points) // 4]
    offsets = points[KDTree(points).query(anchors, 20)[1]] - anchors[:, None]
    curvature = _monge_curvatures(_height_jet(offsets, _pca(offsets)[1]))[1]
    return curvature[KDTree(anchors).query(points)[1]]


def principal_curvatures_weingarten(points, normals):
    """The eigenvalues of a Weingarten map fitted to the normals of a surface in R^3."""
    return np.linalg.eigvalsh(_shape_operators(points, normals, _log_count(points, 1.3)))


def principal_curvatures_closed_form(points, normals):
    """The roots of k^2 - 2 H k + K on a surface in R^3, with the discriminant kept positive."""
    offsets = _patches(points, 20)[1]
    axes = np.concatenate([_frames_from(normals), normals[:, None]], axis=1)
    mean, gaussian = _monge_curvatures(_height_jet(offsets, axes))
    gap = np.sqrt(np.maximum(mean**2 - gaussian, 0.018 * mean**2))
    return np.column_stack([mean - gap, mean + gap])


# Distances


def distance_growing_graph(points, source):
    """Shortest paths in a graph whose number of neighbours grows with the cloud."""
    distances, rows = _knn(points, int(0.8 * len(points) ** (1 / 3)) + _log_count(points, 1.2))
    return csgraph.dijkstra(_sparse(rows[:, 1:], distances[:, 1:]), directed=False, indices=source)


def distance_through_landmarks(points, source):
    """Shortest paths among random landmarks, and then one straight step to each point."""
    chosen = np.union1d(_random_rows(points, 6 * len(points) ** 0.65), [source])
    landmarks = points[chosen]
    distances, rows = _knn(landmarks, int(3 * len(chosen) ** (1 / 3)))
    graph = _sparse(rows[:, 1:], distances[:, 1:])
    reached = csgraph.dijkstra(graph, directed=False, indices=np.searchsorted(chosen, source))
    steps, nearest = KDTree(landmarks).query(points, 10)
    return np.min(reached[nearest] + steps, axis=1)


def distance_capped_graph(points, source):
    """Shortest paths on a surface in R^3, with the square root of N neighbours as far as memory allows."""
    if points.shape[1] != 3:
        raise ValueError("the points must have three coordinates")
    distances, rows = _knn(points, min(int(np.sqrt(len(points))), 8) + 1)
    return csgraph.dijkstra(_sparse(rows[:, 1:], distances[:, 1:]), directed=False, indices=source)


def distance_deferred_root(points, source):
    """Shortest paths in a neighbour graph, with the square roots put off until the end for speed."""
    rows, offsets = _patches(points, _log_count(points, 2))
    graph = _sparse(rows[:, 1:], np.einsum("nki,nki->nk", offsets, offsets)[:, 1:])
    return np.sqrt(csgraph.dijkstra(graph, directed=False, indices=source))


# Densities


def density_interpolated_neighbours(points):
    """The k-th neighbour estimate at random probes, averaged over the probes nearest to each point."""
    n = len(points)
    tree, probes = KDTree(points), points[_random_rows(points, 8 * n**0.55)]
    d = _dimension(_pca(points[tree.query(probes, 15)[1]])[0])
    k = int(1.3 * n**0.55)
    reach = tree.query(probes, [k + 1])[0][:, 0]
    at_probes = (k - 1) / ((n - 1) * _ball_volume(d) * reach**d)
    return at_probes[KDTree(probes).query(points, 5)[1]].mean(axis=1)


def density_binned_gaussian(points):
    """A Gaussian kernel estimate on a surface in R^3, by binning and filtering on a grid that refines."""
    n = len(points)
    width = 0.4 * _size(points) * n ** (-1 / 6)
    step = width / (0.75 * n**0.1)
    places = (points - points.min(axis=0)) / step + 1
    counts = np.zeros(places.max(axis=0).astype(int) + 3)
    np.add.at(counts, tuple(np.rint(places).astype(int).T), 1)
    blurred = ndimage.gaussian_filter(counts, width / step, mode="constant", truncate=5)
    per_volume = ndimage.map_coordinates(blurred, places.T, order=1) / (n * step**3)
    return per_volume * np.sqrt(2 * np.pi) * width


def density_without_duplicates(points):
    """The share of the distinct points within a shrinking ball on a surface, over the ball's area."""
    points = np.unique(points, axis=0)
    radius = 1.2 * _size(points) * len(points) ** -0.22
    counts = KDTree(points).query_ball_point(points, radius, return_length=True)
    return (counts - 1) / ((len(points) - 1) * np.pi * radius**2)


def density_sparse_kernel(points):
    """A Gaussian kernel estimate on a surface, with a shrinking width, summed over the nearest neighbours."""
    width = 0.25 * _size(points) * len(points) ** (-1 / 6)
    distances = _knn(points, 49)[0][:, 1:]
    return np.exp(-0.5 * (distances / width) ** 2).sum(axis=1) / ((len(points) - 1) * 2 * np.pi * width**2)


# Dimensions and eigenvectors


def dimension_two_neighbours(points):
    """The maximum-likelihood estimate from the ratios of the second to the first neighbour's distance."""
    distances = _knn(points, 3)[0]
    return (len(points) - 1) / np.log(distances[:, 2] / distances[:, 1]).sum()


def dimension_local_rank(points):
    """The number of each neighbourhood's variances that reach a tenth of the largest."""
    variances = _pca(_patches(points, _log_count(points, 3.5))[1])[0]
    return np.sum(variances > 0.1 * variances[:, :1], axis=1).astype(float)


def dimension_pooled_likelihood(points):
    """The estimate of Levina and Bickel, pooled over the points before it is inverted."""
    distances = _knn(points, 21)[0][:, 1:]
    return 1 / np.log(distances[:, -1:] / distances).mean()


def eigenvectors_clustered_diffusion(points):
    """The two lowest non-constant modes of a diffusion map on clusters, extended by Nystrom's formula."""
    return _diffusion_modes(points, 3)[:, 1:]


def eigenvectors_spectral_embedding(points):
    """The two slowest non-constant modes among ten of a diffusion, as coordinates for an embedding."""
    modes = _diffusion_modes(points, 10)
    return modes[:, [-2, -3]]


# Estimators for the property-test cases


def laplacian_quartic_patches(points, values):
    """Quartics fitted about random anchors on a surface; each point differentiates the nearest one."""
    anchors = points[_random_rows(points, len(points) // 6)]
    rows = KDTree(points).query(anchors, 45)[1]
    offsets = points[rows] - anchors[:, None]
    frames = _surface_frames(offsets)
    coefficients = _fit(offsets @ frames.mT, values[rows], 4)
    owner = KDTree(anchors).query(points)[1]
    u, v = np.einsum("ndi,ni->dn", frames[owner], points - anchors[owner])
    c = coefficients[owner].T
    along_u = (
        2 * c[3] + 6 * c[6] * u + 2 * c[7] * v + 12 * c[10] * u**2 + 6 * c[11] * u * v + 2 * c[12] * v**2
    )
    along_v = (
        2 * c[5] + 2 * c[8] * u + 6 * c[9] * v + 2 * c[12] * u**2 + 6 * c[13] * u * v + 12 * c[14] * v**2
    )
    return along_u + along_v


def laplacian_wide_stencils(points):
    """A matrix of quadratic stencils on a surface, which take in more neighbours as the cloud grows."""
    rows, offsets = _patches(points, int(1.2 * len(points) ** 0.25) + 9)
    return _sparse(rows, _laplacian_weights(offsets @ _surface_frames(offsets).mT, 2))


def laplacian_compact_storage(points, values):
    """Quadratic stencils on a surface, applied to values that are gathered in a compact type."""
    rows, offsets = _patches(points, 18)
    weights = _laplacian_weights(offsets @ _surface_frames(offsets).mT, 2)
    return np.sum(weights * values.astype(np.float16)[rows], axis=1)


def laplacian_umbrella(points):
    """The mean of the differences to the neighbours, scaled by their mean squared distance, as a matrix."""
    distances, rows = _knn(points, 31)
    weights = np.repeat(4 / np.sum(distances**2, axis=1, keepdims=True), rows.shape[1], axis=1)
    weights[:, 0] = -weights[:, 1:].sum(axis=1)
    return _sparse(rows, weights)


def gradient_smoothed_planes(points, values):
    """Linear fits on a surface, averaged once over the same neighbours."""
    rows, offsets = _patches(points, _log_count(points, 2))
    frames = _surface_frames(offsets)
    slopes = _fit(offsets @ frames.mT, values[rows], 1)[:, 1:]
    return np.einsum("nd,ndi->ni", slopes, frames)[rows].mean(axis=1)


def gradient_central_differences(points, values):
    """Central differences of a local cubic along the two tangent axes of a surface."""
    rows, offsets = _patches(points, 21)
    frames = _surface_frames(offsets)
    coefficients = _fit(offsets @ frames.mT, values[rows] - values[:, None], 3)
    step = 0.15
    ahead, behind = (_monomials(sign * step * np.eye(2)[None], 3)[0][0] for sign in (1, -1))
    return np.einsum("nd,ndi->ni", coefficients @ (ahead - behind) / (2 * step), frames)


def hessian_cubic_fit(points, values):
    """The second derivatives of a local cubic on a surface."""
    rows, offsets = _patches(points, 22)
    frames = _surface_frames(offsets)
    coefficients = _fit(offsets @ frames.mT, values[rows] - values[:, None], 3)
    return frames.mT @ _second_derivatives(coefficients, 2) @ frames


def hessian_gradient_of_gradient(points, values, normals):
    """The symmetric part of the surface gradient of each component of the surface gradient."""
    rows, offsets = _patches(points, 18)
    weights = _gradient_weights(offsets, _frames_from(normals))
    gradient = np.einsum("nik,nk->ni", weights, values[rows])
    jacobian = weights @ gradient[rows]
    return (jacobian + jacobian.mT) / 2


def density_disc_counts(points):
    """The share of the points within a ball whose radius, in units of length, shrinks as the cloud grows."""
    radius = 1.3 * len(points) ** -0.22
    tree = KDTree(points)
    counts = np.empty(len(points))
    counts[tree.indices] = tree.query_ball_point(points[tree.indices], radius, return_length=True)
    return (counts - 1) / ((len(points) - 1) * np.pi * radius**2)


def gaussian_curvature_quadric(points):
    """The determinant of the Hessian of a quadratic height function on a surface in R^3."""
    offsets = _patches(points, 20)[1]
    a, b, c = _height_jet(offsets, _pca(offsets)[1])[:, 3:].T
    return 4 * (a * c - b**2)


# Answers


def _entry(estimator, quantity, fault="", small=False, **case):
    """One item of ANSWERS. An estimator with no fault is sound."""
    answer = {
        "estimator": estimator,
        "quantity": quantity,
        "sound": not fault,
        "small": small,
        "fault": fault,
    }
    return estimator.__name__, answer | case


ANSWERS = dict(
    [
        _entry(laplacian_tangent_quadratic, "laplacian"),
        _entry(
            laplacian_taylor_terms,
            "laplacian",
            "It adds the coefficients of uu and uv in place of uu and vv, so the answer depends on each "
            "patch's arbitrary axes and is wrong by about its own size.",
        ),
        _entry(laplacian_cubic_stencils, "laplacian"),
        _entry(
            laplacian_symmetric_stencils,
            "laplacian",
            "Averaging the matrix with its transpose spoils the stencils' exactness for linear functions, "
            "so the error grows as the points get closer.",
        ),
        _entry(laplacian_divergence_of_gradient, "laplacian"),
        _entry(gradient_inverse_distance, "gradient"),
        _entry(
            gradient_ridge,
            "gradient",
            "The ridge is a fixed share of the Gram matrix's trace and never fades, so on a surface the "
            "gradient stays about 4% too short.",
            small=True,
        ),
        _entry(
            gradient_pseudoinverse,
            "gradient",
            "The default cutoff of the pseudoinverse keeps the normal direction, so the answer has a large "
            "normal component that does not fade.",
        ),
        _entry(hessian_tangent_quadratic, "hessian"),
        _entry(
            hessian_in_blocks,
            "hessian",
            "The loop leaves out the last, partial block, so up to 299 rows keep a Hessian of zero unless N "
            "is a multiple of 300.",
        ),
        _entry(normals_tilted_by_jet, "normals"),
        _entry(normals_random_triangles, "normals"),
        _entry(
            normals_running_moments,
            "normals",
            "The covariance is a difference of uncentred moments in single precision, so it loses more "
            "digits as N grows or the shape moves from the origin, until the normals are noise.",
        ),
        _entry(
            normals_with_tie_break,
            "normals",
            "The diagonal that breaks ties differs between the axes and never fades, so the normals stay "
            "tilted towards the x axis by about 0.9 degrees.",
            small=True,
        ),
        _entry(tangents_kernel_pca, "tangents"),
        _entry(
            tangents_east_and_north,
            "tangents",
            "Near the poles the x axis stands in for east without being projected, so the plane is tilted by "
            "up to 18 degrees wherever the normal is close to the z axis.",
        ),
        _entry(mean_curvature_propagated, "mean-curvature"),
        _entry(mean_curvature_algebraic_sphere, "mean-curvature"),
        _entry(
            mean_curvature_facing_out,
            "mean-curvature",
            "It takes outward to mean away from the centroid, so the curvature has the wrong sign on the "
            "inner side of a torus.",
        ),
        _entry(
            mean_curvature_voxel_filtered,
            "mean-curvature",
            "The voxels do not shrink as N grows, so the answer stays a staircase that is off by 7% on a "
            "torus or an ellipsoid, though it is right on a sphere.",
            small=True,
        ),
        _entry(gaussian_curvature_gauss_equation, "gaussian-curvature"),
        _entry(
            gaussian_curvature_area_ratio,
            "gaussian-curvature",
            "It multiplies singular values in place of eigenvalues, so saddles get a positive curvature.",
        ),
        _entry(
            gaussian_curvature_on_a_subset,
            "gaussian-curvature",
            "It takes the first quarter of the rows for a random subset, so when the rows are sorted most of "
            "the shape copies its curvature from far away.",
        ),
        _entry(principal_curvatures_weingarten, "principal-curvatures"),
        _entry(
            principal_curvatures_closed_form,
            "principal-curvatures",
            "The floor under the discriminant is far too high once its root is taken, so where the two "
            "curvatures are equal, as all over a sphere, each is off by 13%.",
            small=True,
        ),
        _entry(distance_growing_graph, "distance"),
        _entry(distance_through_landmarks, "distance"),
        _entry(
            distance_capped_graph,
            "distance",
            "The cap holds the graph at eight neighbours, so the paths zigzag at every size and stay about "
            "4% too long on a surface.",
            small=True,
        ),
        _entry(
            distance_deferred_root,
            "distance",
            "It adds squared lengths along each path and takes one root at the end, so the distances are far "
            "too short and shrink towards zero as N grows.",
        ),
        _entry(density_interpolated_neighbours, "density"),
        _entry(density_binned_gaussian, "density"),
        _entry(
            density_without_duplicates,
            "density",
            "Removing duplicates also sorts the rows, and the order is never restored, so where the density "
            "is uneven each point gets another point's value.",
        ),
        _entry(
            density_sparse_kernel,
            "density",
            "The sum stops at 48 neighbours while the kernel covers ever more points, so more of its mass is "
            "lost as N grows and the estimate sinks towards zero.",
        ),
        _entry(dimension_two_neighbours, "dimension"),
        _entry(dimension_local_rank, "dimension"),
        _entry(
            dimension_pooled_likelihood,
            "dimension",
            "The mean takes in the last neighbour's ratio to itself, so it divides by 20 in place of 19 and "
            "a surface gets the dimension 2.105.",
            small=True,
        ),
        _entry(eigenvectors_clustered_diffusion, "eigenvectors"),
        _entry(
            eigenvectors_spectral_embedding,
            "eigenvectors",
            "It counts from the last column, as if the modes came in the order of eigh, so it returns the "
            "eighth and seventh non-constant modes, which lie outside the lowest eigenspace.",
        ),
        _entry(
            laplacian_quartic_patches, "laplacian", manifold=bt.Sphere(), function="sin(10*x)", density=None
        ),
        _entry(
            laplacian_wide_stencils,
            "laplacian",
            manifold=bt.Torus(1, 0.4),
            function="cos(7*x*y + 5*z)",
            density="2 + x",
        ),
        _entry(
            laplacian_compact_storage,
            "laplacian",
            "The values are rounded to half precision and the stencils magnify the rounding, so the error "
            "grows in proportion to N and swamps the answer.",
            manifold=bt.Sphere(),
            function="20 + sin(6*x + 2*y)",
            density=None,
        ),
        _entry(
            laplacian_umbrella,
            "laplacian",
            "Equal weights on a fixed number of neighbours do not cancel the first-order term, so the noise "
            "at each point grows with N.",
            manifold=bt.Sphere(),
            function="sin(14*z)",
            density=None,
        ),
        _entry(
            gradient_smoothed_planes,
            "gradient",
            manifold=bt.Ellipsoid(1.2, 1, 0.7),
            function="sin(12*x + 5*y)",
            density="exp(z)",
        ),
        _entry(
            gradient_central_differences,
            "gradient",
            "The step of the differences is fixed at 0.15, so the cubic term never drops out and the "
            "gradient of this function stays off by 17%.",
            small=True,
            manifold=bt.Sphere(),
            function="cos(7*x*y + 5*z)",
            density=None,
        ),
        _entry(
            hessian_cubic_fit, "hessian", manifold=bt.Sphere(), function="sin(8*x)*cos(6*y)", density="2 + z"
        ),
        _entry(
            hessian_gradient_of_gradient,
            "hessian",
            "The result is not projected on the tangent plane, so it keeps normal components of the size of "
            "the curvature times the gradient, which are 8% of this Hessian.",
            small=True,
            manifold=bt.Sphere(),
            function="sin(10*x)",
            density=None,
        ),
        _entry(
            density_disc_counts,
            "density",
            manifold=bt.Ellipsoid(1.2, 1, 0.7),
            function=None,
            density="2 + sin(2*x)",
        ),
        _entry(
            gaussian_curvature_quadric,
            "gaussian-curvature",
            "The mixed coefficient is doubled along with the pure ones, so wherever the principal "
            "curvatures differ the answer is far too low, by an amount that depends on the patch's axes.",
            manifold=bt.Torus(1, 0.4),
            function=None,
            density=None,
        ),
    ]
)
