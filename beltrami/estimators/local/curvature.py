"""Normals and curvature. The second fundamental form is the Hessian of the coordinates."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array, Mask
from beltrami._core.errors import InputError, silenced, warn
from beltrami._core.machine.threads import serial_blas
from beltrami._core.saving.records import Record
from beltrami.estimators.local.derivatives import Derivatives
from beltrami.estimators.local.evaluation import Evaluation, undetermined
from beltrami.estimators.local.validity import HOPELESS, VALID
from beltrami.estimators.mesh import Mesh
from beltrami.estimators.orientation.sides import Sides, facing, outside, wound_outwards
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets


@dataclass(frozen=True, eq=False, repr=False)
class Curvature(Record):
    """At n points of a manifold of dimension d in R^D. A sphere of radius r has principal curvatures 1/r."""

    frames: Array  # (n, d, D)
    normals: Array  # (n, D) if D = d + 1. Otherwise an orthonormal basis of the normal space, (n, D - d, D)
    second_form: Array  # (n, D, d, d): the acceleration of the geodesics, in the frames
    condition: Array
    unsure: Mask  # the normal may point to the wrong side, and so the curvature may have the wrong sign

    @property
    def flagged(self) -> Mask:
        """Where no fit was determined, and everything is NaN."""
        return np.isinf(self.condition)

    @property
    def mean_vector(self) -> Array:
        """ΔX/d, (n, D). On a sphere it points to the centre."""
        return np.asarray(np.einsum("niaa->ni", self.second_form) / self.frames.shape[1])

    @property
    def mean(self) -> Array:
        """The mean of the principal curvatures. Unless D = d + 1, the length of ``mean_vector``."""
        if self.normals.ndim == 2:
            return np.asarray(-np.vecdot(self.mean_vector, self.normals))
        return np.asarray(np.linalg.norm(self.mean_vector, axis=1))

    @property
    def scalar(self) -> Array:
        """By Gauss's equation. It is intrinsic, and d(d - 1)/r² on a sphere."""
        traces = np.einsum("niaa->ni", self.second_form)
        return np.asarray(np.sum(traces**2, axis=1) - np.sum(self.second_form**2, axis=(1, 2, 3)))

    @property
    def gaussian(self) -> Array:
        """Of a surface in any space. In other dimensions, the product of the principal curvatures."""
        return self.scalar / 2 if self.frames.shape[1] == 2 else np.asarray(self.principal.prod(axis=1))

    @property
    def principal(self) -> Array:
        """(n, d), ascending. They need D = d + 1."""
        return self._eigenpairs()[0]

    @property
    def directions(self) -> Array:
        """The unit tangents along which the principal curvatures are had, (n, d, D)."""
        return self._eigenpairs()[1].mT @ self.frames

    def _eigenpairs(self) -> tuple[Array, Array]:
        if self.normals.ndim != 2:
            raise InputError(
                f"principal curvatures need a single normal, and here there are {self.normals.shape[1]}: use "
                "mean, scalar or second_form"
            )
        values, vectors = np.linalg.eigh(
            -np.nan_to_num(np.einsum("ni,niab->nab", self.normals, self.second_form))
        )
        values[self.flagged] = np.nan
        return values, vectors

    def __repr__(self) -> str:
        count, dim, width = self.frames.shape
        unsure = f", {self.unsure.sum():,} unsure" if self.unsure.any() else ""
        return (
            f"Curvature({count:,} points, dimension {dim} in {width}, {self.flagged.sum():,} flagged{unsure})"
        )


def geometry(fitted: Evaluation, points: Array, targets: Targets) -> Curvature:
    """Give the curvature at the targets, with normals that point either way.

    It takes no matrix, so its fits need not be stable. On a mesh, the faces stand in where no fit is valid.
    """
    mesh = fitted.fitter.mesh if targets.rows is not None else None
    fits = replace(fitted.fits, must_be_stable=False, worst_doubt=HOPELESS if mesh is None else VALID)
    with nullcontext() if mesh is None else silenced(), serial_blas():
        frames, normals, form, condition = replace(fitted, fits=fits).collect(
            _forms, points, targets, slice(None)
        )
    condition[np.isnan(condition)] = np.inf
    found = Curvature(frames, normals, form, condition, unsure=np.zeros(len(targets), bool))
    if mesh is not None:
        rows = targets.take(np.cumsum(fitted.kept) - 1)
        needy = found.flagged & targets.take(fitted.kept)
        filled = needy & mesh.covered[rows]
        found.frames[filled], shapes = mesh.curvature(rows[filled])
        found.normals[filled] = mesh.normals[rows[filled]]
        found.second_form[filled] = -found.normals[filled][:, :, None, None] * shapes[:, None]
        found.condition[filled] = 1
        if (needy & ~filled).any():
            warn(undetermined(needy & ~filled, 2, "so the answer there is NaN"))
    return found


def _forms(coordinates: Derivatives) -> tuple[Array, Array, Array, Array]:
    """Give the fields of ``Curvature`` from the derivatives of the coordinate functions."""
    frames = coordinates.frames
    count, dim, width = frames.shape
    if (dim, width) == (2, 3):
        normals = np.asarray(np.cross(frames[:, 0], frames[:, 1])[:, None], float)
    else:
        normals = np.linalg.qr(np.nan_to_num(frames.mT), mode="complete").Q.mT[:, dim:]
    hessian = coordinates.frame_hessian.reshape(count, width, dim * dim)
    form = (hessian - frames.mT @ (frames @ hessian)).reshape(count, width, dim, dim)
    return frames, normals[:, 0] if width == dim + 1 else normals, form, coordinates.condition


def turned(
    found: Curvature,
    targets: Targets,
    tree: Tree,
    whole: Callable[[], Curvature],
    mesh: Mesh | None,
    outward: ArrayLike | None = None,
    viewpoint: ArrayLike | None = None,
) -> Curvature:
    """Turn the normals to the side of ``outward``, or to face the ``viewpoint``, or else to the outside.

    ``found`` is the curvature at the targets, and ``whole`` gives that at all the samples, which ``tree`` holds.
    """
    checks.at_most_one(outward=outward, viewpoint=viewpoint)
    if found.normals.ndim > 2:
        return found
    if outward is not None:
        vectors = checks.as_points(outward, "outward")
        if vectors.shape != found.normals.shape:
            raise InputError(f"outward must have shape {found.normals.shape}; got {vectors.shape}")
        sides = Sides(vectors, np.zeros(len(vectors), bool))
    elif viewpoint is not None:
        sides = facing(found.normals, targets.points, _viewpoints(viewpoint, targets, tree))
    elif mesh is not None:
        sides = wound_outwards(mesh)[targets.nearest_rows(tree)]
    elif targets.everywhere:
        sides = outside(found.normals, tree)
    else:
        sides = outside(whole().normals, tree)[targets.nearest_rows(tree)]
    agreement = np.vecdot(found.normals, sides.vectors)
    sides = replace(sides, unsure=(sides.unsure | np.isnan(agreement)) & ~found.flagged)
    sides.report()
    signs = np.where(agreement < 0, -1, 1)
    return replace(found, normals=found.normals * signs[:, None], unsure=sides.unsure)


def _viewpoints(viewpoint: ArrayLike, targets: Targets, tree: Tree) -> Array:
    """Give the targets' viewpoints, from one for all or from one for each row of the cloud."""
    given = checks.finite(checks.as_real(viewpoint, "viewpoint"), "viewpoint")
    size, width = tree.points.shape
    if given.shape in ((width,), (1, width)):
        return given
    if given.shape != (size, width):
        raise InputError(
            f"viewpoint must be one point, of shape ({width},), or one for each row of the cloud, "
            f"of shape {(size, width)}; got {given.shape}"
        )
    return given[targets.nearest_rows(tree)]
