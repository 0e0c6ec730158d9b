"""What speed.py times. Each contest sets a problem, and gives the call to time and a way to score its answer."""

import functools

import numpy as np
import peers
from timing import error

import beltrami as bt
from beltrami._core.machine.threads import map_blocks, thread_count
from beltrami.estimators.search.tree import Tree

F = bt.Sphere().function("x*y + z**3")
EPSILON = 0.02


def _bent(size):
    x, y, z = bt.Sphere().sample(size, rng=0).points.T
    return np.column_stack([x, y, z, x * y, z * z, np.sin(x)])


def _with_outliers(size):
    points = CLOUDS["sphere in R⁵⁰"](size)
    points[:5] += 0.2 * np.random.default_rng(0).standard_normal((5, 50))
    return points


CLOUDS = {
    "sphere": lambda size: bt.Sphere().sample(size, rng=0).points,
    "flat torus in R⁴": lambda size: bt.FlatTorus().sample(size, rng=0).points,
    "S³": lambda size: bt.Sphere(3).sample(size, rng=0).points,
    "sphere in R⁵⁰": lambda size: bt.Embedded(bt.Sphere(), 50).sample(size, rng=0).points,
    "sphere in R⁵⁰, 5 outliers": _with_outliers,
    "surface that fills R⁶": _bent,
}


def gauss_sum(size, method, cloud="sphere", t=None):
    """It is scored at 50 points, which are summed pair by pair, with degrees a thousand times as exact."""
    points, t = CLOUDS[cloud](size), t or bt.Schedule.from_alpha(1, 2 + (cloud == "S³"))(size)
    values = points[:, 0] * points[:, 1] + points[:, 2] ** 3
    if method == "floor":
        return functools.partial(points.take, np.random.default_rng(0).permutation(size), axis=0), None

    def ours(points, values, t, tolerance=1e-6, at=None):
        return bt.PointCloudLaplacian(t, tolerance=tolerance).fit(points).laplacian(values, at)

    call = {"beltrami": ours, "blocked NumPy": peers.blocked_numpy, "PyKeOps": peers.keops}[method]
    rows = np.arange(50)
    return lambda: call(points, values, t), lambda a: error(a[rows], ours(points, values, t, 1e-9, rows))


def laplacian(size, method, degree=None):
    sample = F.manifold.sample(size, rng=0)
    points, values = sample.points, F(sample)
    if method == "floor":
        return search(size, "beltrami", 1 + bt.LocalPolynomial(degree).fit(points).neighbors_)[0], None
    calls = {
        "beltrami": lambda: bt.LocalPolynomial(degree).fit(points).laplacian(values),
        "Compadre": lambda: peers.compadre(points, values, degree),
        "treverhines-rbf": lambda: peers.rbf(points, values),
    }
    call = calls.get(method, lambda: peers.applied(peers.MATRICES[method], points, values))
    return call, lambda answer: error(answer, F.laplacian(sample))


def search(size, method, count=24):
    """Building the tree, and each point's neighbours. The libraries are asked in the order that suits them."""
    points = CLOUDS["sphere"](size)

    def ours():
        tree = Tree(points)
        map_blocks(lambda part: len(tree.nearest(tree.rows[part], count).members), size, 4096)

    if method == "beltrami":
        return ours, None
    nearby, threads = Tree(points).rows, thread_count()
    if method == "SciPy":
        from scipy.spatial import KDTree

        return lambda: KDTree(points, balanced_tree=False).query(nearby, count, workers=threads), None
    if method == "pykdtree":
        from pykdtree.kdtree import KDTree

        return lambda: KDTree(points).query(nearby, count), None
    from napf import KDT

    return lambda: KDT(points, nthread=threads).knn_search(nearby, count, threads), None


def lipschitz(size, method, labels, neighbors=12):
    """It is scored against the bound that our certificate proves."""
    points = CLOUDS["sphere"](size)
    y = np.where(np.arange(size) < labels, np.arccos(points[:, 2]), np.nan)
    graph = bt.Graph.from_points(points, neighbors=neighbors)

    def ours():
        return bt.least_lipschitz(graph, y, EPSILON)

    call = (lambda: ours().lipschitz) if method == "beltrami" else lambda: peers.clarabel(graph, y, EPSILON)
    return call, lambda constant: abs(constant / ours().lower_bound - 1)
