"""The orders of a jet's normals and curvatures."""

import functools
import math

import numpy as np

from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.controls import must_miss
from beltrami.convergence.claims.errors import errors
from beltrami.estimators.local.polynomial import LocalPolynomial
from beltrami.manifolds.shapes.torus import Torus

_TORUS = Torus(2, 1)
_SPARE = 2  # neighbours for each coefficient
_SCORED = 4000


def _errors(degree: int, size: int, rng: np.random.Generator) -> dict[str, float]:
    sample = _TORUS.sample(size, rng=rng)
    normals = _TORUS.normals(sample)[:_SCORED]
    count = _SPARE * math.comb(degree + 2, 2)
    jet = LocalPolynomial(degree, neighbors=count, dim=2, kernel="uniform", intercept=True)
    found = jet.fit(sample).curvature(np.arange(_SCORED), outward=normals)
    return {
        "normals": errors(found.normals, normals)["error"],
        "curvatures": errors(found.principal, _TORUS.principal_curvatures(sample)[:_SCORED])["error"],
    }


@entry(
    "A jet of degree n, fitted to the points within h, gives normals to O(hⁿ) and curvatures to O(hⁿ⁻¹).",
    title="the orders of a jet's normals and curvatures",
    formula=r"\Vert \hat n - n \Vert = O(h^n), \qquad |\hat\kappa - \kappa| = O(h^{n-1})",
    source="After Cazals and Pouget",
    assumptions="Exact, independent points of a torus. The jet is a least-squares fit over the plane of a PCA, with "
    "equal weights on two neighbours for each coefficient, so that h goes as 1/√N.",
)
def jet_orders(run: Run) -> Evidence:
    """For n = 2, 3 and 4, the errors must have slopes in N of at most -n/2 and -(n - 1)/2, plus a margin of 0.1.
    The curvatures must miss the normals' order."""
    for degree in (2, 3, 4):
        curves = run.replicate(
            f"jets {degree}", functools.partial(_errors, degree), run.ladder(16_000, 4, factor=3), 5
        )
        yield from rate(f"n = {degree}, normals", curves["normals"], -degree / 2)
        yield from rate(f"n = {degree}, curvatures", curves["curvatures"], -(degree - 1) / 2)
        yield must_miss(f"n = {degree}, curvatures to O(hⁿ)", curves["curvatures"], -degree / 2)
        yield rates(f"Degree {degree}", "N", "relative error", curves, -degree / 2)
