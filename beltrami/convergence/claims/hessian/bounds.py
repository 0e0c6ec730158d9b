"""The inequalities in the proof, tried at every point."""

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.hessian.patches import (
    CASES,
    Patches,
    all_patches,
    design,
    taylor_coefficients,
)
from beltrami.convergence.curve import Curve, Estimate
from beltrami.manifolds.flat import Disk
from beltrami.plotting.panel import Panel, Series


@claim(
    "At every point, the error of the fitted coefficients B obeys both bounds, for ε ≤ 1.",
    formula=r"\Vert A - B \Vert^2 \leq \Vert (X^T K X)^{-1} \Vert\, \Vert K (X A - f) \Vert^2 \leq "
    r"\frac{k \gamma^2}{36\, \lambda_{\bar B}\, u\, \epsilon^{m-2}}",
    source="Kim et al., supplement, eq. 5 and 10, with eq. 3 corrected",
    group="hessian",
    expected="confirmed",
)
def hessian_bound(run: Run) -> Evidence:
    """In exact normal coordinates, at 300 points for each of four radii, the squared error must not exceed
    the bound. A bound that never falls below the squared size of the coefficients themselves is too weak to
    fail."""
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
        yield _beside(name, ladder, {"‖A − B‖²": misses, **bounds})


@misprint(
    corrected={
        "statement": "The inverse of the Gram matrix obeys the outer bound of eq. 6, for ε ≤ 1.",
        "formula": r"\Vert (X^T K X)^{-1} \Vert \leq 1 / (u\, \epsilon^{m+4} \lambda_{\bar B})",
    },
    printed={
        "statement": "It obeys the first inequality of eq. 6 as well. (That one is reversed: ‖A⁻¹‖ ≥ 1/‖A‖ "
        "for every matrix. The proof needs only the outer bound.)",
        "formula": r"\Vert (X^T K X)^{-1} \Vert \leq 1 / \Vert u\, \epsilon^m E^{-1} \bar B E^{-1} \Vert",
    },
    source="Kim et al., supplement, eq. 6",
    group="hessian",
)
def gram_bound(run: Run, printed: bool) -> Evidence:
    """At 300 points for each of four radii, the norm of the inverse must not exceed the bound."""
    for name, ladder in run.shared(all_patches).items():
        spectra = [np.linalg.eigvalsh(p.gram) for p in ladder]
        norms = [1 / values[:, 0] for values in spectra]
        outer = [1 / (p.u * p.epsilon**6 * p.least_eigenvalue) for p in ladder]
        bounds = [1 / values[:, -1] for values in spectra] if printed else outer
        yield judge.never_exceeds(name, norms, bounds)
        yield _beside(name, ladder, {"norm of the inverse": norms, "bound": bounds})


@claim(
    "The second-order Taylor polynomial misses the k values in a ball by at most kγ²ε⁶/36 in all, and x³/6 "
    "attains that.",
    formula=r"\Vert K (X A - f) \Vert^2 \leq k \gamma^2 \epsilon^6 / 36",
    source="Kim et al., supplement, Lemma 1 and eq. 9",
    group="hessian",
    expected="confirmed",
)
def taylor_residual(run: Run) -> Evidence:
    """At 300 points for each of four radii, the squared residual must not exceed the bound. For x³/6, with
    the neighbours at x = ±ε, it must equal the bound."""
    for name, ladder in run.shared(all_patches).items():
        residuals, bounds = [p.residual for p in ladder], [p.residual_bound for p in ladder]
        yield judge.never_exceeds(name, residuals, bounds)
        yield _beside(name, ladder, {"squared residual": residuals, "bound": bounds})
    f, centre, ends = Disk().function("x**3/6"), np.zeros((1, 2)), np.array([[0.3, 0], [-0.3, 0]])
    exact = f.gradient(centre), f.hessian(centre)
    cubic = Patches(2, 0.3, 1, [design(ends)], [f(ends) - f(centre)], *exact, fitted=np.empty(0))
    yield judge.agrees("x³/6: residual over bound", cubic.residual[0] / cubic.residual_bound[0], 1, 1e-9)


@misprint(
    corrected={
        "statement": "The fit's quadratic coefficients tend to half the Hessian on the diagonal, and to "
        "all of it off it.",
        "formula": r"b_{rr} \to H_{rr} / 2, \qquad b_{rs} \to H_{rs} \ \ (r < s)",
    },
    printed={
        "statement": "They tend to half the Hessian's upper triangle. (Each mixed term occurs twice in "
        "Taylor's formula, so off the diagonal this is half the truth. The trace, which the paper uses, is "
        "unaffected.)",
        "formula": r"b_{rs} \to H_{rs} / 2 \ \ (r \leq s)",
    },
    source="Kim et al., supplement, eq. 3",
    group="hessian",
)
def coefficients(run: Run, printed: bool) -> Evidence:
    """Plain least squares gives the coefficients at 300 points with ε = 0.05. Their regression on the claimed
    ones must have slope 1 ± 0.01, on the diagonal and off it."""
    for name, ladder in run.shared(all_patches).items():
        p, series = ladder[-1], []
        fitted = np.array([np.linalg.lstsq(X, f)[0] for X, f in zip(p.designs, p.rises, strict=True)])
        claimed = taylor_coefficients(p.gradient, p.hessian, off_diagonal=1 / 2 if printed else 1)
        for part, columns in (("diagonal", [2, 4]), ("off the diagonal", [3])):
            x, y = claimed[:, columns], fitted[:, columns]
            yield judge.agrees(
                f"{name}, {part}", Estimate.of_mean(np.vecdot(x, y - x) / np.vecdot(x, x).mean() + 1), 1, 0.01
            )
            series.append(Series(part, x[:60, 0].round(4), y[:60, 0].round(4), style="points"))
        yield Panel(
            name,
            "claimed",
            "fitted",
            [*series, Series("equal", [-1, 1], [-1, 1], style="guide")],
            False,
            False,
        )


@claim(
    "A ball of radius ε holds O(uε^m) of the u points, with Hoeffding's tail.",
    formula=r"P(k - \mu_{max} v_m u \epsilon^m \geq t) \leq \exp(-2 t^2 / u)",
    source="Kim et al., supplement, eq. 15-18",
    group="hessian",
    expected="confirmed",
)
def neighbor_count(run: Run) -> Evidence:
    """While u grows 64-fold and ε shrinks 8-fold, k over πpuε² must be 1 ± 0.05 at each radius. The frequency
    of an excess of t = √u/4 or √u must not exceed the tail bound."""
    for name, ladder in run.shared(all_patches).items():
        means = [np.pi * p.u * p.epsilon**2 / CASES[name][0].volume for p in ladder]
        for p, mean in zip(ladder, means, strict=True):
            yield judge.agrees(f"{name}, ε = {p.epsilon}", Estimate.of_mean(p.k / mean), 1, 0.05)
        excesses = [
            [np.mean(p.k - m >= c * p.u**0.5) for c in (0.25, 1)] for p, m in zip(ladder, means, strict=True)
        ]
        yield judge.never_exceeds(f"{name}, tail", excesses, np.exp(-2 * np.array([0.25, 1]) ** 2), trivial=1)


def _beside(name: str, ladder: list[Patches], rows: dict[str, list[Array]]) -> Panel:
    series = [Curve([p.epsilon for p in ladder], values).series(label) for label, values in rows.items()]
    return Panel(name, "ε", "mean over the points", series)
