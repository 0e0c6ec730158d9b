"""A user's part: a surface of triangles, whose truth is the normals of its faces."""

import hashlib
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask, Seed
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas.parsing import Formula
from beltrami._core.machine import memory
from beltrami.manifolds.curvature import unit
from beltrami.manifolds.manifold import Manifold, as_stretch
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sampling.noise import Direction, with_noise, with_outliers
from beltrami.manifolds.sampling.range_scan import range_scan
from beltrami.manifolds.sampling.sections import on_sections
from beltrami.manifolds.shapes.edges import Edges
from beltrami.manifolds.shapes.faceted import PiecewiseFlat
from beltrami.manifolds.submanifold import Points
from beltrami.manifolds.unit_cube import quadrature

RANGE_SCAN = "range-scan"
_SAMPLINGS = ("independent", "quasi-random", "scan-lines", RANGE_SCAN)
_DIGITS = 9  # to which two vertices agree, in units of the shape's size, if they are one
_STANDOFF = 3  # the distance of a random viewpoint from the middle, in diagonals of the bounding box
_VIEWS = 32  # over which the area that is seen is averaged, to a few percent
_RAYS = 10_000  # in each of them
_BYTES_A_POINT = 500  # of a scan while it is made, with the hidden points that it discards
_BYTES_A_NODE = 250  # of a quadrature rule while it is made


@dataclass(frozen=True, eq=False, repr=False)
class Polyhedron(PiecewiseFlat):
    """A surface in R³ that is made of triangles, such as a CAD model. It may be open, or in several pieces.

    Vertices that coincide are joined. Triangles that have no area or that repeat another are dropped, and a mesh
    that is inside out is turned. Distances to the creases and the boundary are measured through space.

    Args:
        vertices: (n, 3).
        faces: (m, 3), the rows of each triangle's corners.
        crease_angle: An edge is a crease if the surface turns there by more than so many degrees.
    """

    vertices: Array
    faces: Indices
    _: KW_ONLY
    crease_angle: float = 30
    name: str = ""

    def __post_init__(self) -> None:
        if checks.positive(self.crease_angle, "crease_angle") >= 180:
            raise InputError(f"crease_angle is in degrees, below 180; got {self.crease_angle}")
        vertices = checks.as_points(self.vertices, "vertices", at_least=3, width=3)
        vertices, faces = _cleaned(vertices, _as_faces(self.faces, len(vertices)))
        for name, array in {"vertices": vertices, "faces": faces}.items():
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @classmethod
    def read(cls, path: str | Path, crease_angle: float = 30) -> Self:
        """Read a mesh from any file that ``read_cloud`` finds faces in, such as STL, OBJ, PLY or OFF."""
        from beltrami.io.cloud import naming, read_cloud

        cloud = read_cloud(path)
        with naming(Path(path)):
            if cloud.faces is None:
                raise InputError(
                    "it has points but no faces, so its normals are unknown. A scan can be audited"
                )
            return cls(cloud.points, cloud.faces, crease_angle=crease_angle, name=Path(path).name)

    # Points

    def sample(
        self,
        size: int,
        density: Formula = None,
        rng: Seed = None,
        *,
        sampling: str = "independent",
        noise: float = 0,
        noise_direction: Direction = "isotropic",
        outliers: float = 0,
        stretch: float | None = None,
        boundary: bool = False,
        viewpoint: ArrayLike | None = None,
    ) -> Sample[Manifold]:
        """Draw points as on any manifold, or as a scanner would.

        Args:
            sampling: "independent" or "quasi-random"; "scan-lines", which are sections by parallel planes; or
                "range-scan", which gives about ``size`` points that are seen from one place, with noise along the rays.
            viewpoint: That place. By default each cloud is seen from a random direction.
        """
        checks.choice(sampling, "sampling of a polyhedron", _SAMPLINGS)
        if boundary:
            raise NotKnownError(
                f"no points are placed on the boundary of {self}, whose conormals are not known"
            )
        if viewpoint is not None and sampling != RANGE_SCAN:
            raise InputError(f"viewpoint= applies only to sampling='{RANGE_SCAN}'")
        if sampling not in ("scan-lines", RANGE_SCAN):
            flaws: dict[str, Any] = {"noise": noise, "noise_direction": noise_direction, "outliers": outliers}
            return super().sample(size, density, rng, sampling=sampling, stretch=stretch, **flaws)
        size = checks.integer(size, "the sample size")
        generator = checks.as_generator(rng)
        stretch = as_stretch(stretch, applies=sampling == "scan-lines")
        if not self.density(density).is_uniform:
            raise InputError(
                f"a scanner places its own points, so sampling='{sampling}' takes no density here"
            )
        memory.require(_BYTES_A_POINT * size, f"a scan of {size:,} points")
        if sampling == "scan-lines":
            points, faces = on_sections(self.vertices, self.faces, size, stretch, generator)
        else:
            if not isinstance(noise_direction, str) or noise_direction != "isotropic":
                raise InputError(
                    "a range scan's noise is along its rays: give viewpoint=, not noise_direction="
                )
            place = self._viewpoint(viewpoint, generator)
            points, faces, _ = range_scan(self._triangles, self._normals, place, size, generator)
            noise_direction = place.tolist() if noise else noise_direction
        coordinates = np.hstack([points, self._normals[faces]])
        clean: Sample[Manifold] = Sample(points, self.density(), coordinates, has_known_density=False)
        return with_outliers(with_noise(clean, noise, noise_direction, generator), outliers, generator)

    def visible_area(self, viewpoint: ArrayLike | None = None) -> float:
        """The area that a range scan covers from this place, or on average from random ones."""
        rng = np.random.default_rng(0)
        places = [self._viewpoint(viewpoint, rng) for _ in range(_VIEWS)]
        views = [range_scan(self._triangles, self._normals, place, _RAYS, rng) for place in places]
        return float(np.mean([view.area for view in views]))

    def _viewpoint(self, given: ArrayLike | None, rng: np.random.Generator) -> Array:
        if given is not None:
            place = checks.as_real(given, "the viewpoint")
            if place.shape != (3,) or not np.isfinite(place).all():
                raise InputError(f"a viewpoint is 3 numbers; got {given!r:.80}")
            return place
        sides = np.ptp(self.vertices, axis=0)
        away = _STANDOFF * np.linalg.norm(sides) * unit(rng.standard_normal((1, 3)))[0]
        return np.asarray(self.vertices.min(axis=0) + sides / 2 + away)

    def _on_face(self, faces: Indices, square: Array) -> Array:
        """Map the unit square onto each of the triangles, evenly in area."""
        first, second, third = np.moveaxis(self._triangles[faces], 1, 0)
        places = first + np.sqrt(square[:, :1]) * (second - first + square[:, 1:] * (third - second))
        return np.hstack([places, self._normals[faces]])

    def _quadrature(self, order: int) -> tuple[Array, Array]:
        memory.require(
            _BYTES_A_NODE * order**2 * len(self.faces), f"an integral over {self}", "Use fewer faces"
        )
        square, weights = quadrature.product(*[quadrature.interval(order, 0, 1)] * 2)
        weights = (
            2 * square[:, 0] * weights
        )  # Duffy's rule, in which the distance from a corner is the variable
        square = np.column_stack([square[:, 0] ** 2, square[:, 1]])
        faces = np.repeat(np.arange(len(self.faces)), len(square))
        nodes = self._on_face(faces, np.tile(square, (len(self.faces), 1)))
        return nodes, (self._areas[:, None] * weights).ravel()

    def _invert(self, points: Array) -> tuple[Array, Array]:
        """Try each point on the triangles whose bounding balls hold it."""
        from trimesh.triangles import closest_point  # slow to import

        middles = self._triangles.mean(axis=1)
        radii = np.linalg.norm(self._triangles - middles[:, None], axis=2).max(axis=1)
        held = KDTree(points).query_ball_point(middles, radii + 1e-6 * self._extent)
        rows = np.concatenate(held).astype(np.intp)
        faces = np.repeat(np.arange(len(held)), [len(each) for each in held])
        # trimesh's tolerances are absolute, so each triangle is brought to unit size.
        scales = radii[faces, None]
        corners = (self._triangles[faces] - points[rows, None]) / scales[:, None]
        steps = scales * closest_point(corners, np.zeros((len(rows), 3)))
        gaps = np.linalg.norm(steps, axis=1)
        order = np.argsort(gaps)
        best = order[np.unique(rows[order], return_index=True)[1]]
        coordinates = np.full((len(points), 6), np.nan)
        coordinates[rows[best]] = np.hstack([points[rows[best]] + steps[best], self._normals[faces[best]]])
        misses = np.full(len(points), np.inf)
        misses[rows[best]] = gaps[best]
        return coordinates, misses

    # Geometry

    @cached_property
    def _triangles(self) -> Array:
        return self.vertices[self.faces]

    @cached_property
    def _areas(self) -> Array:
        return np.asarray(np.linalg.norm(_area_vectors(self._triangles), axis=1))

    @cached_property
    def _normals(self) -> Array:
        return _area_vectors(self._triangles) / self._areas[:, None]

    @cached_property
    def _edges(self) -> Edges:
        return Edges.of(self.vertices, self.faces, self._normals, self.crease_angle)

    @property
    def is_orientable(self) -> bool:
        """Whether the faces are wound consistently. If they are not, each normal's sign is arbitrary."""
        return self._edges.is_wound_consistently

    def _crease_distance(self, coordinates: Array) -> Array:
        return self._edges.creases.distance(self._embed(coordinates))

    def _boundary_distance(self, coordinates: Array) -> Array:
        return self._edges.boundary.distance(self._embed(coordinates))

    def near_edges(self, points: Points, width: float) -> tuple[Mask, Mask]:
        places = self._embed(self.locate(points))
        creases, boundary, _ = self._edges
        return creases.distance(places, width) <= width, boundary.distance(places, width) <= width

    # What a polyhedron lacks

    def require_curvature(self, quantity: str) -> NoReturn:
        raise NotKnownError(
            f"{self} has no {quantity}: a polyhedron is flat on its faces and bends only at its edges, so it does "
            "not tell the second derivatives of the surface that it stands for. Use a smooth shape, such as Torus"
        )

    def mesh(self, *arguments: Any, **settings: Any) -> NoReturn:
        """Refused, since a mesh's vertices would lie on the edges."""
        raise NotKnownError(
            f"{self} cannot be meshed for an estimator that takes faces: the vertices would lie on its edges, "
            "where it has no normal"
        )

    # Identity, by which formulas on it are cached

    @cached_property
    def _identity(self) -> tuple[bytes, float, str]:
        digest = hashlib.sha256(self.vertices.tobytes() + self.faces.tobytes()).digest()
        return digest, self.crease_angle, self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polyhedron) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return self.name or f"Polyhedron({len(self.vertices):,} vertices, {len(self.faces):,} faces)"


def _as_faces(given: ArrayLike, count: int) -> Indices:
    faces = checks.as_real(given, "faces")
    if not faces.size:
        raise InputError("the mesh has no area: it has no faces")
    if faces.ndim != 2 or faces.shape[1] != 3:
        raise InputError(f"faces must have shape (m, 3), one triangle a row; got shape {faces.shape}")
    if (wrong := ~np.isin(faces, np.arange(count)).all(axis=1)).any():
        raise InputError(
            f"faces must be rows of the vertices, from 0 to {count - 1}; see {checks.name_rows(wrong)}"
        )
    return faces.astype(np.intp)


def _cleaned(vertices: Array, faces: Indices) -> tuple[Array, Indices]:
    """Join equal vertices, drop the empty and the repeated triangles, and make the others face outwards."""
    from trimesh.grouping import unique_rows  # slow to import

    corners = vertices[faces.ravel()]
    extent = np.ptp(corners, axis=0).max() or 1
    first, numbers = unique_rows((corners - corners[0]) / extent, digits=_DIGITS)
    vertices = corners[first]
    faces = numbers.reshape(-1, 3)
    faces = faces[np.sort(unique_rows(np.sort(faces, axis=1))[0])]
    triangles = (vertices[faces] - corners[0]) / extent
    area_vectors = _area_vectors(triangles)
    areas = np.linalg.norm(area_vectors, axis=1)
    has_area = areas > np.finfo(float).eps
    if not has_area.any():
        raise InputError("the mesh has no area: the corners of each of its triangles lie on one line")
    middles = triangles.mean(axis=1)
    outflow = np.vdot(area_vectors, middles - np.average(middles, axis=0, weights=areas))
    is_inside_out = outflow < -(10.0**-_DIGITS)  # a flat mesh keeps its side
    return vertices, np.ascontiguousarray(faces[has_area, :: -1 if is_inside_out else 1], np.intp)


def _area_vectors(triangles: Array) -> Array:
    """Give each triangle's normal, with its area for a length."""
    return np.asarray(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2)
