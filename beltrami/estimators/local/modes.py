"""The spectrum of a local fit's Laplacian, with the guards against spurious modes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.errors import InputError
from beltrami.estimators.local.evaluation import Evaluation, undetermined
from beltrami.estimators.local.fits import Fits, Use
from beltrami.estimators.local.fitter import Fitter, Stencils
from beltrami.estimators.local.matrix import assembled
from beltrami.estimators.local.width import Width
from beltrami.estimators.spectra.spectrum import Spectrum
from beltrami.estimators.targets import Targets


def lowest_modes(fitted: Evaluation, count: int, intercept: bool) -> Spectrum:
    """Solve for the modes, and doubt those that a wider fit lacks or whose eigenvalue is not their energy."""
    width = fitted.fits.widths[0]
    fitter = replace(width.fitter, neighbors=width.neighbors, intercept=intercept, cells=None)

    def fits_by(first: Fitter) -> Fits:
        own = Width(first, first.neighbors, width.noise_for(first), width.reach)
        return replace(fitted.fits, widths=(own,), parts=None, may_add_intercept=False)

    witness = _applier(fits_by(replace(fitter.widened(1.5), intercept=False)))
    found = Spectrum.of(_operator(fits_by(fitter), fitted.kept), fitter.tree.points, count, witness)
    energies = _energies(fitted.fits, found.vectors)
    floor = 1e-4 * energies.max()
    off = np.abs(energies - found.values) > 0.5 * np.maximum(energies, found.values) + floor
    found = found.doubting(off, "its eigenvalue is not its energy, as happens with a boundary")
    return found.among(fitted.kept)


def _samples(fitter: Fitter) -> Targets:
    return Targets.samples(fitter.tree.points, np.empty((len(fitter.tree), 0)))


def _operator(fits: Fits, kept: Mask) -> sparse.csr_array:
    fitter = fits.fitter
    flagged = np.zeros(len(kept), bool)
    matrix, flagged[kept] = assembled(fits, _samples(fitter), lambda found: found.laplacian_weights, 1)
    if flagged.any():
        raise InputError(undetermined(flagged, fitter.dim, "so there is no spectrum"))
    return matrix


def _applier(fits: Fits) -> LinearOperator:
    """Give the Laplacian without its matrix, which would be used once and take as much memory as the rest."""
    size = len(fits.fitter.tree)

    def apply(vectors: Array) -> Array:
        columns = vectors.reshape(size, -1)
        return _applied(fits, columns, lambda found: found.laplacian_weights[None], 1).reshape(columns.shape)

    return LinearOperator((size, size), apply, matmat=apply, dtype=np.float64)


def _applied(fits: Fits, vectors: Array, weights: Callable[[Stencils], Array], count: int) -> Array:
    """Apply ``count`` rows of each stencil to many vectors at once."""
    vectors = np.ascontiguousarray(vectors)
    result = np.full((count, *vectors.shape), np.nan)

    def user(fitter: Fitter) -> Use:
        values = fitter.at_sources(vectors)

        def use(chosen: Indices, found: Stencils) -> None:
            for part, entries in zip(result, weights(found), strict=True):
                rows = sparse.csr_array(
                    (entries, found.near.members, found.near.starts), (len(chosen), len(values))
                )
                part[chosen] = rows @ values - rows.sum(axis=1)[:, None] * vectors[chosen]

        return use

    fits.visit(_samples(fits.fitter), user)
    return result


def _energies(fits: Fits, vectors: Array) -> Array:
    """Give ∫‖∇v‖² / ∫v², with each point's volume taken from its nearest neighbours."""
    fitter = fits.fitter
    points = fitter.tree.points
    near = fitter.tree.nearest(points, 13)
    squares = np.sum((points[near.members] - points[near.owners]) ** 2, axis=1)
    volumes = np.add.reduceat(squares / squares.max(), near.starts[:-1]) ** (fitter.dim / 2)
    gradients = _applied(fits, vectors, lambda found: found.weights[: fitter.dim], fitter.dim)
    return np.asarray(volumes @ np.nansum(gradients**2, axis=0) / (volumes @ vectors**2))
