"""What the fit's quadratic coefficients tend to."""

import functools

import numpy as np
import sympy

from beltrami.convergence.claims.claim import Evidence, Run, misprint
from beltrami.convergence.claims.hessian import ASSUMPTIONS
from beltrami.convergence.claims.hessian.patches import all_patches, taylor_coefficients
from beltrami.convergence.claims.proofs import fits
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.plotting.panel import Panel, Series

_COLUMNS = {"diagonal": [2, 4], "off the diagonal": [3]}  # of the design matrix
_PLOTTED = 60  # points, which is enough to show a line


@misprint(
    corrected={
        "title": "the limit of the quadratic coefficients, with eq. 3's mixed terms doubled",
        "statement": "The quadratic coefficients tend to half the Hessian on the diagonal and to all of it off "
        "it, since each mixed term occurs twice in Taylor's formula. The trace is unaffected, and Lemma 1's "
        "proof uses the right polynomial.",
        "formula": r"b_{rr} \to H_{rr} / 2, \qquad b_{rs} \to H_{rs} \ \ (r < s)",
        "proof": fits.coefficients,
    },
    printed={
        "title": "the factor 1/2 on the mixed terms of eq. 3",
        "statement": "The quadratic coefficients tend to half the Hessian's upper triangle.",
        "formula": r"b_{rs} \to H_{rs} / 2 \ \ (r \leq s)",
        "proof": functools.partial(fits.coefficients, mixed=sympy.S.Half),
        "severity": "misprint",
    },
    source="Kim et al., supplement, eq. 3",
    group="hessian",
    tests="both",
    assumptions=f"{ASSUMPTIONS} No other reading absorbs the factor: vec is defined as the upper triangle's "
    "entries, eq. 1 sums over r ≤ s, and X under eq. 6 has each monomial once, without a weight.",
)
def coefficients(run: Run, printed: bool) -> Evidence:
    """The shipped fit gives the coefficients at 300 points with ε = 0.05. Their regression on the claimed ones
    must have slope 1 ± 0.01, on the diagonal and off it. Plain least squares on eq. 1's monomials must give the
    same coefficients, to 1e-6."""
    for name, ladder in run.shared(all_patches).items():
        p = ladder[-1]
        claimed = taylor_coefficients(p.gradient, p.hessian, off_diagonal=1 / 2 if printed else 1)
        series = []
        for part, columns in _COLUMNS.items():
            x = claimed[:, columns]
            y = p.fitted[:, columns]
            slope = Estimate.of_mean(1 + np.vecdot(x, y - x) / np.vecdot(x, x).mean())
            yield judge.agrees(f"{name}, {part}", slope, 1, 0.01)
            series.append(Series(part, x[:_PLOTTED, 0].round(4), y[:_PLOTTED, 0].round(4), style="points"))
        plain = np.array([np.linalg.lstsq(X, f)[0] for X, f in zip(p.designs, p.rises, strict=True)])
        yield judge.agrees(f"{name}, difference from eq. 2", np.abs(p.fitted - plain).max(), 0, 1e-6)
        series.append(Series("equal", [-1, 1], [-1, 1], style="guide"))
        yield Panel(name, "claimed", "fitted", series, log_x=False, log_y=False)
