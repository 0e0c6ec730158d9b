"""The inequalities in the proof, tried at every point."""

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.hessian import ASSUMPTIONS
from beltrami.convergence.claims.hessian.patches import CASES, Patches, all_patches, design, ladder_of
from beltrami.convergence.claims.proofs import fits
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.span import largest_ratio, polynomials
from beltrami.manifolds.shapes.flat import Disk
from beltrami.plotting.panel import Panel


@claim(
    "At every point, the error of the fitted coefficients B obeys both bounds, for ε ≤ 1.",
    formula=r"\Vert A - B \Vert^2 \leq \Vert (X^T K X)^{-1} \Vert\, \Vert K (X A - f) \Vert^2 \leq "
    r"\frac{k \gamma^2}{36\, \lambda_{\bar B}\, u\, \epsilon^{m-2}}",
    source="Kim et al., supplement, eq. 5 and 10, with eq. 3 corrected",
    title="the error bounds of eq. 5 and 10, for the Taylor coefficients",
    proof=fits.error_bounds,
    group="hessian",
    expected="confirmed",
    origin="ours",
    tests="both",
    assumptions=f"{ASSUMPTIONS} A holds the Taylor coefficients, and γ is bounded from the function's formula.",
)
def hessian_bound(run: Run) -> Evidence:
    """In exact normal coordinates, at 300 points for each of four radii, the squared error must not exceed
    the bound. Both sides of eq. 5 are quadratic in f, so it is tried on the worst polynomial of degree 3 for each
    point, which a singular value problem gives. It must fail with half its right side. Eq. 10 needs γ, and is tried
    on one function. A bound that never falls below the squared size of the coefficients is too weak to fail."""
    for name, ladder in run.shared(all_patches).items():
        manifold, _, gamma = CASES[name]
        worst = [_worst_ratios(basis) for basis in ladder_of(run, name, polynomials(Case(manifold), 3))]
        inverses = np.array([1 / np.linalg.eigvalsh(p.gram)[:, 0] for p in ladder])
        yield judge.never_exceeds(f"{name}, eq. 5", worst, inverses)
        yield judge.control(judge.never_exceeds(f"{name}, half of eq. 5", worst, inverses / 2))
        misses = [np.sum((p.exact - p.fitted) ** 2, axis=1) for p in ladder]
        bounds = [p.k * gamma**2 / (36 * p.least_eigenvalue * p.u) for p in ladder]
        size = np.mean(np.sum(ladder[0].exact ** 2, axis=1))
        yield judge.never_exceeds(f"{name}, eq. 10", misses, bounds, size)
        middle = [p.residual * inverse for p, inverse in zip(ladder, inverses, strict=True)]
        yield _beside(name, ladder, {"‖A − B‖²": misses, "eq. 5": middle, "eq. 10": bounds})


def _worst_ratios(basis: list[Patches]) -> Array:
    """Give the supremum of ‖A - B‖² / ‖K(XA - f)‖² over the span of some functions, at each centre."""
    misses = np.stack([p.exact - p.fitted for p in basis], axis=-1)
    remainders = map(np.column_stack, zip(*(p.remainders for p in basis), strict=True))
    return np.array([largest_ratio(*pair)[0] ** 2 for pair in zip(misses, remainders, strict=True)])


@misprint(
    corrected={
        "title": "the outer bound of eq. 6",
        "statement": "The inverse of the Gram matrix obeys the outer bound of eq. 6 for ε ≤ 1, which is all that "
        "the proof uses. The first inequality is reversed: ‖A⁻¹‖ ≥ 1/‖A‖ for every matrix.",
        "formula": r"\Vert (X^T K X)^{-1} \Vert \leq 1 / (u\, \epsilon^{m+4} \lambda_{\bar B})",
        "proof": fits.gram_bound,
    },
    printed={
        "title": "the first inequality of eq. 6",
        "statement": "The norm of the Gram matrix's inverse is at most one over the norm of that matrix.",
        "formula": r"\Vert (X^T K X)^{-1} \Vert_2 \leq 1 / \Vert u\, \epsilon^m E^{-1} \bar B E^{-1} \Vert_2",
        "proof": fits.printed_gram_bound,
        "severity": "gap",
    },
    source="Kim et al., supplement, eq. 6",
    group="hessian",
    tests="mathematics",
    assumptions=f"{ASSUMPTIONS} The outer bound also needs ε ≤ 1. By the definitions under eq. 6, the matrix in its "
    "middle term is XᵀKX. The norm is not defined, but has the same symbol on both sides.",
)
def gram_bound(run: Run, printed: bool) -> Evidence:
    """At 300 points for each of four radii, the norm of the inverse must not exceed the bound. The printed norm
    is read as the spectral one and as Frobenius's. The outer bound must fail with ε^(m+3) for ε^(m+4)."""
    for name, ladder in run.shared(all_patches).items():
        spectra = np.array([np.linalg.eigvalsh(p.gram) for p in ladder])
        norms = 1 / spectra[..., 0]
        if printed:
            bounds = 1 / spectra[..., -1]
            yield judge.reading("the spectral norm", judge.never_exceeds(name, norms, bounds))
            frobenius = np.linalg.norm(1 / spectra, axis=-1), 1 / np.linalg.norm(spectra, axis=-1)
            yield judge.reading("the Frobenius norm", judge.never_exceeds(name, *frobenius))
        else:
            bounds = np.array([1 / (p.u * p.epsilon**6 * p.least_eigenvalue) for p in ladder])
            yield judge.never_exceeds(name, norms, bounds)
            tighter = bounds * [[p.epsilon] for p in ladder]
            yield judge.control(judge.never_exceeds(f"{name}, with ε^(m+3)", norms, tighter))
        yield _beside(name, ladder, {"norm of the inverse": list(norms), "bound": list(bounds)})


@misprint(
    corrected={
        "title": "the Taylor residual's bound, as an inequality",
        "statement": "It is an inequality, as eq. 9 has it: the second-order Taylor polynomial misses the k values in "
        "a ball by at most kγ²ε⁶/36 in all.",
        "formula": r"\Vert K (X A - f) \Vert^2 \leq \gamma^2 k \epsilon^6 / 36",
        "proof": fits.taylor_residual,
    },
    printed={
        "title": "the equals sign in Lemma 1 (eq. 7)",
        "statement": "The squared residual equals a positive constant times γ²kε⁶.",
        "formula": r"\Vert K (X A - f) \Vert^2 = C_1 \gamma^2 k \epsilon^6",
        "proof": fits.printed_taylor_residual,
        "severity": "misprint",
    },
    source="Kim et al., supplement, Lemma 1, eq. 7",
    group="hessian",
    tests="mathematics",
    assumptions="The Hessian is Lipschitz with the constant γ, which is bounded from each function's formula. "
    "A holds the Taylor coefficients. The counterexample has no mixed term, so eq. 3's factor plays no part in it.",
)
def taylor_residual(run: Run, printed: bool) -> Evidence:
    """The printed form needs no measurement. At 300 points for each of four radii, the squared residual must not
    exceed the corrected bound. For x³/6, with the neighbours at x = ±ε, it must equal the bound."""
    if printed:
        return
    for name, ladder in run.shared(all_patches).items():
        residuals = [p.residual for p in ladder]
        bounds = [p.residual_bound(CASES[name][2]) for p in ladder]
        yield judge.never_exceeds(name, residuals, bounds)
        yield _beside(name, ladder, {"squared residual": residuals, "bound": bounds})
    f = Disk().function("x**3/6")
    centre = np.zeros((1, 2))
    ends = np.array([[0.3, 0], [-0.3, 0]])
    exact = f.gradient(centre), f.hessian(centre)
    cubic = Patches(2, 0.3, [design(ends)], [f(ends) - f(centre)], *exact, fitted=np.empty(0))
    yield judge.agrees("x³/6: residual over bound", cubic.residual[0] / cubic.residual_bound(1)[0], 1, 1e-9)


def _beside(name: str, ladder: list[Patches], rows: dict[str, list[Array]]) -> Panel:
    series = [Curve([p.epsilon for p in ladder], values).series(label) for label, values in rows.items()]
    return Panel(name, "ε", "mean over the points", series)
