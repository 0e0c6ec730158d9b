"""Calls public libraries as their manuals do, and gives the answers in the conventions of `check`.

Each function imports its own library, so that a process loads only the one that it measures. A parameter called
``faces`` asks for a mesh. The Laplacians of point clouds are in peers.py.
"""

import numpy as np

PLANE_NEIGHBORS = 16  # as in the README of point-cloud-utils, which has no default
MEASURE_RADIUS = 0.1  # of the shape's size; the least that trimesh's example takes on its unit sphere
PATH_NEIGHBORS = 50  # as in the example of graphlearning's `dijkstra`
EMBEDDING_NEIGHBORS = 10  # as in scikit-learn's example on a sphere; its default of N/10 never shrinks
OPERATOR_NEIGHBORS = 20  # as in the README of pcdiff
EIGENVECTORS = 3  # the sphere's lowest eigenspace above the constant


def open3d_normals(points):
    import open3d

    open3d.utility.set_max_threads(1)  # it does not heed OMP_NUM_THREADS
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.estimate_normals()
    return np.array(cloud.normals)


def pcu_normals(points):
    """Give the normals in the order of the points. The library returns them with their row numbers."""
    import point_cloud_utils as pcu

    rows, found = pcu.estimate_point_cloud_normals_knn(np.ascontiguousarray(points), PLANE_NEIGHBORS)
    normals = np.full_like(points, np.nan)
    normals[rows] = found
    return normals


def meshlab_normals(points):
    meshes = _mesh_set(points)
    meshes.compute_normal_for_point_clouds()
    return meshes.current_mesh().vertex_normal_matrix()


def igl_normals(points, faces):
    import igl

    return igl.per_vertex_normals(points, faces)


def trimesh_normals(points, faces):
    return np.array(_trimesh(points, faces).vertex_normals)


def igl_principal_curvatures(points, faces):
    """Give the curvatures that libigl calls minimal and maximal, in that order."""
    import igl

    _, _, maximal, minimal, _ = igl.principal_curvature(points, faces)
    return np.column_stack([minimal, maximal])


def igl_gaussian_curvature(points, faces):
    """Divide the angle defect by the vertex's area, as libigl's tutorial does."""
    import igl

    return igl.gaussian_curvature(points, faces) / igl.massmatrix(points, faces).diagonal()


def meshlab_quadric(points, faces):
    meshes = _mesh_set(points, faces)
    meshes.compute_curvature_principal_directions_per_vertex(curvcolormethod="Mean Curvature")
    return meshes.current_mesh().vertex_scalar_array()


def meshlab_discrete(points, faces):
    meshes = _mesh_set(points, faces)
    meshes.compute_scalar_by_discrete_curvature_per_vertex(curvaturetype="Mean Curvature")
    return meshes.current_mesh().vertex_scalar_array()


def meshlab_apss(points, normals):
    """Give the mean curvature of the algebraic point set surface, which needs oriented normals."""
    import pymeshlab

    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(points, v_normals_matrix=normals))
    meshes.compute_curvature_and_color_apss_per_vertex(curvaturetype="Mean")
    return meshes.current_mesh().vertex_scalar_array()


def trimesh_mean_curvature(points, faces):
    """Divide the measure of a ball by the area inside it, as trimesh's example does."""
    from trimesh import curvature

    size = np.sqrt(points.var(axis=0).sum())
    radius = MEASURE_RADIUS * size
    measure = curvature.discrete_mean_curvature_measure(_trimesh(points, faces), points, radius)
    return measure / curvature.sphere_ball_intersection(size, radius)


def potpourri3d_cloud_heat(points, source):
    import potpourri3d as pp

    return pp.PointCloudHeatSolver(points).compute_distance(source)


def potpourri3d_mesh_heat(points, source, faces):
    import potpourri3d as pp

    return pp.compute_distance(points, faces, source)


def igl_heat(points, source, faces):
    import igl

    solver = igl.HeatGeodesicsData()
    igl.heat_geodesics_precompute(points, faces, solver)
    return igl.heat_geodesics_solve(solver, np.array([source]))


def igl_exact(points, source, faces):
    import igl

    return igl.exact_geodesic(points, faces, VS=np.array([source]), VT=np.arange(len(points)))


def meshlab_geodesic(points, source, faces):
    """Give the distance with the widest cut-off on offer, which is twice the bounding box's diagonal.

    The source is given by selection, since the filter that takes its coordinates rounds them to single precision.
    """
    import pymeshlab

    meshes = _mesh_set(points, faces)
    meshes.compute_selection_by_condition_per_vertex(condselect=f"vi=={source}")
    meshes.compute_scalar_by_geodesic_distance_from_selection_per_vertex(
        maxdistance=pymeshlab.PercentageValue(100)
    )
    return meshes.current_mesh().vertex_scalar_array()


def graphlearning_dijkstra(points, source):
    import graphlearning as gl

    return gl.graph(gl.weightmatrix.knn(points, PATH_NEIGHBORS, kernel="distance")).dijkstra([source])


def skdim_mle(points):
    from skdim.id import MLE

    return MLE().fit(points).dimension_


def skdim_two_nn(points):
    from skdim.id import TwoNN

    return TwoNN().fit(points).dimension_


def skdim_moments(points):
    from skdim.id import MOM

    return MOM().fit(points).dimension_


def igl_cotangent(points, faces):
    """Give the pair (S, M). libigl's cotangent matrix is negative semidefinite, so it is -S."""
    import igl

    return -igl.cotmatrix(points, faces), igl.massmatrix(points, faces)


def pcdiff_divergence(points, vectors):
    """Give the divergence of the vectors' components in pcdiff's own bases, which its matrix takes point by point."""
    import pcdiff

    edges = pcdiff.knn_graph(points, OPERATOR_NEIGHBORS)
    normals, *bases = pcdiff.estimate_basis(points, edges)
    _, divergence = pcdiff.build_grad_div(points, normals, *bases, edges)
    return divergence @ np.column_stack([np.vecdot(vectors, basis) for basis in bases]).ravel()


def sklearn_embedding(points):
    from sklearn.manifold import SpectralEmbedding

    embedding = SpectralEmbedding(EIGENVECTORS, n_neighbors=EMBEDDING_NEIGHBORS, random_state=0)
    return embedding.fit_transform(points)


def pydiffmap_eigenvectors(points):
    """Give the eigenvectors for alpha = 1, the normalisation that removes the density."""
    from pydiffmap.diffusion_map import DiffusionMap

    return DiffusionMap.from_sklearn(alpha=1, n_evecs=EIGENVECTORS).fit(points).evecs


def _mesh_set(*arrays):
    import pymeshlab

    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(*arrays))
    return meshes


def _trimesh(points, faces):
    """Make a mesh whose rows are those of the points. By default trimesh merges vertices."""
    import trimesh

    return trimesh.Trimesh(points, faces, process=False)
