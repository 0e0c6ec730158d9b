"""Eigenpairs that have been checked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import warn
from beltrami._core.saving.records import Record
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.spectra.solver import lowest_modes

_RESIDUAL = 0.01  # of the eigenvalue. It takes in an imaginary part, which the real vector leaves over
_ROUGH = 0.2  # a spike on one point gives 0.5 or more, and the j-th mode of a surface about 4.5 j/N
_AGREEMENT = 0.15


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Record):
    """Unpacks as ``values, vectors``."""

    values: Array  # (k,), ascending
    vectors: Array  # (N, k), with mean square 1 and their largest entry positive
    residuals: Array  # ‖Δv + λv‖ / ‖v‖, for the estimated Δ
    doubts: list[str]  # why each mode is not to be believed; empty where it is

    @classmethod
    def of(cls, operator: Any, points: Array, k: int, twin: Any = None) -> Self:
        """``twin`` is another estimate of the same operator, of which a true mode is nearly a mode too."""
        k = checks.integer(k, "k", at_most=len(points))
        tree = Tree(points)
        # With neighbours side by side in memory, all the work on a sparse matrix is quicker.
        order = tree.order if sparse.issparse(operator) else np.arange(len(points))
        place = np.argsort(order)
        if sparse.issparse(operator):
            operator = _renumbered(operator, order, place)
        found = lowest_modes(operator, k)
        # The two members of a complex pair give the two real vectors of their plane, turned to be orthogonal.
        modes = found.vectors * np.exp(-0.5j * np.angle(np.sum(found.vectors**2, axis=0)))
        values, vectors = found.values.real, np.where(found.values.imag > 0, modes.imag, modes.real)
        vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]) / _rms(vectors)
        residuals = found.radius * _rms((operator @ vectors + values * vectors) / found.radius)
        floor = max(1e-5 * found.radius, 1e-3 * np.abs(values).max())
        vectors = vectors[place]
        spectrum = (
            cls(values, vectors, residuals, [""] * len(values))
            .doubting(values < -floor, "it has the wrong sign")
            .doubting(residuals > _RESIDUAL * np.abs(values) + floor, "it is complex or unconverged")
            .doubting(_jumps(tree, vectors) > _ROUGH, "it jumps from point to point")
        )
        if twin is None:
            return spectrum
        # To first order, this is the relative change of the eigenvalue and of the vector.
        moves = found.smooth((twin @ vectors + values * vectors)[order]).std(axis=0)
        return spectrum.doubting(moves > _AGREEMENT, "a wider neighbourhood does not give it")

    @property
    def spurious(self) -> Mask:
        return np.array([bool(doubt) for doubt in self.doubts])

    def doubting(self, where: ArrayLike, why: str) -> Self:
        pairs = zip(self.doubts, np.asarray(where), strict=True)
        return replace(self, doubts=[doubt or why * bool(here) for doubt, here in pairs])

    def among(self, rows: Mask) -> Self:
        """Give the vectors as those of a larger cloud, of which these rows were used. The others get NaN."""
        vectors = np.full((len(rows), len(self.values)), np.nan)
        vectors[rows] = self.vectors
        return replace(self, vectors=vectors)

    def reported(self) -> Self:
        if self.spurious.any():
            numbers = np.flatnonzero(self.spurious)
            warn(
                f"{len(numbers)} of {len(self.values)} modes may be spurious, and .spurious marks them. The first "
                f"is number {numbers[0]}, since {self.doubts[numbers[0]]}"
            )
        return self

    def __iter__(self) -> Iterator[Array]:
        return iter((self.values, self.vectors))

    def __getitem__(self, part: int) -> Array:
        return (self.values, self.vectors)[part]

    def __repr__(self) -> str:
        values = ", ".join(
            f"{v:.6g}{'?' * bool(why)}" for v, why in zip(self.values, self.doubts, strict=True)
        )
        return f"Spectrum({values}; largest residual {self.residuals.max():.1e})"


def _renumbered(matrix: sparse.csr_array, order: Indices, place: Indices) -> sparse.csr_array:
    rows = matrix[order]
    return sparse.csr_array(
        (rows.data, place.astype(rows.indices.dtype)[rows.indices], rows.indptr), rows.shape
    )


def _jumps(tree: Tree, vectors: Array) -> Array:
    """Give half the mean square of each vector's differences between near neighbours."""
    near = tree.nearest(tree.rows, 9)
    members, owners = np.argsort(tree.order)[near.members], near.owners
    return np.array([np.mean((v[members] - v[owners]) ** 2) / 2 for v in vectors[tree.order].T.copy()])


def _rms(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(vectors**2, axis=0)))
