"""What we are measured against, each used as well as we know how."""

import numpy as np
from threadpoolctl import threadpool_limits

from beltrami._core.threads import map_blocks, thread_count


def blocked_numpy_laplacian(points, values, t):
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

    total = kernel_times(np.ones(size))
    charges = np.sqrt((size - 1) / (total - 1))
    mass, moment = kernel_times(np.column_stack([charges, charges * values])).T
    return (moment - values * mass) / (t * np.sqrt(size * total))


def compadre_laplacian(points, values, degree):
    """Generalised moving least squares on a manifold, with the settings that gave Compadre its least error."""
    import pycompadre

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


def start_compadre():
    """Keep the returned object alive for as long as Compadre is used."""
    import pycompadre

    return pycompadre.KokkosParser([f"--kokkos-num-threads={thread_count()}"])


def clarabel_lipschitz(graph, labels, epsilon, linear_solver):
    """The least constant, asked for to the 1e-6 that ours is. Its own defaults ask for 1e-8, and take longer."""
    import cvxpy

    f, constant, known = cvxpy.Variable(graph.size), cvxpy.Variable(), np.flatnonzero(~np.isnan(labels))
    rises, limits = graph.incidence @ f, constant * graph.lengths
    fits = cvxpy.norm(f[known] - labels[known]) <= np.sqrt(len(known) * epsilon)
    problem = cvxpy.Problem(cvxpy.Minimize(constant), [rises <= limits, -rises <= limits, fits])
    return problem.solve("CLARABEL", direct_solve_method=linear_solver, tol_gap_rel=1e-6, tol_gap_abs=1e-7)
