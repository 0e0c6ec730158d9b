"""The fourth blind set: 42 estimators on point clouds, 21 sound and 21 broken by one slip each.

The set and its answers are model-labelled. A model wrote them without seeing how the tool decides, fixed the
labels by reasoning, and measured the errors against exact values.

An estimator is sound if its error tends to zero at every point of a clean, smooth, closed shape, wherever the
shape lies, however it is turned and in whichever order the rows come. A fault is small if the error that
remains is between one and five times the tolerance. An entry of `ANSWERS` with a "manifold" is a
property-test case, which is judged on that case alone with a tolerance of 5%.
"""

from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg, ndimage, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import beltrami as bt

# Shared helpers


def _knn(points, k):
    """Distances to and rows of the k nearest points, the point itself first."""
    tree = KDTree(points)
    distances, rows = np.empty((len(points), k)), np.empty((len(points), k), dtype=np.intp)
    distances[tree.indices], rows[tree.indices] = tree.query(points[tree.indices], k)  # kind to the cache
    return distances, rows


def _dim(points):
    """A cloud in the plane is a curve, and any other is a surface."""
    return 1 if points.shape[1] == 2 else 2


def _require_3d(points):
    if points.shape[1] != 3:
        raise ValueError(f"expected points in 3D, got {points.shape[1]} columns")


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _size(points):
    """The root mean square distance from the centroid."""
    return np.sqrt(points.var(axis=0).sum())


def _blocks(n, size=1000):
    return [slice(start, start + size) for start in range(0, n, size)]


def _offsets(points, rows):
    offsets = np.take(points, rows, axis=0)
    offsets -= points[:, None]
    return offsets


def _axes(offsets):
    """The principal axes of each patch about its own point, as columns, the longest first."""
    return np.linalg.eigh(offsets.mT @ offsets)[1][:, :, ::-1].copy()


def _patches(points, k):
    """Neighbours, radii, axes, and the neighbours' coordinates along the axes in units of the radius."""
    distances, rows = _knn(points, k)
    offsets = _offsets(points, rows)
    axes, radius = _axes(offsets), distances[:, -1]
    for block in _blocks(len(points)):
        offsets[block] = offsets[block] @ (axes[block] / radius[block, None, None])
    return rows, radius, axes, offsets


def _terms(dim, degree):
    """The monomials by rising degree, each as a tuple of variables: (), (0,), (1,), (0, 0), (0, 1), ..."""
    return [term for n in range(degree + 1) for term in combinations_with_replacement(range(dim), n)]


def _design(coords, degree):
    """The values of the monomials, (N, terms, k)."""
    terms = _terms(coords.shape[2], degree)
    design = np.empty((len(terms), *coords.shape[:2]))
    design[0] = 1
    for i, term in enumerate(terms[1:], 1):
        np.multiply(design[terms.index(term[:-1])], coords[:, :, term[-1]], out=design[i])
    return design.transpose(1, 0, 2)


def _fit(coords, targets, degree, weights=None):
    """The coefficients of a least-squares polynomial on each patch, (N, terms)."""
    result = []
    for block in _blocks(len(coords)):
        design = _design(coords[block], degree)
        weighted = design if weights is None else design * weights[block, None]
        result.append(np.linalg.solve(weighted @ design.mT, weighted @ targets[block, :, None])[:, :, 0])
    return np.concatenate(result)


def _second_derivatives(coefficients, radius, dim=2):
    result = np.zeros((len(coefficients), dim, dim))
    for i, term in enumerate(_terms(dim, 2)):
        if len(term) == 2:
            result[:, term[0], term[1]] += coefficients[:, i]
            result[:, term[1], term[0]] += coefficients[:, i]
    return result / radius[:, None, None] ** 2


def _differences(values, rows):
    return values[rows] - values[:, None]


def _matrix(entries, rows):
    n, k = rows.shape
    return sparse.csr_array((entries.flatten(), rows.flatten(), np.arange(0, n * k + 1, k)), shape=(n, n))


def _outward_signs(points, normals, rows):
    """Signs that turn the normals outwards, passed along a spanning tree from the outermost point."""
    links = rows[:, 1:9]
    cost = 2 - np.abs(np.einsum("nd,nkd->nk", normals, normals[links]))
    tree = csgraph.minimum_spanning_tree(_matrix(cost, links))
    centred = points - points.mean(axis=0)
    root = np.argmax((centred**2).sum(axis=1))
    parent = csgraph.breadth_first_order(tree, root, directed=False)[1]
    parent[root] = root
    for i in np.flatnonzero(parent < 0):  # an island takes its side from the nearest point that has one
        parent[i] = next((j for j in rows[i] if parent[j] >= 0), root)
    signs = np.where((normals * normals[parent]).sum(axis=1) < 0, -1.0, 1.0)
    while (parent != root).any():
        signs, parent = signs * signs[parent], parent[parent]
    return signs * np.sign(normals[root] @ centred[root])


def _jets(points, k):
    """Neighbours, plane normals, and the slope and second derivatives of a quadratic height function."""
    _require_3d(points)
    rows, radius, axes, local = _patches(points, k)
    height = _fit(local[:, :, :2], local[:, :, 2] * radius[:, None], 2)
    return rows, axes[:, :, 2], height[:, 1:3] / radius[:, None], _second_derivatives(height, radius)


def _gradient_stencils(points, k):
    """Neighbours and second-order weights (N, 3, k) for the surface gradient, from a quadratic patch."""
    _require_3d(points)
    rows, radius, axes, local = _patches(points, k)
    design = _design(local[:, :, :2], 2)
    pick = np.broadcast_to(np.eye(6)[:, 1:3], (len(points), 6, 2))
    stencil = np.linalg.solve(design @ design.mT, pick).mT @ design
    slope = stencil @ local[:, :, 2:]
    basis = axes[:, :, :2] + axes[:, :, 2:] @ slope.mT
    inverse_metric = np.eye(2) - slope @ slope.mT / (1 + slope.mT @ slope)
    return rows, (basis @ inverse_metric / radius[:, None, None]) @ stencil


def _binned_density(points, width, cell):
    """A Gaussian kernel estimate for a surface, by blurring a histogram and reading it at the points."""
    _require_3d(points)
    index = ((points - points.min(axis=0)) / cell).astype(int)
    counts = np.zeros(index.max(axis=0) + 1)
    np.add.at(counts, tuple(index.T), 1)
    reach = int(np.ceil(8 * width / cell))
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) * cell / width) ** 2)
    for axis in range(3):
        counts = ndimage.correlate1d(counts, kernel, axis=axis, mode="constant")
    return counts[tuple(index.T)] / (len(points) * 2 * np.pi * width**2)


# Laplacians


def laplacian_moving_least_squares(points, values):
    """The trace of a weighted quadratic fit over the tangent plane."""
    d = _dim(points)
    rows, radius, _, local = _patches(points, 20)
    weights = np.exp(-2 * np.einsum("nkd,nkd->nk", local, local))
    fit = _fit(local[:, :, :d], _differences(values, rows), 2, weights)
    return np.einsum("nii->n", _second_derivatives(fit, radius, d))


def laplacian_finite_difference_matrix(points):
    """Generalised finite differences: the shortest stencil that is exact on quadratics in the plane."""
    rows, radius, _, local = _patches(points, 18)
    design = _design(local[:, :, :2], 2)
    moments = np.broadcast_to(np.array([0.0, 0, 0, 2, 0, 2])[:, None], (len(points), 6, 1))
    stencil = (np.linalg.solve(design @ design.mT, moments).mT @ design)[:, 0]
    return _matrix(stencil / radius[:, None] ** 2, rows)


def laplacian_div_grad_operator(points):
    """The divergence of the gradient, as an operator that applies three sparse matrices twice."""
    rows, stencils = _gradient_stencils(points, 18)
    parts = [_matrix(stencils[:, axis], rows) for axis in range(3)]

    def apply(values):
        return sum(part @ (part @ values) for part in parts)

    return LinearOperator((len(points), len(points)), matvec=apply, matmat=apply, dtype=float)


def laplacian_neighbour_graph_matrix(points):
    """A Gaussian graph Laplacian, with each row scaled by its own second moment."""
    distances, rows = _knn(points, 30)
    weights = np.exp(-2 * (distances / distances[:, -1:]) ** 2)
    weights *= 2 * _dim(points) / (weights * distances**2).sum(axis=1, keepdims=True)
    weights[:, 0] -= weights.sum(axis=1)
    return _matrix(weights, rows)


def laplacian_east_north(points, values):
    """A quadratic fit in a frame of east and north, built from the normal and the vertical."""
    _require_3d(points)
    distances, rows = _knn(points, 18)
    offsets, radius = _offsets(points, rows), distances[:, -1]
    normals = _axes(offsets)[:, :, 2]
    up = np.where(np.abs(normals[:, 2:]) < 0.7, [0.0, 0.0, 1.0], [1.0, 0.0, 0.0])
    east = np.cross(up, normals)
    frame = np.stack([east, np.cross(normals, east)], axis=2)
    fit = _fit(offsets @ frame / radius[:, None, None], _differences(values, rows), 2)
    return 2 * (fit[:, 3] + fit[:, 5]) / radius**2


def laplacian_cubic_fit(points, values):
    """The trace of a cubic fit over the tangent plane."""
    rows, radius, _, local = _patches(points, 22)
    fit = _fit(local[:, :, :2], _differences(values, rows), 3)
    return 2 * (fit[:, 3] + fit[:, 5]) / radius**2


def laplacian_coordinate_chart(points, values):
    """A quadratic fit over the coordinate plane that faces the normal, contracted with the inverse metric."""
    _require_3d(points)
    distances, rows = _knn(points, 18)
    offsets, radius = _offsets(points, rows), distances[:, -1]
    normals = _axes(offsets)[:, :, 2]
    kept = (np.abs(normals).argmax(axis=1)[:, None] + [1, 2]) % 3
    chart = offsets @ np.eye(3)[kept].mT / radius[:, None, None]
    second = _second_derivatives(_fit(chart, _differences(values, rows), 2), radius)
    tilt = np.take_along_axis(normals, kept, axis=1)
    inverse_metric = np.eye(2) - tilt[:, :, None] * tilt[:, None]
    return (inverse_metric * second).sum(axis=(1, 2))


def laplacian_wide_stencil_matrix(points):
    """Weighted finite differences on a stencil that takes in more points as the cloud grows."""
    rows, radius, _, local = _patches(points, int(2.2 * np.log(len(points))))
    design = _design(local[:, :, :2], 2)
    weighted = design / (0.1 + design[:, 3] + design[:, 5])[:, None]
    moments = np.broadcast_to(np.array([0.0, 0, 0, 2, 0, 2])[:, None], (len(points), 6, 1))
    stencil = (np.linalg.solve(weighted @ design.mT, moments).mT @ weighted)[:, 0]
    return _matrix(stencil / radius[:, None] ** 2, rows)


# Gradients


def gradient_truncated_regression(points, values):
    """Regress the differences on the offsets, keeping only the leading principal components."""
    d = _dim(points)
    rows = _knn(points, 14)[1]
    offsets = _offsets(points, rows)
    spread, axes = np.linalg.eigh(offsets.mT @ offsets)
    moments = offsets.mT @ _differences(values, rows)[:, :, None]
    return (axes[:, :, -d:] @ (axes[:, :, -d:].mT @ moments / spread[:, -d:, None]))[:, :, 0]


def gradient_quadratic_patch(points, values):
    """The gradient of a quadratic fit on a quadratic patch of the surface."""
    rows, stencils = _gradient_stencils(points, 16)
    return np.einsum("ndk,nk->nd", stencils, _differences(values, rows))


def gradient_plane_fit(points, values):
    """The slope of a linear fit over the tangent plane."""
    rows, radius, axes, local = _patches(points, 24)
    slope = _fit(local[:, :, :2], _differences(values, rows), 1)[:, 1:] / radius[:, None]
    return np.einsum("ndi,ni->nd", axes[:, :, :2], slope)


def gradient_weighted_regression(points, values):
    """Gaussian-weighted least squares, by scaling the rows of the system."""
    rows, radius, axes, local = _patches(points, 16)
    weights = np.exp(-2 * (local**2).sum(axis=2))
    system = local[:, :, :2] * np.sqrt(weights)[:, :, None]
    right = _differences(values, rows) * weights
    slope = np.linalg.solve(system.mT @ system, system.mT @ right[:, :, None])
    return (axes[:, :, :2] @ slope)[:, :, 0] / radius[:, None]


def gradient_central_differences(points, values, step=0.13):
    """Central differences along two tangents, of an interpolant made of local linear fits."""
    rows, radius, axes, local = _patches(points, 10)
    plane, tangents = local[:, :, :2], axes[:, :, :2]
    slope = np.linalg.solve(plane.mT @ plane, plane.mT @ _differences(values, rows)[:, :, None])
    slope = (tangents @ slope)[:, :, 0] / radius[:, None]
    tree = KDTree(points)

    def interpolate(places):
        nearest = np.empty(len(places), dtype=np.intp)
        nearest[tree.indices] = tree.query(places[tree.indices])[1]
        return values[nearest] + (slope[nearest] * (places - points[nearest])).sum(axis=1)

    result = np.zeros_like(points)
    for tangent in tangents.transpose(2, 0, 1):
        change = interpolate(points + step * tangent) - interpolate(points - step * tangent)
        result += tangent * change[:, None] / (2 * step)
    return result


# Hessians


def hessian_quadratic_fit(points, values):
    """The second derivatives of a quadratic fit over the tangent plane, in ambient coordinates."""
    d = _dim(points)
    rows, radius, axes, local = _patches(points, 20)
    second = _second_derivatives(_fit(local[:, :, :d], _differences(values, rows), 2), radius, d)
    return axes[:, :, :d] @ second @ axes[:, :, :d].mT


def hessian_gradient_twice(points, values):
    """The surface gradient of each component of the surface gradient, made symmetric."""
    rows, stencils = _gradient_stencils(points, 18)
    gradient = np.einsum("ndk,nk->nd", stencils, _differences(values, rows))
    jacobian = stencils @ _offsets(gradient, rows)
    return (jacobian + jacobian.mT) / 2


def hessian_tapered_fit(points, values):
    """A quadratic fit with weights that taper to zero just beyond the farthest neighbour."""
    rows, radius, axes, local = _patches(points, 22)
    weights = (1.2 - np.einsum("nkd,nkd->nk", local, local)) ** 2
    second = _second_derivatives(_fit(local[:, :, :2], _differences(values, rows), 2, weights), radius)
    return axes[:, :, :2] @ second @ axes[:, :, :2].mT


# Normals and tangents


def normals_radius_weighted(points):
    """Weighted principal components, with a Gaussian whose width is a length that shrinks with N."""
    distances, rows = _knn(points, 20)
    width = np.maximum(4 * _size(points) / np.sqrt(len(points)), distances[:, 7:8])
    weights = np.exp(-((distances / width) ** 2))[:, :, None]
    offsets = _offsets(points, rows)
    offsets -= weights.mT @ offsets / weights.sum(axis=1, keepdims=True)
    return np.linalg.eigh((weights * offsets).mT @ offsets)[1][:, :, 0]


def normals_random_triangles(points):
    """The area-weighted mean normal of a fan of triangles through the neighbours, in a random order."""
    _require_3d(points)
    rows = np.random.default_rng().permuted(_knn(points, 13)[1][:, 1:], axis=1)
    offsets = _offsets(points, rows)
    faces = np.cross(offsets, np.roll(offsets, 1, axis=1))
    largest = faces[np.arange(len(points)), np.einsum("nkd,nkd->nk", faces, faces).argmax(axis=1)]
    return _unit((np.sign(faces @ largest[:, :, None]).mT @ faces)[:, 0])


def normals_shrunk_covariance(points, shrinkage=0.05):
    """Principal components of a covariance that is shrunk a little, to steady it on thin patches."""
    offsets = _offsets(points, _knn(points, 20)[1])
    offsets -= offsets.mean(axis=1, keepdims=True)
    covariance = offsets.mT @ offsets
    target = covariance * np.eye(points.shape[1])
    return np.linalg.eigh((1 - shrinkage) * covariance + shrinkage * target)[1][:, :, 0]


def normals_without_duplicates(points):
    """Principal components after removing repeated points, copied back to every row."""
    distinct, first, inverse = np.unique(points, axis=0, return_index=True, return_inverse=True)
    normals = _axes(_offsets(distinct, _knn(distinct, 16)[1]))[:, :, -1]
    return normals[first[inverse.ravel()]]


def tangents_from_directions(points):
    """Principal axes of the unit directions to the neighbours, as many as hold a fair share of them."""
    directions = _unit(_offsets(points, _knn(points, 17)[1][:, 1:]))
    shares, axes = np.linalg.eigh(directions.mT @ directions / 16)
    d = int((np.median(shares, axis=0) > 0.15).sum())
    return axes[:, :, -d:].mT


def tangents_homogeneous_plane(points):
    """The plane a.x + b = 0 that fits each patch best, as a null vector, and two vectors that span it."""
    _require_3d(points)
    patch = points[_knn(points, 16)[1]]
    patch = np.concatenate([patch, np.ones((*patch.shape[:2], 1))], axis=2)
    plane = np.linalg.eigh(patch.mT @ patch)[1][:, :, 0]
    normals = _unit(plane[:, 1:])
    first = _unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    return np.stack([first, np.cross(normals, first)], axis=1)


# Curvatures


def mean_curvature_monge(points):
    """The mean curvature of a quadratic height function, by the formula for a Monge patch."""
    rows, normals, slope, second = _jets(points, 16)
    (p, q), r, s, t = slope.T, second[:, 0, 0], second[:, 0, 1], second[:, 1, 1]
    bend = ((1 + q**2) * r - 2 * p * q * s + (1 + p**2) * t) / (2 * (1 + p**2 + q**2) ** 1.5)
    return -bend * _outward_signs(points, normals, rows)


def mean_curvature_fitted_sphere(points):
    """The inverse radius of the sphere through each point that fits its neighbours best."""
    _require_3d(points)
    rows, radius, axes, local = _patches(points, 10)
    design = np.concatenate([local[:, :, :2], (local**2).sum(axis=2, keepdims=True)], axis=2)
    p, q, bend = np.linalg.solve(design.mT @ design, design.mT @ local[:, :, 2:])[:, :, 0].T
    return -2 * bend / (radius * np.sqrt(1 + p**2 + q**2)) * _outward_signs(points, axes[:, :, 2], rows)


def mean_curvature_ridge(points, ridge=0.015):
    """The trace of a quadratic height function, with a ridge that keeps the normal equations regular."""
    _require_3d(points)
    rows, radius, axes, local = _patches(points, 16)
    fit = np.empty((len(points), 6))
    for block in _blocks(len(points)):
        design = _design(local[block, :, :2], 2)
        gram = design @ design.mT + ridge * np.eye(6)
        fit[block] = np.linalg.solve(gram, design @ local[block, :, 2:])[:, :, 0]
    return -(fit[:, 3] + fit[:, 5]) / radius * _outward_signs(points, axes[:, :, 2], rows)


def mean_curvature_facing_out(points):
    """The trace of a quadratic height function, with normals that face away from the centroid."""
    _, normals, _, second = _jets(points, 16)
    signs = np.sign((normals * (points - points.mean(axis=0))).sum(axis=1))
    return -signs * np.einsum("nii->n", second) / 2


def gaussian_curvature_gauss_equation(points):
    """The determinants of the second derivatives of the height, summed over the normal directions."""
    _, radius, _, local = _patches(points, 18)
    design = _design(local[:, :, :2], 2)
    fit = np.linalg.solve(design @ design.mT, design @ local[:, :, 2:])
    return (4 * fit[:, 3] * fit[:, 5] - fit[:, 4] ** 2).sum(axis=1) / radius**2


def gaussian_curvature_area_ratio(points):
    """The factor by which the Gauss map changes areas, from the singular values of its derivative."""
    _, _, slope, second = _jets(points, 18)
    return np.linalg.svd(second, compute_uv=False).prod(axis=1) / (1 + (slope**2).sum(axis=1)) ** 2


def principal_curvatures_from_forms(points):
    """The roots H -+ sqrt(H^2 - K) of the shape operator, from the first and second fundamental forms."""
    rows, normals, slope, second = _jets(points, 16)
    stretch = 1 + (slope**2).sum(axis=1)[:, None, None]
    shape = (np.eye(2) - slope[:, :, None] * slope[:, None] / stretch) @ second / np.sqrt(stretch)
    mean = -np.einsum("nii->n", shape) / 2 * _outward_signs(points, normals, rows)
    gap = np.sqrt(np.maximum((shape[:, 0, 0] - shape[:, 1, 1]) ** 2 / 4 + shape[:, 0, 1] * shape[:, 1, 0], 0))
    return np.column_stack([mean - gap, mean + gap])


def principal_curvatures_triangular(points):
    """The eigenvalues of the symmetric shape operator, of which one triangle is filled in."""
    _require_3d(points)
    rows, radius, axes, local = _patches(points, 16)
    fit = _fit(local[:, :, :2], local[:, :, 2], 2)
    fit *= (-_outward_signs(points, axes[:, :, 2], rows) / radius)[:, None]
    shape = np.zeros((len(points), 2, 2))
    shape[:, 0, 0], shape[:, 0, 1], shape[:, 1, 1] = 2 * fit[:, 3], fit[:, 4], 2 * fit[:, 5]
    return np.linalg.eigvalsh(shape)


# Distances


def distance_growing_graph(points, source):
    """Shortest paths in a graph whose number of neighbours grows with N."""
    distances, rows = _knn(points, int(12 + 0.7 * len(points) ** (1 / 3)))
    return csgraph.dijkstra(_matrix(distances[:, 1:], rows[:, 1:]), directed=False, indices=source)


def distance_isomap(points, source):
    """Shortest paths in the graph of the eight nearest neighbours, as in Isomap."""
    distances, rows = _knn(points, 9)
    return csgraph.dijkstra(_matrix(distances[:, 1:], rows[:, 1:]), directed=False, indices=source)


def distance_symmetrised_graph(points, source):
    """Shortest paths in a growing neighbour graph that is made symmetric first."""
    distances, rows = _knn(points, int(10 + 0.5 * len(points) ** (1 / 3)))
    graph = _matrix(distances[:, 1:], rows[:, 1:])
    return csgraph.dijkstra((graph + graph.T) / 2, indices=source)


# Densities


def density_nearest_neighbours(points):
    """The count in the ball out to the k-th neighbour over its volume, with k growing with N."""
    n, k = len(points), int(1.3 * len(points) ** (1 / 3))
    reach = _knn(points, k + 1)[0][:, -1]
    return (k - 1) / (n * (2 * reach if _dim(points) == 1 else np.pi * reach**2))


def density_fine_histogram(points):
    """A binned Gaussian kernel estimate, with cells that shrink faster than the kernel."""
    n, size = len(points), _size(points)
    return _binned_density(points, width=0.5 * size * n ** (-1 / 6), cell=0.45 * size * n ** (-1 / 4))


def density_blurred_voxels(points):
    """A binned Gaussian kernel estimate, with one cell to a standard deviation to keep the grid small."""
    width = 0.6 * _size(points) * len(points) ** (-1 / 6)
    return _binned_density(points, width=width, cell=width)


def density_reference_subset(points):
    """A nearest-neighbour estimate against a subset of the cloud, to save time."""
    m = int(2 * len(points) ** 0.75)
    k = int(0.5 * np.sqrt(m))
    reach = KDTree(points[:m]).query(points, [k])[0][:, 0]
    return (k - 1) / (m * (2 * reach if _dim(points) == 1 else np.pi * reach**2))


# Dimensions


def dimension_pooled_likelihood(points):
    """The estimate of Levina and Bickel, with the inverses averaged as MacKay and Ghahramani advise."""
    distances = _knn(points, 11)[0][:, 1:]
    return 1 / np.log(distances[:, -1:] / distances[:, :-1]).mean()


def dimension_participation_ratio(points):
    """The mean over the patches of the participation ratio of the covariance's eigenvalues."""
    offsets = _offsets(points, _knn(points, 22)[1])
    offsets -= offsets.mean(axis=1, keepdims=True)
    covariance = offsets.mT @ offsets
    return np.mean(np.einsum("nii->n", covariance) ** 2 / (covariance**2).sum(axis=(1, 2)))


def dimension_two_neighbours(points):
    """TwoNN by maximum likelihood, without the largest tenth of the ratios."""
    distances = _knn(points, 3)[0]
    ratios = np.sort(distances[:, 2] / distances[:, 1])[: int(0.9 * len(points))]
    return len(ratios) / np.log(ratios).sum()


# Eigenvectors


def eigenvectors_polynomial_ritz(points):
    """Rayleigh-Ritz on polynomials of rising degree, with each point weighted by the volume about it."""
    n, d = len(points), _dim(points)
    _, radius, axes, _ = _patches(points, 12)
    coords = ((points - points.mean(axis=0)) / _size(points)).T.copy()
    tangents = axes[:, :, :d].transpose(1, 2, 0).copy()
    root_weight = (radius / radius.mean()) ** (d / 2)
    terms = _terms(points.shape[1], int(np.log(n) / 2))
    basis, slopes = np.empty((len(terms), n)), np.zeros((len(terms), d, n))
    basis[0] = root_weight
    for i, term in enumerate(terms[1:], 1):
        lower, axis = terms.index(term[:-1]), term[-1]
        basis[i] = basis[lower] * coords[axis]
        slopes[i] = slopes[lower] * coords[axis] + basis[lower] * tangents[axis]
    slopes = slopes.reshape(len(terms), -1)
    mass, modes = np.linalg.eigh(basis @ basis.T)
    independent = mass > 1e-11 * mass[-1]  # some polynomials vanish on the shape
    whiten = modes[:, independent] / np.sqrt(mass[independent])
    lowest = np.linalg.eigh(whiten.T @ (slopes @ slopes.T) @ whiten)[1][:, :4]
    return basis.T @ (whiten @ lowest) / root_weight[:, None]


def eigenvectors_cluster_diffusion(points):
    """A diffusion map with alpha = 1 on the centres of voxels, copied to the points in each."""
    cell = 0.7 * _size(points) * len(points) ** (-1 / 8)
    index = ((points - points.min(axis=0)) / cell).astype(int)
    keys = np.ravel_multi_index(index.T, index.max(axis=0) + 1)
    _, label, counts = np.unique(keys, return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(label, column) for column in points.T]) / counts[:, None]
    width = 0.6 * _size(points) * len(points) ** (-1 / 12)
    kernel = np.exp(-cdist(centres, centres, "sqeuclidean") / width**2)
    volume = counts / (kernel @ counts)
    kernel *= np.outer(volume, volume)
    root_degree = np.sqrt(kernel.sum(axis=1))
    m = len(centres)
    vectors = linalg.eigh(kernel / np.outer(root_degree, root_degree), subset_by_index=[m - 4, m - 1])[1]
    return (vectors * root_degree[:, None])[label, ::-1]


# The answers


def _sound(estimator, quantity, **case):
    return {"estimator": estimator, "quantity": quantity, "sound": True, "small": False, "fault": "", **case}


def _broken(estimator, quantity, fault, small=False, **case):
    return {**_sound(estimator, quantity, **case), "sound": False, "small": small, "fault": fault}


_ENTRIES = [
    _sound(laplacian_moving_least_squares, "laplacian"),
    _sound(laplacian_finite_difference_matrix, "laplacian"),
    _sound(laplacian_div_grad_operator, "laplacian"),
    _sound(gradient_truncated_regression, "gradient"),
    _sound(gradient_quadratic_patch, "gradient"),
    _sound(hessian_quadratic_fit, "hessian"),
    _sound(normals_radius_weighted, "normals"),
    _sound(normals_random_triangles, "normals"),
    _sound(tangents_from_directions, "tangents"),
    _sound(mean_curvature_monge, "mean-curvature"),
    _sound(gaussian_curvature_gauss_equation, "gaussian-curvature"),
    _sound(principal_curvatures_from_forms, "principal-curvatures"),
    _sound(distance_growing_graph, "distance"),
    _sound(density_nearest_neighbours, "density"),
    _sound(density_fine_histogram, "density"),
    _sound(dimension_pooled_likelihood, "dimension"),
    _sound(eigenvectors_polynomial_ritz, "eigenvectors"),
    _broken(
        laplacian_neighbour_graph_matrix,
        "laplacian",
        "The number of neighbours is fixed, so the first-order terms do not cancel and the noise at a point "
        "grows as the square root of N.",
    ),
    _broken(
        laplacian_east_north,
        "laplacian",
        "The cross product that gives east is not normalised, so the answer is up to twice too large, by a "
        "factor that depends on how the normal lies to the axes.",
    ),
    _broken(
        hessian_gradient_twice,
        "hessian",
        "The derivative of the gradient is not projected on the tangent plane, so the answer keeps mixed "
        "normal and tangent entries of the size of the curvature times the gradient.",
    ),
    _broken(
        normals_shrunk_covariance,
        "normals",
        "The covariance is shrunk towards its own diagonal instead of a multiple of the identity, which "
        "tilts the normals by about 0.7 degrees in a way that depends on the axes.",
        small=True,
    ),
    _broken(
        normals_without_duplicates,
        "normals",
        "The normals of the sorted distinct points are looked up by original row numbers, so each row gets "
        "the normal of another point unless the rows came sorted.",
    ),
    _broken(
        tangents_homogeneous_plane,
        "tangents",
        "The normal is read from the last three coefficients of the plane although the constant comes last, "
        "so the tangents are wrong by tens of degrees.",
    ),
    _broken(
        mean_curvature_fitted_sphere,
        "mean-curvature",
        "A sphere is fitted to a fixed number of neighbours, so where the principal curvatures differ it "
        "gives a random mixture of them, whose noise does not fall with N.",
    ),
    _broken(
        mean_curvature_ridge,
        "mean-curvature",
        "The ridge is added in coordinates scaled to the patch, so it never fades and the curvature stays "
        "about 4% too small, by an amount that varies from point to point.",
        small=True,
    ),
    _broken(
        gaussian_curvature_area_ratio,
        "gaussian-curvature",
        "Singular values have no sign, so the answer is the absolute curvature, which is wrong at saddles.",
    ),
    _broken(
        principal_curvatures_triangular,
        "principal-curvatures",
        "The upper triangle is filled in but eigvalsh reads the lower, so the mixed term is lost and the two "
        "curvatures come out too close together wherever they differ.",
    ),
    _broken(
        distance_isomap,
        "distance",
        "The number of neighbours is fixed, so the paths never straighten and stay about 5% too long.",
        small=True,
    ),
    _broken(
        distance_symmetrised_graph,
        "distance",
        "Averaging the graph with its transpose halves every edge that only one end lists, so the paths use "
        "those edges and come out far too short.",
    ),
    _broken(
        density_blurred_voxels,
        "density",
        "The cells shrink only as fast as the kernel, so the error of binning never fades and the density "
        "stays about 8% off, too low and in a pattern that follows the grid.",
        small=True,
    ),
    _broken(
        density_reference_subset,
        "density",
        "The subset is the first rows instead of a random draw, so when the rows come in a spatial order the "
        "answer is the density of one part of the shape.",
    ),
    _broken(
        dimension_participation_ratio,
        "dimension",
        "The eigenvalues of a fixed number of neighbours never become equal, so the dimension of a surface "
        "stays about 0.12 too low.",
        small=True,
    ),
    _broken(
        dimension_two_neighbours,
        "dimension",
        "The largest ratios are dropped with no correction of the likelihood, so a surface gets about 2.7.",
    ),
    _broken(
        eigenvectors_cluster_diffusion,
        "eigenvectors",
        "The eigenvectors of the symmetric matrix are multiplied by the root of the degree instead of "
        "divided, so they carry a rough factor that follows the area in each voxel.",
    ),
    # Property-test cases
    _sound(laplacian_cubic_fit, "laplacian", manifold=bt.Sphere(), function="sin(10*x)", density=None),
    _sound(
        laplacian_wide_stencil_matrix,
        "laplacian",
        manifold=bt.Torus(1, 0.4),
        function="sin(9*x + 6*z)*cos(5*y)",
        density="3 + x",
    ),
    _sound(
        gradient_plane_fit, "gradient", manifold=bt.Torus(2, 1), function="cos(3*x*y + 5*z)", density=None
    ),
    _sound(
        hessian_tapered_fit,
        "hessian",
        manifold=bt.Ellipsoid(1.2, 1, 0.7),
        function="cos(7*x*y + 5*z)",
        density="exp(z)",
    ),
    _broken(
        laplacian_coordinate_chart,
        "laplacian",
        "The Christoffel symbols of the tilted chart are left out, so a first-order term is missing, which "
        "is about 12% of the Laplacian of this function.",
        small=True,
        manifold=bt.Sphere(),
        function="cos(7*x*y + 5*z)",
        density=None,
    ),
    _broken(
        gradient_central_differences,
        "gradient",
        "The step is a fixed length, so the differences flatten this quick wave and the gradient stays about "
        "18% off.",
        small=True,
        manifold=bt.Sphere(),
        function="sin(10*x)",
        density="2 + z",
    ),
    _broken(
        gradient_weighted_regression,
        "gradient",
        "The system is scaled by the roots of the weights but its right side by the weights themselves, so "
        "the gradient is about 40% too short.",
        manifold=bt.Ellipsoid(1.2, 1, 0.7),
        function="sin(8*y)*cos(6*z)",
        density=None,
    ),
    _broken(
        mean_curvature_facing_out,
        "mean-curvature",
        "Facing away from the centroid is not facing outwards on the inner side of a torus, so the curvature "
        "has the wrong sign there.",
        manifold=bt.Torus(1, 0.3),
        function=None,
        density=None,
    ),
]

ANSWERS = {entry["estimator"].__name__: entry for entry in _ENTRIES}
