"""The inequalities in the proof, tried at every point."""

import numpy as np

from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim
from beltrami.convergence.claims.hessian.patches import all_patches
from beltrami.convergence.curve import Curve
from beltrami.plotting.panel import Panel


@claim(
    "At every point, the error of the fitted coefficients B obeys both bounds, for ε ≤ 1.",
    formula=r"\Vert A - B \Vert^2 \leq \Vert (X^T K X)^{-1} \Vert\, \Vert K (X A - f) \Vert^2 \leq "
    r"\frac{k \gamma^2}{36\, \lambda_{\bar B}\, u\, \epsilon^{m-2}}",
    source="Kim et al., supplement, eq. 5 and 10, with eq. 3 corrected",
    group="hessian",
    expected="confirmed",
)
def hessian_bound(run: Run) -> Evidence:
    """In exact normal coordinates, at 300 points for each of four radii, the squared error must not exceed the
    bound. A bound that never falls below the squared size of the coefficients themselves is too weak to fail."""
    for name, ladder in run.shared(all_patches).items():
        misses = [np.sum((p.exact - p.fitted) ** 2, axis=1) for p in ladder]
        bounds = {
            "eq. 5": [p.residual / np.linalg.eigvalsh(p.gram)[:, 0] for p in ladder],
            "eq. 10": [p.k * p.gamma**2 / (36 * p.least_eigenvalue * p.u) for p in ladder],
        }
        size = np.mean(np.sum(ladder[0].exact ** 2, axis=1))
        yield from (
            judge.never_exceeds(f"{name}, {label}", misses, bound, size) for label, bound in bounds.items()
        )
        radii = [p.epsilon for p in ladder]
        series = [Curve(radii, rows).series(label) for label, rows in {"‖A − B‖²": misses, **bounds}.items()]
        yield Panel(name, "ε", "mean over the points", series)
