"""Estimators for ``check`` to judge: some sound, and many broken in a known way."""

import itertools

import numpy as np
from scipy import sparse
from scipy.spatial import ConvexHull, KDTree

import beltrami as bt
from beltrami import Cause


def local(points, values, degree=2, **settings):
    return bt.LocalPolynomial(degree, **settings).fit(points).laplacian(values)


def diffusion(points, values, t=None, normalization=1):
    t = t or bt.Schedule(0.25, -1 / 4)
    return bt.DiffusionLaplacian(t, normalization, tolerance=1e-3).fit(points).laplacian(values)


def cotangents(points):
    """Linear finite elements on the convex hull, or for a torus a local fit's stand-in with even masses."""
    size = len(points)
    hull = ConvexHull(points) if points.shape[1] == 3 else None
    if hull is None:
        raise ValueError("points must have three columns")
    if len(hull.vertices) < size:
        mass = np.full(size, bt.Torus(2, 1).volume / size)
        return -sparse.diags_array(mass) @ bt.LocalPolynomial().fit(points).operator(), mass
    stiffness, mass = sparse.csr_array((size, size)), np.zeros(size)
    for i, j, k in (np.roll(hull.simplices, turn, axis=1).T for turn in range(3)):
        a, b = points[j] - points[i], points[k] - points[i]
        twice_area = np.linalg.norm(np.cross(a, b), axis=1)
        stiffness -= sparse.csr_array((np.vecdot(a, b) / twice_area / 2, (j, k)), (size, size))
        mass += np.bincount(i, twice_area / 6, size)
    stiffness += stiffness.T
    return stiffness - sparse.diags_array(stiffness.sum(axis=1)), mass


def crowding(points):
    """The density over its mean, from 200 neighbours."""
    dim = 1 + (points.shape[1] > 2)
    some = points[np.argsort(points[:, 0] * np.pi % 0.001)[:4000]]
    density = KDTree(some).query(points, [min(200, len(some) // 4)])[0][:, 0] ** -dim
    return density / density.mean()


def each(factor, values):
    return factor if values.ndim == 1 else factor[:, None]


def with_curvature_term(points, values):
    fit = bt.LocalPolynomial().fit(points)
    scalar = fit.curvature(outward=points if points.shape[1] < 4 else None).scalar
    return fit.laplacian(values) * each(1 + 0.05 * scalar, values)


def with_drift(points, values):
    extra = diffusion(points, values, normalization=0) - diffusion(points, values)
    return local(points, values) + 0.15 * extra


def wrong_at_one_point(points, values):
    answer = local(points, values)
    answer[np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()] += 3 * answer.std(axis=0)
    return answer


def overwrites(points, values):
    points -= points.mean(axis=0)
    return local(points, values)


def runs_out(points, values):
    if len(points) > 5000:
        raise IndexError("the buffer is full")
    return local(points, values)


def off_by_one(points, values):
    return np.roll(local(points, values), 1, axis=0)


_calls = itertools.count()

SOUND = {
    "local fit": (bt.LocalPolynomial(), {}),
    "local fit of degree 4, as a function": (lambda x, f: local(x, f, 4), {}),
    "local fit, as a matrix": (lambda x: bt.LocalPolynomial(3).fit(x).operator(), {}),
    "gradient": (bt.LocalPolynomial(), {"quantity": "gradient"}),
    "Hessian": (bt.LocalPolynomial(), {"quantity": "hessian"}),
    "diffusion maps": (diffusion, {}),
    "diffusion maps that choose their own t": (bt.DiffusionLaplacian(tolerance=1e-3), {}),
    "a kernel that holds few points": (bt.DiffusionLaplacian(bt.Schedule(0.1, -1 / 4), tolerance=1e-3), {}),
    "a very slow kernel": (bt.DiffusionLaplacian(bt.Schedule(0.6, -1 / 9), tolerance=0.01), {}),
    "a wobble that fades": (lambda x, f: local(x, f) * (1 + next(_calls) % 2 * 10 / len(x)), {}),
    "Definition 2": (bt.PointCloudLaplacian(alpha=1, tolerance=1e-3), {"expected": bt.Limit(drift=1)}),
}
FOR_SURFACES_ONLY = {
    "doubled on curves": lambda x, f: local(x, f) * (1 + (x.shape[1] == 2)),
    "a share of the function in R⁴": lambda x, f: (
        local(x, f) + 0.1 * (f - f.mean(axis=0)) * (x.shape[1] == 4)
    ),
}
BROKEN = {
    "negated": (lambda x, f: -local(x, f), Cause.SIGN),
    "stiffness negated": (lambda x: (-(pair := cotangents(x))[0], pair[1]), Cause.SIGN),
    "halved": (lambda x, f: local(x, f) / 2, Cause.FACTOR),
    "5% too large": (lambda x, f: 1.05 * local(x, f), Cause.FACTOR),
    "a kernel 5% too large": (lambda x, f: 1.05 * diffusion(x, f), Cause.FACTOR),
    "not divided by t": (lambda x, f: diffusion(x, f) * 0.25 * len(x) ** -0.25, Cause.FACTOR),
    "stiffness alone": (lambda x: -cotangents(x)[0], "a forgotten mass matrix"),
    "mass that fades": (
        lambda x: ((pair := cotangents(x))[0], pair[1] / (1 + (len(x) / 12_000) ** 2)),
        Cause.AREA,
    ),
    "no normalization": (lambda x, f: diffusion(x, f, normalization=0), Cause.DENSITY),
    "a slight drift": (with_drift, Cause.DENSITY),
    "times the density": (lambda x, f: local(x, f) * each(crowding(x) ** 0.5, f), Cause.DENSITY),
    "a fixed t": (lambda x, f: diffusion(x, f, t=0.05), Cause.BANDWIDTH),
    "a fixed share of the points": (
        lambda x, f: local(x, f, neighbors=max(20, len(x) // 100)),
        Cause.BANDWIDTH,
    ),
    "a t that falls as 1/N": (lambda x, f: diffusion(x, f, t=bt.Schedule(30, -1)), Cause.VARIANCE),
    "ten neighbours": (bt.GraphLaplacian(10), Cause.VARIANCE),
    "a curvature term": (with_curvature_term, Cause.CURVATURE),
    "wrong at one point": (wrong_at_one_point, Cause.OUTLIERS),
    "single-precision points": (lambda x, f: local(x.astype(np.float32), f), Cause.PRECISION),
    "single-precision values": (lambda x, f: local(x, f.astype(np.float32)), Cause.PRECISION),
    "sees constants": (lambda x, f: local(x, f) + 1e-3 * f, Cause.LAW),
    "clipped": (lambda x, f: np.clip(local(x, f), -50, 50), Cause.LAW),
    "rows off by one": (off_by_one, Cause.LAW),
    "plus a first derivative": (
        lambda x, f: (
            local(x, f)
            + 0.3 * np.einsum("n...i,ni->n...", bt.LocalPolynomial().fit(x).gradient(f), x - x.mean(axis=0))
        ),
        Cause.CURVATURE,
    ),
    "alters its input": (overwrites, Cause.NO_ANSWER),
    "raises when large": (runs_out, Cause.NO_ANSWER),
    "NaN near a pole": (
        lambda x, f: local(x, f) * each(np.where(x[:, -1] > 0.999, np.nan, 1), f),
        Cause.NO_ANSWER,
    ),
    "drops a row": (lambda x, f: local(x, f)[1:], Cause.NO_ANSWER),
}
