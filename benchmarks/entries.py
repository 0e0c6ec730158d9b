"""The rows of the gallery, and the faults that it shows."""

from dataclasses import dataclass, field
from typing import Any

import adapters
import peers

import beltrami as bt

# The sizes of a row follow its speed, so that the whole gallery takes about half an hour. All
# include 4,000, at which the times are compared.
TO_32K = (1000, 4000, 16_000, 32_000)
TO_16K = (1000, 4000, 8000, 16_000)
TO_8K = (1000, 2000, 4000, 8000)
TO_4K = (500, 1000, 2000, 4000)
SPECTRA_AND_SOLVES = {"require": ["weak", "spectral", "solutions", "stability"]}
SPECTRA = {"require": ["spectral"]}
APPROXIMATION = {"tolerance": 0.03}  # which may level off
WHOLE_NUMBER = {"tolerance": 0.5}  # a dimension that rounds to the right one


@dataclass(frozen=True)
class Entry:
    """One estimator. ``library`` is the name that it is installed by, and ``aim`` what it is made for.

    ``promise`` holds the settings of a check that asks for that and no more.
    """

    name: str
    library: str
    quantity: str
    estimator: Any
    sizes: tuple[int, ...]
    call: str
    aim: str
    promise: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Fault:
    """A script in faults/, and the words of the library's manual that its output goes against."""

    name: str
    library: str
    title: str
    words: str


NORMALS = [
    Entry(
        "open3d-normals",
        "open3d-cpu",
        "normals",
        adapters.open3d_normals,
        TO_32K,
        "`estimate_normals()`",
        "a plane through 30 neighbours, for scans",
    ),
    Entry(
        "pcu-normals",
        "point-cloud-utils",
        "normals",
        adapters.pcu_normals,
        TO_32K,
        "`estimate_point_cloud_normals_knn(points, 16)`",
        "a plane through its README's 16 neighbours",
    ),
    Entry(
        "meshlab-normals",
        "pymeshlab",
        "normals",
        adapters.meshlab_normals,
        TO_32K,
        "`compute_normal_for_point_clouds()`",
        "a plane through 10 neighbours, for meshing",
    ),
    Entry(
        "igl-normals",
        "libigl",
        "normals",
        adapters.igl_normals,
        TO_32K,
        "`per_vertex_normals(V, F)`",
        "the faces' mean, for shading",
    ),
    Entry(
        "trimesh-normals",
        "trimesh",
        "normals",
        adapters.trimesh_normals,
        TO_32K,
        "`Trimesh(V, F).vertex_normals`",
        "the faces' mean by angle, for shading",
    ),
    Entry(
        "beltrami-normals",
        "beltrami",
        "normals",
        bt.LocalPolynomial(),
        TO_32K,
        "`LocalPolynomial().normals()`",
        "a quadric, with a width that it chooses",
    ),
]
CURVATURE = [
    Entry(
        "igl-principal",
        "libigl",
        "principal-curvatures",
        adapters.igl_principal_curvatures,
        TO_32K,
        "`principal_curvature(V, F)`",
        "κ₁ and κ₂ from a quadric on five rings, for smooth fields",
    ),
    Entry(
        "igl-gaussian",
        "libigl",
        "gaussian-curvature",
        adapters.igl_gaussian_curvature,
        TO_32K,
        "`gaussian_curvature(V, F)` over `massmatrix`",
        "K from the angle defect, whose sum is exact",
    ),
    Entry(
        "meshlab-quadric",
        "pymeshlab",
        "mean-curvature",
        adapters.meshlab_quadric,
        TO_32K,
        "`compute_curvature_principal_directions_per_vertex()`",
        "H from a quadric on a mesh",
    ),
    Entry(
        "meshlab-discrete",
        "pymeshlab",
        "mean-curvature",
        adapters.meshlab_discrete,
        TO_32K,
        "`compute_scalar_by_discrete_curvature_per_vertex()`",
        "H from cotangents, to colour a mesh",
    ),
    Entry(
        "meshlab-apss",
        "pymeshlab",
        "mean-curvature",
        adapters.meshlab_apss,
        TO_32K,
        "`compute_curvature_and_color_apss_per_vertex()`, given exact normals",
        "a mean curvature from fitted spheres, to colour a cloud",
    ),
    Entry(
        "trimesh-measure",
        "trimesh",
        "mean-curvature",
        adapters.trimesh_mean_curvature,
        TO_8K,
        "`discrete_mean_curvature_measure` on a mesh, over the ball's area",
        "H integrated over a ball, here a tenth of the shape's size",
    ),
    Entry(
        "beltrami-curvature",
        "beltrami",
        "mean-curvature",
        bt.LocalPolynomial(),
        TO_32K,
        "`LocalPolynomial().mean_curvature()`",
        "H from a quadric, with a width that it chooses",
    ),
]
DISTANCE = [
    Entry(
        "potpourri3d-cloud-heat",
        "potpourri3d",
        "distance",
        adapters.potpourri3d_cloud_heat,
        TO_16K,
        "`PointCloudHeatSolver(points)`",
        "the heat method, for many quick solves",
        APPROXIMATION,
    ),
    Entry(
        "potpourri3d-mesh-heat",
        "potpourri3d",
        "distance",
        adapters.potpourri3d_mesh_heat,
        TO_32K,
        "`compute_distance(V, F, source)`",
        "the heat method, robust to poor triangles",
        APPROXIMATION,
    ),
    Entry(
        "igl-heat",
        "libigl",
        "distance",
        adapters.igl_heat,
        TO_32K,
        "`heat_geodesics_precompute(V, F)` and `_solve`",
        "the heat method, for many quick solves",
        APPROXIMATION,
    ),
    Entry(
        "igl-exact",
        "libigl",
        "distance",
        adapters.igl_exact,
        TO_4K,
        "`exact_geodesic(V, F)`",
        "the exact distance on the polyhedron",
    ),
    Entry(
        "meshlab-geodesic",
        "pymeshlab",
        "distance",
        adapters.meshlab_geodesic,
        TO_32K,
        "`compute_scalar_by_geodesic_distance_from_selection_per_vertex`",
        "a quick distance, to colour a mesh",
        APPROXIMATION,
    ),
    Entry(
        "graphlearning-dijkstra",
        "graphlearning",
        "distance",
        adapters.graphlearning_dijkstra,
        TO_32K,
        "`graph(knn(points, 50, kernel='distance')).dijkstra`",
        "the distance on a graph, with its example's 50 neighbours",
        APPROXIMATION,
    ),
]
DIMENSION = [
    Entry(
        "skdim-mle",
        "scikit-dimension",
        "dimension",
        adapters.skdim_mle,
        TO_32K,
        "`MLE()`",
        "the likelihood of the distances to 20 neighbours",
        WHOLE_NUMBER,
    ),
    Entry(
        "skdim-two-nn",
        "scikit-dimension",
        "dimension",
        adapters.skdim_two_nn,
        TO_32K,
        "`TwoNN()`",
        "the ratio of the two nearest distances",
        WHOLE_NUMBER,
    ),
    Entry(
        "skdim-moments",
        "scikit-dimension",
        "dimension",
        adapters.skdim_moments,
        TO_32K,
        "`MOM()`",
        "the mean distance to 100 neighbours",
        WHOLE_NUMBER,
    ),
    Entry(
        "beltrami-dimension",
        "beltrami",
        "dimension",
        bt.LocalPolynomial(),
        TO_32K,
        "`LocalPolynomial().dimension()`",
        "a whole number, which makes it easier to be exact",
    ),
]
LAPLACIAN = [
    Entry(
        "robust-laplacian",
        "robust-laplacian",
        "laplacian",
        peers.robust_laplacian,
        TO_32K,
        "`point_cloud_laplacian(points)`",
        "positive weights on any cloud, for spectra and solves",
        SPECTRA_AND_SOLVES,
    ),
    Entry(
        "potpourri3d-laplacian",
        "potpourri3d",
        "laplacian",
        peers.potpourri3d,
        TO_32K,
        "`cotan_laplacian` and `vertex_areas` on `PointCloudLocalTriangulation`",
        "finite elements, for spectra and solves",
        SPECTRA_AND_SOLVES,
    ),
    Entry(
        "igl-cotangent",
        "libigl",
        "laplacian",
        adapters.igl_cotangent,
        TO_32K,
        "`cotmatrix(V, F)` and `massmatrix`",
        "finite elements, for spectra and solves",
        SPECTRA_AND_SOLVES,
    ),
    Entry(
        "graphlearning-laplacian",
        "graphlearning",
        "laplacian",
        peers.graphlearning,
        TO_32K,
        "`graph(knn(points, 10)).laplacian()`, scaled",
        "learning on a graph",
        SPECTRA,
    ),
    Entry(
        "pydiffmap-laplacian",
        "pydiffmap",
        "laplacian",
        peers.pydiffmap,
        TO_16K,
        "`DiffusionMap.from_sklearn(alpha=1).construct_Lmat`",
        "a kernel of automatic width, for embeddings; its own sphere example sets the width by hand",
        SPECTRA,
    ),
    Entry(
        "sklearn-laplacian",
        "scikit-learn",
        "laplacian",
        peers.scikit_learn,
        TO_32K,
        "`kneighbors_graph(points, 10)` and SciPy's `laplacian`, scaled",
        "clustering",
        SPECTRA,
    ),
    Entry(
        "beltrami-laplacian",
        "beltrami",
        "laplacian",
        bt.LocalPolynomial(),
        TO_32K,
        "`LocalPolynomial()`",
        "Δf at each point",
    ),
]
EIGENVECTORS = [
    Entry(
        "sklearn-embedding",
        "scikit-learn",
        "eigenvectors",
        adapters.sklearn_embedding,
        TO_16K,
        "`SpectralEmbedding(3, n_neighbors=10)`",
        "an embedding that makes no claim to ignore the density",
        {"expected": bt.Limit(density_power=-1)},  # that of a graph of the nearest neighbours
    ),
    Entry(
        "pydiffmap-eigenvectors",
        "pydiffmap",
        "eigenvectors",
        adapters.pydiffmap_eigenvectors,
        TO_8K,
        "`DiffusionMap.from_sklearn(alpha=1, n_evecs=3)`",
        "an embedding, from a kernel of automatic width; its own sphere example sets that by hand",
    ),
]
DIVERGENCE = [
    Entry(
        "pcdiff-divergence",
        "pcdiff",
        "divergence",
        adapters.pcdiff_divergence,
        TO_32K,
        "`build_grad_div`",
        "a quadratic fit on its README's 20 neighbours, as in the DeltaConv network",
    ),
]
TABLES = {
    "Normals": NORMALS,
    "Curvature": CURVATURE,
    "Geodesic distance": DISTANCE,
    "Dimension": DIMENSION,
    "Laplacian": LAPLACIAN,
    "Eigenvectors": EIGENVECTORS,
    "Divergence": DIVERGENCE,
}
ENTRIES = {entry.name: entry for entries in TABLES.values() for entry in entries}

# What the source of each row that fails or levels off shows. The causes in the tables are symptoms of these.
SOURCES = {
    ("pcdiff-divergence",): (
        "It converges on shapes of unit size, up to the sizes tried. It breaks the law `no-epsilon`, which pcdiff does "
        "not promise. Its documented default `regularizer=1e-8` is absolute, so shrinking a torus of 4,000 points "
        "1,000 times raises the error from 9.9% to 46%. With `regularizer=0` it stays at 9.9%."
    ),
    (
        "open3d-normals",
    ): "It converges, but forms each covariance as E[x²] - E[x]² on raw coordinates, which loses "
    "digits far from the origin. It promises no range of coordinates. Centre the cloud, or use `open3d.t` in double "
    "precision.",
    (
        "igl-gaussian",
        "meshlab-discrete",
    ): "They divide by the mixed Voronoi area, so single vertices of an irregular "
    "mesh stay wrong under refinement, although averages weighted by area are right. Both promise only a discrete "
    "curvature.",
    (
        "meshlab-apss",
    ): "`Mean` returns the trace κ₁ + κ₂. The default filter is two spacings wide, which is noisy on "
    "random samples; one twice as wide takes most of that noise away.",
    (
        "potpourri3d-cloud-heat",
        "potpourri3d-mesh-heat",
        "igl-heat",
    ): "The default time step is the square of the "
    "spacing, which is too short to average out irregular samples, so distances rest 1.5 to 2% short. No constant is "
    "missing: a longer step takes the error down. libigl's row is refuted for another reason, which was not "
    "traced: its precomputation raised an error on a random mesh of 16,000 points.",
    (
        "skdim-moments",
    ): "The mean includes the distance to the last neighbour, so with 100 neighbours it reads about "
    "2% high on a surface. It rounds to the right dimension.",
    (
        "robust-laplacian",
    ): "A sum of k neighbours is divided by k + 1, which draws their centre towards the origin. On "
    "dense clouds that tips the tangent planes, and area is lost. That explains why the error of its solutions "
    "grows, but not the 3% that is left on the sphere at 8,000 points. Its README promises no convergence.",
    (
        "graphlearning-laplacian",
        "sklearn-laplacian",
    ): "A graph of ten neighbours follows the sampling density. Neither "
    "library claims that it approximates Δ, and the scale is ours, so these verdicts break no promise.",
    (
        "pydiffmap-laplacian",
        "pydiffmap-eigenvectors",
    ): "The automatic bandwidth covers only a few points, too few for "
    "α = 1 to remove the density. A larger `epsilon` removes much of the error.",
}

FAULTS = [
    Fault(
        "lost_area",
        "robust-laplacian",
        "the mass matrix loses area",
        'Its README says that each entry of M "holds an area", and that `n_neighbors` "has little effect on the '
        'resulting matrices". It warns of collinear or degenerate clouds, which a random sample of a sphere is not.',
    ),
    Fault(
        "three_means",
        "pymeshlab",
        "the unit sphere has three mean curvatures",
        'The manual says that both filters use "the curvature of the underlying surface", but RIMLS gives zero. '
        "The `Mean` of APSS is κ₁ + κ₂, although its source documents it as half that, and the manual "
        'calls `ApproxMean`, which gives half as much, "an approximation of the mean curvature".',
    ),
    Fault(
        "zero_cutoff",
        "pymeshlab",
        "a cut-off of zero gives no distances",
        'The manual says of `maxdistance`: "If not zero it indicates a cut off value". Zero cuts off everything. '
        "The default is not affected.",
    ),
    Fault(
        "far_normals",
        "open3d-cpu",
        "normals are lost in survey coordinates",
        "This is a limit that the manual does not state, and it promises no range of coordinates. Centring the cloud "
        'is a cure. What `estimate_covariances` calls "the covariance matrix" has negative variances there.',
    ),
]
