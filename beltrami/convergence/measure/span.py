"""Spaces of test functions, and the member of one on which a linear error is largest."""

import numpy as np
import sympy
from scipy import linalg

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import exact
from beltrami.convergence.measure.case import Case
from beltrami.manifolds.function import Function

_MOST_FUNCTIONS = 500  # SymPy takes about a minute to derive so many
_DEPENDENT = 1e-9  # of a column's length. A part of it that is smaller is rounding


def polynomials(case: Case, degree: int) -> list[Function]:
    """Give a basis of the polynomials in the ambient coordinates up to a degree, as functions on the manifold.

    It consists of monomials in coordinates that are centred and scaled. Those that the manifold's equations make
    superfluous are left out, as z² is on a sphere.
    """
    manifold = case.manifold
    points = manifold.sample(8 * _MOST_FUNCTIONS, rng=0).points
    unit = exact(float(f"{case.length:.1g}"))
    centre = [unit * round(mean / unit) for mean in points.mean(axis=0)]
    axes = [(symbol - middle) / unit for symbol, middle in zip(manifold.symbols, centre, strict=True)]
    coordinates = (points - np.array(centre, float)) / float(unit)
    basis = latest = {sympy.S.One: np.ones(len(points))}
    for _ in range(checks.integer(degree, "degree")):
        products = {
            monomial * axis: values * column
            for monomial, values in latest.items()
            for axis, column in zip(axes, coordinates.T, strict=True)
            if np.ptp(column) > _DEPENDENT
        }
        latest = _independent(products, basis)
        basis = basis | latest
        if len(basis) > _MOST_FUNCTIONS:
            raise InputError(
                f"more than {_MOST_FUNCTIONS} polynomials of degree {degree} are independent on {manifold}: "
                "pass a lower degree"
            )
    return [manifold.function(monomial) for monomial in basis]


def _independent(
    candidates: dict[sympy.Expr, Array], basis: dict[sympy.Expr, Array]
) -> dict[sympy.Expr, Array]:
    """Select as many candidates as are independent of each other and of the basis, by a pivoted QR."""
    known = np.linalg.qr(np.column_stack(list(basis.values())))[0]
    columns = np.column_stack(list(candidates.values()))
    columns /= np.linalg.norm(columns, axis=0)
    triangle, order = linalg.qr(columns - known @ (known.T @ columns), mode="r", pivoting=True)
    items = list(candidates.items())
    return dict(items[place] for place in sorted(order[: np.sum(np.abs(triangle.diagonal()) > _DEPENDENT)]))


def whitening(matrix: Array) -> Array:
    """Give W such that ``matrix @ W`` has orthonormal columns. W is orthogonal to the matrix's null space."""
    _, sizes, directions = np.linalg.svd(np.linalg.qr(matrix, mode="r"), full_matrices=False)
    kept = sizes > _DEPENDENT * sizes[0]
    return np.asarray(directions[kept].T / sizes[kept])


def largest_ratio(errors: Array, sizes: Array) -> tuple[float, Array]:
    """Maximise ‖errors @ c‖ / ‖sizes @ c‖ off the null space of ``sizes``. Give the maximum, and a c that attains it.

    That is the largest generalised singular value of the two matrices, which have a column for each function.
    """
    whiten = whitening(sizes)
    _, ratios, directions = np.linalg.svd(np.linalg.qr(errors @ whiten, mode="r"), full_matrices=False)
    return float(ratios[0]), whiten @ directions[0]
