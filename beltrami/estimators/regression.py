"""Least squares on the labelled points, plus a quadratic penalty on all of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from beltrami._core import checks
from beltrami._core.arrays import Array, thinned
from beltrami._core.errors import InputError
from beltrami._core.records import Record


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Record):
    values: Array
    weight: float
    leave_one_out: float  # the root mean square error at a label that was left out

    def __repr__(self) -> str:
        return f"Regression(weight {self.weight:.3g}, leave-one-out error {self.leave_one_out:.3g})"


def regress(
    penalty: sparse.sparray, spread: sparse.sparray, labels: ArrayLike, weight: float | None
) -> Regression:
    """``penalty`` is over the distinct points, and ``spread`` copies their values to all points."""
    given = checks.as_real(labels, "labels")
    y, known = checks.as_labels(given, spread.shape[0])
    observe, components = spread[known], spread @ csgraph.connected_components(penalty, directed=False)[1]
    if (unreached := ~np.isin(components, components[known])).any():
        raise InputError(
            f"no label reaches {checks.name_rows(unreached)}: label one of them, or use more neighbours"
        )
    typical, mean, fits = np.median(penalty.diagonal()), y.mean(axis=0), []
    left_out = np.unique(thinned(np.arange(len(y)), 100))
    for trial in (
        10.0 ** np.arange(-3, 5) / typical if weight is None else [checks.positive(weight, "weight")]
    ):
        system = sparse.csc_array(observe.T @ observe + trial * penalty)
        # A shift at the rounding level turns a free direction into a huge response, which can then be seen.
        shifted = system + sparse.diags_array(1e-15 * system.diagonal())
        solve = splu(sparse.csc_array(shifted), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve
        probe = np.random.default_rng(0).standard_normal(system.shape[0])
        if not np.linalg.norm(solve(system.diagonal() * probe)) < 1e12 * np.linalg.norm(probe) / np.sqrt(
            len(probe)
        ):
            continue
        f, columns = solve(observe.T @ (y - mean)) + mean, observe[left_out].T.toarray()
        pull = np.vecdot(columns.T, solve(columns).T)  # the hat matrix's diagonal
        misses = (y - observe @ f)[left_out] / np.maximum(1 - pull, 1e-300)[:, None]
        with np.errstate(over="ignore"):
            fits.append(
                Regression(
                    (spread @ f).reshape(given.shape), float(trial), float(np.sqrt(np.mean(misses**2)))
                )
            )
    if not fits:
        raise InputError(
            "the labels do not determine the function: some function that the regulariser leaves free "
            "vanishes at all of them. Label more points, not on one line, or lower the degree"
        )
    return min(fits, key=lambda fit: fit.leave_one_out)
