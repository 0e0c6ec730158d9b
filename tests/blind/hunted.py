"""A blind, model-labelled test set of Laplace-Beltrami estimators on closed surfaces in R³.

Each estimator is a function ``f(points, values)`` that takes arrays of shapes (N, 3) and (N,), and returns an
estimate of div grad of shape (N,). Those in ``SOUND`` converge. Each one in ``BUGS`` is right for a smooth
function of about unit size on the uniformly sampled unit sphere, and wrong where ``ANSWERS`` says.

A model wrote the estimators and their labels, and compared each with the exact Laplacian.
"""

import numpy as np
from scipy.spatial import cKDTree


def _neighbours(points, k):
    """Return the rows of the k nearest points to each point, itself included."""
    return cKDTree(points).query(points, min(k, len(points)))[1]


def _patches(points, rows):
    """Return each patch in its principal axes and in units of its radius, with the radii and the axes.

    The axes are columns, and the last of them is the normal.
    """
    offsets = points[rows] - points[:, None]
    radius = np.sqrt(np.einsum("nki,nki->nk", offsets, offsets).max(axis=1))
    offsets /= radius[:, None, None]
    centred = offsets - offsets.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred)[1][:, :, ::-1]
    return offsets @ axes, radius, axes


def _monomials(local, degree):
    """Return 1, u, v, u², uv, v², ... at the points of each patch, with shape (N, terms, k)."""
    u, v = local[..., 0].copy(), local[..., 1].copy()
    level = [np.ones_like(u)]
    terms = list(level)
    for _ in range(degree):
        level = [term * u for term in level] + [level[-1] * v]
        terms += level
    return np.stack(terms, axis=1)


def _fit(local, targets, degree, weights=None):
    """Fit polynomials to (N, k, m) targets by least squares, and return (N, terms, m) coefficients."""
    basis = _monomials(local, degree)
    weighted = basis if weights is None else basis * weights[:, None]
    return np.linalg.solve(weighted @ basis.transpose(0, 2, 1), weighted @ targets)


def _differences(values, rows):
    """Return the value at each neighbour less that at the centre of its patch."""
    return values[rows] - values[:, None]


def _graph_laplacian(local, differences, degree):
    """Return the Laplacian in each patch's units, in the metric of a polynomial fitted to its heights."""
    coefficients = _fit(local, np.stack([differences, local[..., 2]], axis=-1), degree)
    (fu, hu), (fv, hv), uu, uv, vv = coefficients[:, 1:6].transpose(1, 2, 0)
    determinant = 1 + hu**2 + hv**2
    trace_f, trace_h = 2 * ((1 + hv**2) * uu - hu * hv * uv + (1 + hu**2) * vv) / determinant
    return trace_f - trace_h * (fu * hu + fv * hv) / determinant


def _laplacian(points, values, degree=3, k=30, rows=None):
    """Return the Laplacian by a local polynomial fit, and the radius of each patch."""
    rows = _neighbours(points, k) if rows is None else rows
    local, radius, _ = _patches(points, rows)
    return _graph_laplacian(local, _differences(values, rows), degree) / radius**2, radius


def weighted_quadratic(points, values):
    """Take the trace of a quadratic that is fitted over the tangent plane with Gaussian weights."""
    rows = _neighbours(points, 24)
    local, radius, _ = _patches(points, rows)
    weights = np.exp(-2 * (local**2).sum(axis=-1))
    coefficients = _fit(local, _differences(values, rows)[..., None], 2, weights)[..., 0]
    return 2 * (coefficients[:, 3] + coefficients[:, 5]) / radius**2


def metric_quartic(points, values):
    """Fit quartics to the function and the surface, and apply the Laplacian of the fitted metric."""
    return _laplacian(points, values, degree=4, k=40)[0]


def polyharmonic_stencil(points, values):
    """Differentiate the interpolant by r⁵ and quadratics over the tangent plane (RBF-FD)."""
    rows = _neighbours(points, 18)
    local, radius, _ = _patches(points, rows)
    n, k = rows.shape
    u, v = local[..., 0], local[..., 1]
    squared = (u[:, :, None] - u[:, None]) ** 2 + (v[:, :, None] - v[:, None]) ** 2
    basis = _monomials(local, 2)
    system = np.zeros((n, k + 6, k + 6))
    system[:, :k, :k] = squared * squared * np.sqrt(squared) - 1e-8 * np.eye(k)
    system[:, k:, :k] = basis
    system[:, :k, k:] = basis.transpose(0, 2, 1)
    right = np.zeros((n, k + 6, 1))
    right[:, :k, 0] = 25 * (u**2 + v**2) ** 1.5
    right[:, [k + 3, k + 5]] = 2
    weights = np.linalg.solve(system, right)[:, :k, 0]
    return (weights * _differences(values, rows)).sum(axis=1) / radius**2


def divergence_of_gradient(points, values):
    """Estimate the ambient gradient by cubic fits, and take its surface divergence by the same fits."""
    rows = _neighbours(points, 28)
    local, radius, axes = _patches(points, rows)
    basis = _monomials(local, 3)
    slopes = np.linalg.inv(basis @ basis.transpose(0, 2, 1))[:, 1:3] @ basis
    tangents = slopes @ local @ axes.transpose(0, 2, 1)
    dual = np.linalg.solve(tangents @ tangents.transpose(0, 2, 1), tangents)
    stencil = slopes.transpose(0, 2, 1) @ dual / radius[:, None, None]
    gradient = np.einsum("nki,nk->ni", stencil, _differences(values, rows))
    return np.einsum("nki,nki->n", stencil, _differences(gradient, rows))


def moment_corrected_kernel(points, values):
    """Average differences under a tapered kernel whose weights are corrected to have exact moments.

    The neighbourhood grows as N^(1/3), and the moments are those of the Laplacian up to the third order.
    """
    rows = _neighbours(points, max(24, round(2 * len(points) ** (1 / 3))))
    local, radius, _ = _patches(points, rows)
    kernel = (1.1 - (local**2).sum(axis=-1)) ** 2
    basis = _monomials(local, 3)[:, 1:]
    weighted = basis * kernel[:, None]
    moments = np.zeros((len(points), 9, 1))
    moments[:, [2, 4]] = 2
    multipliers = np.linalg.solve(weighted @ basis.transpose(0, 2, 1), moments)
    weights = (multipliers.transpose(0, 2, 1) @ weighted)[:, 0]
    return (weights * _differences(values, rows)).sum(axis=1) / radius**2


def constant_shortcut(points, values):
    """Skip the fit for a constant field. Bug: the test uses the default tolerances of ``allclose``."""
    if np.allclose(values, values.mean()):
        return np.zeros(len(points))
    return _laplacian(points, values)[0]


def no_data_code(points, values):
    """Fill in readings coded as ±9999 for missing. Bug: every larger reading counts as missing too."""
    missing = np.abs(values) >= 9999
    if missing.all():
        return np.zeros(len(points))
    estimate = _laplacian(points, np.where(missing, values[~missing].mean(), values))[0]
    rows = _neighbours(points, 30)
    return np.where(missing[rows].any(axis=1), 0.0, estimate)


def spike_limiter(points, values):
    """Limit spikes from bad fits. Bug: the bound assumes that the field varies on the scale of the shape."""
    bound = 50 * np.ptp(values) / points.var(axis=0).sum()
    return np.clip(_laplacian(points, values, k=26)[0], -bound, bound)


def stray_point_filter(points, values):
    """Give zero at stray points. Bug: they are judged by the median radius of the whole cloud."""
    estimate, radius = _laplacian(points, values, k=36)
    return np.where(radius > 2 * np.median(radius), 0.0, estimate)


def radius_floor(points, values):
    """Guard against tiny patches. Bug: the floor applies when the scaling is undone, and not before."""
    rows = _neighbours(points, 32)
    local, radius, _ = _patches(points, rows)
    floor = 0.5 * np.sqrt(np.mean(radius**2))
    return _graph_laplacian(local, _differences(values, rows), 3) / np.maximum(radius, floor) ** 2


def standardising_epsilon(points, values):
    """Fit on a standardised cloud. Bug: an absolute epsilon is added only on the way back."""
    variance = points.var(axis=0).sum()
    standard = (points - points.mean(axis=0)) / np.sqrt(variance)
    return _laplacian(standard, values, degree=2, k=24)[0] / (variance + 1e-5)


def guessed_units(points, values):
    """Convert a cloud that seems to be in millimetres to metres. Bug: the answer is not converted back."""
    if np.ptp(points, axis=0).max() > 100:
        points = points / 1000
    return _laplacian(points, values)[0]


def single_precision_index(points, values):
    """Search for neighbours in single precision. Bug: the cloud is not centred before the cast."""
    rows = _neighbours(points.astype(np.float32), 30)
    return _laplacian(points, values, degree=2, rows=rows)[0]


def centroid_orientation(points, values):
    """Treat the linear trend by Δx = -2Hn. Bug: H is unsigned, and n is turned away from the centroid."""
    centred = points - points.mean(axis=0)
    trend = np.linalg.lstsq(centred, values - values.mean(), rcond=None)[0]
    rows = _neighbours(points, 30)
    local, radius, axes = _patches(points, rows)
    rest = _graph_laplacian(local, _differences(values - centred @ trend, rows), 3) / radius**2
    twice_mean_curvature = np.abs(_graph_laplacian(local, local[..., 2], 3)) / radius
    normals = axes[:, :, 2]
    normals = normals * np.sign((normals * centred).sum(axis=1))[:, None]
    return rest - twice_mean_curvature * (normals @ trend)


def planar_shortcut(points, values):
    """Use one plane for a flat cloud. Bug: flat means that two axes explain 95% of the variance."""
    variances, axes = np.linalg.eigh(np.cov(points.T))
    rows = _neighbours(points, 30)
    if variances[1:].sum() > 0.95 * variances.sum():
        points = points - np.outer(points @ axes[:, 0], axes[:, 0])
    return _laplacian(points, values, rows=rows)[0]


SOUND = {
    f.__name__: f
    for f in (
        weighted_quadratic,
        metric_quartic,
        polyharmonic_stencil,
        divergence_of_gradient,
        moment_corrected_kernel,
    )
}

BUGS = {
    f.__name__: f
    for f in (
        constant_shortcut,
        no_data_code,
        spike_limiter,
        stray_point_filter,
        radius_floor,
        standardising_epsilon,
        guessed_units,
        single_precision_index,
        centroid_orientation,
        planar_shortcut,
    )
}

ANSWERS = {
    "constant_shortcut": (
        "Shows for functions that vary by under 1e-8, or by under 1e-5 of their mean, such as 1e-9*(x*y + z) "
        "or 101325 + 0.5*z."
    ),
    "no_data_code": "Shows for functions whose magnitude reaches 9999, such as 20000*(x*y + z).",
    "spike_limiter": (
        "Shows for functions that oscillate about twice or more per radius of the shape, such as sin(15*x) "
        "on the unit sphere."
    ),
    "stray_point_filter": (
        "Shows for densities under which some points lie where it is below a quarter of its median over the "
        "points, such as exp(3*z) on the unit sphere."
    ),
    "radius_floor": (
        "Shows for densities that somewhere exceed four times their mean over the surface, such as "
        "1 + 20*exp(20*(z - 1)) on the unit sphere."
    ),
    "standardising_epsilon": (
        "Shows for shapes of radius under about 0.01, such as a ball of radius 3 mm given in metres."
    ),
    "guessed_units": "Shows for shapes over 100 units across, such as a sphere of radius 80.",
    "single_precision_index": (
        "Shows for shapes millions of radii from the origin, such as a ball of radius 0.25 at the map "
        "coordinates (4.2e6, 5.4e6, 300)."
    ),
    "centroid_orientation": (
        "Shows for shapes whose mean curvature vector somewhere points away from the centroid, such as the "
        "torus with radii 3 and 1, if the function has a linear trend."
    ),
    "planar_shortcut": (
        "Shows for flattened shapes whose thinnest axis holds under 5% of the variance, such as the "
        "ellipsoid with semi-axes 1, 1 and 0.2 or the torus with radii 4 and 1."
    ),
}
