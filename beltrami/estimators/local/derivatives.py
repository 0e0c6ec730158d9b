"""The result of a local fit."""

from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array, Mask
from beltrami._core.saving.records import Record


@dataclass(frozen=True, eq=False, repr=False)
class Derivatives(Record):
    """Derivatives at n points, kept in tangent frames so that a large D costs little.

    For several functions at once, an axis for the function follows the axis for the point.
    """

    frames: Array  # (n, d, D), with orthonormal rows
    values: Array  # (n,): of the fit, which are the given ones unless it has an intercept
    frame_gradient: Array  # (n, d)
    frame_hessian: Array  # (n, d, d)
    condition: Array  # (n,): the inverse of the fit's least pivot, in a neighbourhood scaled to unit radius

    @classmethod
    def from_components(cls, components: Array, frames: Array, condition: Array) -> "Derivatives":
        """``components`` ends in an axis of d gradient entries, the Hessian's upper triangle and the value."""
        dim = frames.shape[1]
        entry = np.empty((dim, dim), np.intp)
        upper = np.triu_indices(dim)
        entry[upper] = entry[upper[::-1]] = dim + np.arange(len(upper[0]))
        return cls(frames, components[..., -1], components[..., :dim], components[..., entry], condition)

    @property
    def flagged(self) -> Mask:
        """Where no fit was determined, and everything is NaN."""
        return np.isinf(self.condition)

    @property
    def gradient(self) -> Array:
        return np.asarray(np.einsum("n...a,nai->n...i", self.frame_gradient, self.frames))

    @property
    def hessian(self) -> Array:
        frames = self.frames if self.frame_hessian.ndim == 3 else self.frames[:, None]
        return frames.mT @ self.frame_hessian @ frames

    @property
    def laplacian(self) -> Array:
        return np.asarray(np.einsum("...aa->...", self.frame_hessian))

    def __repr__(self) -> str:
        count, dim, width = self.frames.shape
        return f"Derivatives({count:,} points, dimension {dim} in {width}, {self.flagged.sum():,} flagged)"
