"""Recognises a geomstats space by its class and its metric, and gives its factors as manifolds of ours.

Nothing here imports geomstats. A row is one of its points, flattened.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, NotKnownError
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.frames import Frames
from beltrami.manifolds.shapes.grassmann import Grassmann
from beltrami.manifolds.shapes.rotations import SpecialOrthogonal
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.shapes.stiefel import Stiefel


class Factor(NamedTuple):
    """A manifold that is isometric to a space, or to one factor of it, with that isometry and its inverse."""

    manifold: Manifold
    width: int  # of a row
    to_points: Callable[[Array], Array]
    to_rows: Callable[[Array], Array]


def is_space(value: object) -> bool:
    """Tell whether a value is a geomstats space."""
    return bool(_ancestry(value) & {"Manifold", "ComplexManifold", "PointSet"})


def factors_of(space: Any, metric: Any = None, scale: float = 1) -> list[Factor]:
    """Give the factors of a space under a metric, by default its own, with every length times ``scale``.

    A space that is not equipped is taken with its default metric. Classes must match exactly, since a subclass may
    be another geometry.
    """
    metric = metric or getattr(space, "metric", None)
    if _name(metric) == "ScalarProductMetric":
        return factors_of(space, metric.underlying_metric, scale * math.sqrt(metric.scale))
    if _name(space) not in _SPACES:
        raise NotKnownError(_refusal(space))
    build, known = _SPACES[_name(space)]
    if metric is not None and _name(metric) not in known:
        raise NotKnownError(
            f"beltrami knows no embedding of geomstats's {_title(space)} that induces its {type(metric).__name__}, "
            f"and an estimator sees only the induced metric. It takes this space with {' or '.join(known)}"
        )
    try:
        return build(space, metric, scale)
    except NotKnownError:
        raise
    except InputError as error:
        raise NotKnownError(
            f"there is no exact calculus for this {_title(space)} of geomstats: {error}"
        ) from None


def _product(space: Any, metric: Any, scale: float) -> list[Factor]:
    metrics = metric.factors if metric else [None] * len(space.factors)
    return [part for pair in zip(space.factors, metrics, strict=True) for part in factors_of(*pair, scale)]


def _copies(space: Any, metric: Any, scale: float) -> list[Factor]:
    weights = [1] * space.n_copies if metric is None or metric.scales is None else metric.scales
    scales = [scale * math.sqrt(weight) for weight in weights]
    return [part for each in scales for part in factors_of(space.base_manifold, None, each)]


def _sphere(space: Any, metric: Any, scale: float) -> list[Factor]:
    sphere = Sphere(space.dim, scale)
    if not space.intrinsic:
        return [_linear(sphere, scale * np.eye(sphere.ambient_dim))]
    if space.dim > 2:
        raise InputError("geomstats defines its intrinsic coordinates only in dimensions 1 and 2")

    def to_points(angles: Array) -> Array:
        return sphere._stack(angles[:, -1], np.cos(angles[:, :-1]))

    def to_rows(points: Array) -> Array:
        colatitude = np.arctan2(np.hypot(points[:, :1], points[:, 1:2]), points[:, 2:])
        return np.column_stack([colatitude, np.arctan2(points[:, 1], points[:, 0])])

    return [Factor(sphere, space.dim, to_points, to_rows)]


def _pre_shapes(space: Any, metric: Any, scale: float) -> list[Factor]:
    """Centred landmarks of unit size are a sphere in Helmert's coordinates."""
    helmert = np.kron(linalg.helmert(space.k_landmarks), np.eye(space.ambient_dim))
    return [_linear(Sphere(space.dim, scale), scale * helmert.T)]


def _rotations(space: Any, metric: Any, scale: float) -> list[Factor]:
    """Under the bi-invariant metric a turn by θ has length θ, and under Frobenius's √2 θ."""
    is_frobenius = _name(metric) == "MatricesMetric"
    return [_frames(SpecialOrthogonal(space.n, scale if is_frobenius else scale * math.sqrt(1 / 2)))]


def _rotation_vectors(space: Any, metric: Any, scale: float) -> list[Factor]:
    if _name(metric) == "_InvariantMetricVector":  # on the circle, any is a multiple of the usual one
        scale *= math.sqrt(metric.metric_mat_at_identity[0, 0])
    group = SpecialOrthogonal(space.n, scale * math.sqrt(1 / 2))
    # A vector holds these entries of the rotation's logarithm.
    rows, columns = ([1], [0]) if space.n == 2 else ([2, 0, 1], [1, 2, 0])

    def to_points(vectors: Array) -> Array:
        half = np.zeros((len(vectors), space.n, space.n))
        half[:, rows, columns] = vectors
        return group._entries(linalg.expm(half - half.mT))

    def to_rows(points: Array) -> Array:
        identity = np.broadcast_to(group._entries(np.eye(space.n)), points.shape)
        return group._matrices(group._log(identity, points))[:, rows, columns]

    return [Factor(group, space.dim, to_points, to_rows)]


def _stiefel(space: Any, metric: Any, scale: float) -> list[Factor]:
    kind = "euclidean" if _name(metric) == "MatricesMetric" else "canonical"
    return [_frames(Stiefel(space.n, space.p, scale, kind))]


def _grassmann(space: Any, metric: Any, scale: float) -> list[Factor]:
    return [_linear(Grassmann(space.n, space.p, scale), scale * np.eye(space.n**2))]


def _linear(manifold: Manifold, matrix: Array) -> Factor:
    inverse = matrix.T / np.sum(matrix[:, 0] ** 2)  # the columns are orthogonal, and of one length
    return Factor(manifold, len(matrix), lambda rows: rows @ matrix, lambda points: points @ inverse)


def _frames(manifold: Frames) -> Factor:
    return Factor(
        manifold,
        math.prod(manifold._shape),
        lambda rows: manifold._embed(manifold._entries(rows)),
        lambda points: manifold._matrices(points).reshape(len(points), -1),
    )


# Each class of space, with the metrics under which it is taken.
_SPACES: dict[str, tuple[Callable[[Any, Any, float], list[Factor]], list[str]]] = {
    "Hypersphere": (_sphere, ["HypersphereMetric"]),
    "PreShapeSpace": (_pre_shapes, ["PreShapeMetric"]),
    "_SpecialOrthogonalMatrices": (_rotations, ["BiInvariantMetric", "MatricesMetric"]),
    "_SpecialOrthogonal2Vectors": (_rotation_vectors, ["BiInvariantMetric", "_InvariantMetricVector"]),
    "_SpecialOrthogonal3Vectors": (_rotation_vectors, ["BiInvariantMetric"]),
    "Stiefel": (_stiefel, ["StiefelCanonicalMetric", "MatricesMetric"]),
    "Grassmannian": (_grassmann, ["GrassmannianCanonicalMetric"]),
    "ProductManifold": (_product, ["ProductRiemannianMetric"]),
    "NFoldManifold": (_copies, ["NFoldMetric"]),
    "Landmarks": (_copies, ["L2LandmarksMetric"]),
}
# Base classes, each of whose spaces is open or unbounded.
_NOT_COMPACT = {
    *("VectorSpace", "ComplexVectorSpace", "OpenSet", "ComplexVectorSpaceOpenSet", "_Hyperbolic"),
    *("_SpecialEuclideanMatrices", "_SpecialEuclideanVectors", "PoincarePolydisk", "RankKPSDMatrices"),
    *("FullRankCorrelationMatrices", "DiscreteCurvesStartingAtOrigin", "DiscreteSurfaces", "TangentBundle"),
}


def _refusal(space: Any) -> str:
    if _ancestry(space) & _NOT_COMPACT:
        return (
            f"geomstats's {_title(space)} is not compact, so no cloud fills it. Parametrized may describe a "
            "bounded piece of it"
        )
    return (
        f"beltrami knows no compact embedding of {_title(space)} in Euclidean space that keeps its distances. Of "
        "geomstats's spaces it takes Hypersphere, PreShapeSpace, SpecialOrthogonal, Stiefel, Grassmannian and "
        "their products, but no subclass. Parametrized may describe another"
    )


def _is_geomstats(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "geomstats"


def _name(value: object) -> str:
    """The name of a value's class, or nothing if that is not one of geomstats's own."""
    return type(value).__name__ if _is_geomstats(type(value)) else ""


def _ancestry(value: object) -> set[str]:
    return {kind.__name__ for kind in type(value).__mro__ if _is_geomstats(kind)}


def _title(space: object) -> str:
    return type(space).__name__.lstrip("_")
