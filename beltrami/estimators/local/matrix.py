"""The sparse matrices of local fits."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array, Indices, Mask
from beltrami._core.machine import memory
from beltrami.estimators.local.fits import Fits, Use
from beltrami.estimators.local.fitter import Fitter, Stencils
from beltrami.estimators.targets import Targets

Entries = Callable[[Stencils], Array]  # (total, height), or (total,) for one row a target

_BYTES = 24  # for an entry and its column, which are held twice while the rows are sorted
_DAMPING = 0.1  # of the sum of the sizes of a row's weights; half as much was enough on noisy spheres


def damped_laplacian(found: Stencils) -> Array:
    """Give the weights of Δf + c (fitted value - f), for a fit with an intercept.

    Such a fit's Laplacian hardly responds to detail finer than its neighbourhood, and with either sign, so some
    detail would grow under heat flow. The second term damps it, and vanishes on every polynomial that the fit holds.
    """
    weights = found.laplacian_weights
    rates = _DAMPING * np.add.reduceat(np.abs(weights), found.near.starts[:-1])
    return np.asarray(weights + rates[found.near.owners] * found.weights[-1])


def assembled(fits: Fits, targets: Targets, entries: Entries, height: int) -> tuple[sparse.csr_array, Mask]:
    """Give a matrix with ``height`` rows for each target, and mark the targets that have no fit and empty rows."""
    pieces: list[tuple[Indices, sparse.csr_array]] = []
    size = len(fits.fitter.tree)
    stored = height * len(targets) * fits.widths[0].neighbors
    memory.require(_BYTES * stored, f"a matrix with {stored:,} entries")

    def user(fitter: Fitter) -> Use:
        return lambda chosen, found: pieces.append((chosen, _rows(fitter, found, entries(found), height)))

    flagged = np.isinf(fits.visit(targets, user))
    pieces.append((np.flatnonzero(flagged), sparse.csr_array((height * flagged.sum(), size))))
    latest = np.empty(len(targets), np.intp)
    start = 0
    for chosen, _ in pieces:
        latest[chosen] = np.arange(start, start + len(chosen))
        start += len(chosen)
    stacked = sparse.vstack([rows for _, rows in pieces], format="csr")
    pieces.clear()
    return stacked[(height * latest[:, None] + np.arange(height)).ravel()], flagged


def _rows(fitter: Fitter, found: Stencils, entries: Array, height: int) -> sparse.csr_array:
    """Give the rows that act on the values at the points, with each sample's own value subtracted."""
    count = len(found.targets)
    index = sparse.get_index_dtype(maxval=max(height * count, len(fitter.tree)))
    rows = (height * found.near.owners[:, None] + np.arange(height)).ravel().astype(index)
    columns = np.repeat(found.near.members.astype(index), height)
    matrix = sparse.csr_array((entries.ravel(), (rows, columns)), (height * count, len(fitter.sources)))
    if fitter.cells is not None:
        matrix = matrix @ fitter.cells.averaging
    if found.targets.rows is None:
        return matrix
    own = (np.arange(height * count, dtype=index), np.repeat(found.targets.rows.astype(index), height))
    return matrix - sparse.csr_array((matrix.sum(axis=1), own), matrix.shape)
