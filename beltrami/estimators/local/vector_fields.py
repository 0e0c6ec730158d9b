"""The divergence and the Laplacians of a tangent vector field, from local fits of its ambient components.

The same fits differentiate the coordinates, which gives the second fundamental form IIᵢ = Hess xᵢ. With P the projector
onto the tangent space, and Δ applied to each ambient component, in any codimension

    div X = Σ ∇Xᵢ·∇xᵢ,
    Δ_B X = P ΔX + Σ IIᵢ² X,
    Δ_H X = Δ_B X - Ric X, where Ric = Σ (tr IIᵢ IIᵢ - IIᵢ²) by Gauss's equation.

So no vector is transported, and neither the frames nor the normals have to be oriented.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, silenced
from beltrami.estimators.local.derivatives import Derivatives
from beltrami.estimators.local.evaluation import Evaluation
from beltrami.estimators.targets import Targets


class Jet(NamedTuple):
    """A field and the manifold about n points, to second order."""

    frames: Array  # (n, d, D)
    vectors: Array  # (n, d): X in the frames
    gradients: Array  # (n, D, d): of its ambient components, in the frames
    laplacians: Array  # (n, D): of those components
    form: Array  # (n, D, d, d)

    @classmethod
    def of(cls, found: Derivatives) -> "Jet":
        """Read the derivatives of the field's D components, which those of the D coordinates follow."""
        frames = found.frames
        width = frames.shape[2]
        hessians = found.frame_hessian[:, width:]
        christoffel = np.einsum("nci,niab->ncab", frames, hessians)  # zero, if the fit is corrected for them
        return cls(
            frames,
            np.einsum("nai,ni->na", frames, found.values[:, :width]),
            found.frame_gradient[:, :width],
            found.laplacian[:, :width],
            hessians - np.einsum("nci,ncab->niab", frames, christoffel),
        )


def divergence(jet: Jet) -> Array:
    return np.asarray(np.einsum("nia,nai->n", jet.gradients, jet.frames))


def bochner(jet: Jet) -> Array:
    return _projected_laplacian_plus(_bending(jet), jet)


def hodge(jet: Jet) -> Array:
    along_trace = np.einsum("nicc,niab->nab", jet.form, jet.form)
    return _projected_laplacian_plus(2 * _bending(jet) - along_trace, jet)


def _bending(jet: Jet) -> Array:
    """Σ IIᵢ², (n, d, d), which on a hypersurface is the square of the shape operator."""
    return np.asarray(np.einsum("niab,nibc->nac", jet.form, jet.form))


def _projected_laplacian_plus(matrices: Array, jet: Jet) -> Array:
    """P ΔX + A X in ambient coordinates, for matrices A in the frames."""
    in_frames = jet.frames @ jet.laplacians[..., None] + matrices @ jet.vectors[..., None]
    return np.asarray((jet.frames.mT @ in_frames)[..., 0])


def applied(
    operator: Callable[[Jet], Array],
    points: Array,
    fitted: Evaluation,
    vectors: ArrayLike,
    at: ArrayLike | None,
) -> Array:
    """Apply one of the operators above to the tangential part of the vectors."""
    given = checks.as_real(vectors, "vectors")
    if given.shape != points.shape:
        raise InputError(
            f"vectors must have shape {points.shape}, a row in ambient coordinates for each point; got {given.shape}"
        )
    columns = np.hstack([_tangential(checks.finite(given, "vectors"), points, fitted), points])
    targets = Targets.resolve(points, columns, at)
    return fitted.collect(lambda found: [operator(Jet.of(found))], columns, targets, slice(None))[0]


def _tangential(vectors: Array, points: Array, fitted: Evaluation) -> Array:
    """Project each vector on the fitted tangent space. Where there is no fit it stays, and so spoils no neighbour.

    The derivatives of the position span that space to the fit's full order, which uncorrected frames do not.
    """
    samples = Targets.samples(points, points)
    with silenced():  # the points that are asked for are reported later
        (spans,) = fitted.collect(lambda found: [found.frame_gradient], points, samples, slice(None))
    projected = (spans @ np.linalg.solve(spans.mT @ spans, spans.mT @ vectors[..., None]))[..., 0]
    return np.where(np.isnan(projected), vectors, projected)
