"""What we are measured against, each used as well as we know how."""

import functools

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from beltrami._core.machine.threads import map_blocks, thread_count


def blocked_numpy(points, values, t):
    """Definition 2 in two passes over cache-sized blocks of the kernel matrix, on all cores."""
    size = len(points)
    half_norms = np.sum(points**2, axis=1, keepdims=True) / 2
    ones = np.ones_like(half_norms)
    left = np.hstack([points, -half_norms, ones]) / (2 * t)
    right = np.hstack([points, ones, -half_norms]).T.copy()

    def kernel_times(columns):
        def work(rows):
            block = left[rows] @ right
            return np.exp(block, out=block) @ columns

        with threadpool_limits(1):
            return np.concatenate(map_blocks(work, size, 16))

    return _definition_2(kernel_times, values, t)


def keops(points, values, t):
    from pykeops.numpy import LazyTensor

    scaled = points / np.sqrt(4 * t)
    kernel = (-LazyTensor(scaled[:, None]).sqdist(LazyTensor(scaled[None]))).exp()
    return _definition_2(lambda columns: kernel @ columns, values, t)


def _definition_2(kernel_times, values, t):
    size = len(values)
    total = kernel_times(np.ones(size))
    charges = np.sqrt((size - 1) / (total - 1))
    mass, moment = kernel_times(np.column_stack([charges, charges * values])).T
    return (moment - values * mass) / (t * np.sqrt(size * total))


def compadre(points, values, degree):
    """Generalised moving least squares on a manifold, with the settings that gave Compadre its least error."""
    import pycompadre

    _start_compadre()
    gmls = pycompadre.GMLS(degree, 3, "QR", "MANIFOLD", "NO_CONSTRAINT", degree)
    gmls.setWeightingType("power")
    gmls.setWeightingParameter(2)
    helper = pycompadre.ParticleHelper(gmls)
    helper.generateKDTree(points)
    helper.generateNeighborListsFromKNNSearchAndSet(points, degree, 2, 1.7)
    target = pycompadre.TargetOperation.LaplacianOfScalarPointEvaluation
    gmls.addTargets(target)
    gmls.generateAlphas(1 + len(points) // 8000, False)
    columns = [helper.applyStencil(f.copy(), target) for f in values.reshape(len(points), -1).T]
    return np.transpose(columns).reshape(values.shape)


@functools.cache
def _start_compadre():
    """The object has to live for as long as Compadre is used."""
    import pycompadre

    return pycompadre.KokkosParser([f"--kokkos-num-threads={thread_count()}"])


def rbf(points, values):
    """Finite differences from polyharmonic splines and quartics, on charts from local principal axes."""
    from rbf.pde.fd import weights
    from scipy.spatial import KDTree

    near = KDTree(points).query(points, 30, workers=thread_count())[1]
    offsets = points[near] - points[:, None]
    charts = offsets @ np.linalg.eigh(offsets.mT @ offsets)[1][..., 1:]
    stencils = weights(np.zeros((len(points), 2)), charts, [[2, 0], [0, 2]], phi="phs5", order=4)
    return np.vecdot(stencils, values[near])


def robust_laplacian(points):
    from robust_laplacian import point_cloud_laplacian

    return point_cloud_laplacian(points)


def potpourri3d(points):
    """Each triangle is met about three times, in the stiffness and in the mass alike."""
    import potpourri3d as pp

    faces = pp.PointCloudLocalTriangulation(points).get_local_triangulation().reshape(-1, 3)
    faces = faces[faces[:, 0] >= 0]
    return pp.cotan_laplacian(points, faces) / 3, pp.vertex_areas(points, faces) / 3


def graphlearning(points):
    import graphlearning as gl

    return _scaled(gl.graph(gl.weightmatrix.knn(points, 10)).laplacian(), points)


def pydiffmap(points):
    from pydiffmap.diffusion_map import DiffusionMap

    return DiffusionMap.from_sklearn(alpha=1).construct_Lmat(points).L


def scikit_learn(points):
    from sklearn.neighbors import kneighbors_graph

    arcs = kneighbors_graph(points, 10)
    return _scaled(sparse.csgraph.laplacian((arcs + arcs.T) / 2), points)


def _scaled(matrix, points):
    """For libraries that claim no scale or sign: on a surface, Δ of the squared distance is 4."""
    entries = sparse.coo_array(matrix)
    squares = np.sum((points[entries.row] - points[entries.col]) ** 2, axis=1)
    return entries.tocsr() * (4 * len(points) / (entries.data @ squares))


# By the name of the package that it is installed as.
MATRICES = {
    "robust-laplacian": robust_laplacian,
    "potpourri3d": potpourri3d,
    "graphlearning": graphlearning,
    "pydiffmap": pydiffmap,
    "scikit-learn": scikit_learn,
}


def applied(matrix_of, points, values):
    made = matrix_of(points)
    if not isinstance(made, tuple):
        return made @ values
    stiffness, mass = made
    return -(stiffness @ values) / (mass.diagonal() if mass.ndim == 2 else mass)


def clarabel(graph, labels, epsilon):
    """The least constant, asked for to the 1e-6 that ours is. QDLDL is its fastest linear solver here."""
    import cvxpy

    f, constant, known = cvxpy.Variable(graph.size), cvxpy.Variable(), np.flatnonzero(~np.isnan(labels))
    rises, limits = graph.incidence @ f, constant * graph.lengths
    fits = cvxpy.norm(f[known] - labels[known]) <= np.sqrt(len(known) * epsilon)
    problem = cvxpy.Problem(cvxpy.Minimize(constant), [rises <= limits, -rises <= limits, fits])
    return problem.solve("CLARABEL", direct_solve_method="qdldl", tol_gap_rel=1e-6, tol_gap_abs=1e-7)
