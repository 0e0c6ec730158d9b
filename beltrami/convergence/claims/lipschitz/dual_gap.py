"""How fast what is learnt from a sample approaches the optimum on the manifold (Propositions 1 and 2)."""

import functools
from dataclasses import replace

import numpy as np

from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim, misprint
from beltrami.convergence.claims.lipschitz.multiples import (
    ASSUMPTIONS,
    CASES,
    CIRCLE,
    KINK,
    MEAN_RATE,
    Labels,
    typical,
)
from beltrami.convergence.claims.proofs import maxima
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding
from beltrami.plotting.panel import Panel

_MARGIN = 0.2  # of a claimed slope
_UNIFORMLY = (
    "The corrected form asks that the gradients be Hölder along the manifold, uniformly over the class. Eq. 78 takes "
    "them to be Lipschitz (a = 1), which no assumption says: the cusp meets all five with a = 1/2."
)


def _errors(labels: Labels, size: int, rng: np.random.Generator) -> dict[str, float]:
    """Solve the problem with ε = d/2, whose optimum is θ = 1/2, on one copy of the manifold and on two.

    On two, each has a θ of its own, and the optimum makes their largest sampled gradients equal.
    """
    means, steepest = np.array([labels.draw(size, rng), labels.draw(size, rng)]).swapaxes(0, 1)
    alone = 2 - 1 / means  # θ over its optimum
    shares = steepest**-0.5
    together = shares * (2 * means.sum(axis=0) - 2) / (means * shares).sum(axis=0)
    return {
        "gap": typical(alone**2 * steepest),
        "excess": typical(together.max(axis=0) ** 2),
        "loss": typical(2 - together.mean(axis=0)),
    }


def _curves(run: Run) -> dict[str, dict[str, Curve]]:
    """In fewer dimensions the errors are noisier, and cheaper to measure."""
    return {
        name: run.replicate(
            f"gap {name}", functools.partial(_errors, labels), run.ladder(25, 4), 400 // labels.dim
        )
        for name, labels in CASES.items()
    }


def _as_fast_as(case: str, curve: Curve, slope: float) -> Finding:
    """Judge the slope over the sizes tried. What happens beyond them is the proof's business."""
    measured = curve.slope()
    return judge.at_least(
        f"{case}: minus the slope", replace(measured, value=-measured.value), -slope * (1 - _MARGIN)
    )


def _against_the_rate(run: Run, error: str, y_label: str, printed: bool) -> Evidence:
    series = []
    for name, curves in run.shared(_curves).items():
        slope = MEAN_RATE if printed else CASES[name].fill_rate
        yield _as_fast_as(name, curves[error], slope)
        series += [curves[error].series(name), replace(curves[error].guide("", slope, 1), style="theory")]
    yield Panel("Measured, and the claimed slope dashed", "N", f"mean {y_label}", series)


@claim(
    "The empirical dual problem is consistent: for a convex class, its value tends to the optimum on the manifold.",
    formula=r"\hat D^* \to P^*",
    title="the consistency of the empirical dual problem, for a convex class",
    source="After Cerviño et al., section 3.1, for a convex class",
    proof=maxima.gap_with_fill,
    origin="ours",
    tests="mathematics",
    assumptions=f"{ASSUMPTIONS} The bound of dual-rate tends to zero, since independent points fill the manifold.",
    group="lipschitz",
    expected="confirmed",
)
def dual_consistency(run: Run) -> Evidence:
    """In each of five cases, the mean gap must fall as a power of N: with a slope of -1/8
    or steeper, less a fifth of that. On the circle it must be under 2% at the largest size."""
    curves = run.shared(_curves)
    for name, own in curves.items():
        yield _as_fast_as(name, own["gap"], -1 / 8)
    yield judge.agrees(f"{CIRCLE}: the gap at the largest size", curves[CIRCLE]["gap"].last, 0, 0.02)


@misprint(
    corrected={
        "title": "the dual gap with a term for the fill distance",
        "statement": "The gap needs a term for the fill distance h, like the one in the proof of Proposition 2 (eq. 79 "
        "and 83), with gradients that are Hölder uniformly over the class. If p is bounded below, h is N^(-1/d) but "
        "for a logarithm.",
        "formula": r"|P^* - \hat D^*| = O(\nu + \zeta + h^a), \quad \nabla f \in C^a",
        "proof": maxima.gap_with_fill,
    },
    printed={
        "title": "the rate of the dual gap in Proposition 1 (eq. 9)",
        "statement": "The dual gap is O(ν + ζ + ζ̂), for any ζ and ζ̂ that meet Assumption 4.",
        "formula": r"|P^* - \hat D^*| \leq O(\nu) + (1 + \Delta)\, \zeta + O(\hat\zeta)",
        "proof": maxima.dual_rate,
        "severity": "result",
    },
    source="Cerviño et al., Proposition 1, eq. 9",
    group="lipschitz",
    tests="mathematics",
    assumptions=f"{ASSUMPTIONS} The cube has corners, and no verdict rests on it alone. The proof of eq. 9 takes "
    "the optimal λ to be a bounded function, and where it is one we have no counterexample. But no assumption says "
    "so, and section 3 calls λ a distribution. It is a point mass whenever ‖∇f‖ peaks at single points, as it does "
    f"here. {_UNIFORMLY}",
)
def dual_rate(run: Run, printed: bool) -> Evidence:
    """The labels are g = d + Σ φ(aᵢ) at uniform points, and ε = d/2, so that P* = d/4. The peak of ‖∇g‖ is
    smooth, a kink, a square-root cusp, or at a corner of the cube. The mean gap must
    fall with the claimed slope, less a fifth of it: -1/2 as printed, and the slower of that and -a/d as corrected."""
    yield from _against_the_rate(run, "gap", "|log(D̂*/P*)|", printed)
    if not printed:
        yield Gist(
            "A sample reaches the steepest slope only as it fills the manifold, so the bound needs a term for the "
            "fill distance, about N^(-1/d). Consistency survives."
        )


@misprint(
    corrected={
        "title": "near-optimality with the fill distance of eq. 83",
        "statement": "The bound needs the term for the fill distance h that its own proof has, in eq. 83. With it, "
        "it holds for a convex class with Hölder gradients, for which ν = 0. Eq. 83 has ζ too.",
        "formula": r"\max_M \Vert \nabla f \Vert^2 \leq P^* + \hat\mu\, |\hat\ell - \epsilon| + "
        r"O(\zeta + h^a)",
        "proof": maxima.excess_with_fill,
    },
    printed={
        "title": "the rate of near-optimality in Proposition 2 (eq. 10)",
        "statement": "On the whole manifold, the learnt function's largest squared gradient exceeds P* by O(ν + ζ̂), "
        "if it meets the loss exactly.",
        "formula": r"\max_M \Vert \nabla f \Vert^2 \leq P^* + \hat\mu\, |\hat\ell - \epsilon| + O(\nu) + "
        r"O(\hat\zeta)",
        "proof": maxima.near_optimality,
        "severity": "result",
    },
    source="Cerviño et al., Proposition 2, eq. 10",
    group="lipschitz",
    tests="mathematics",
    assumptions=f"{ASSUMPTIONS} Here the manifold is two copies of it, each with a θ of its own. The paper does not "
    f"ask for a connected one, and its two moons are not. {_UNIFORMLY}",
)
def near_feasibility(run: Run, printed: bool) -> Evidence:
    """Each copy has N points. In the five cases of dual-rate, the mean excess over P* must
    fall with the claimed slope, less a fifth of it. The true loss must come to ε with the slope -1/2, as in eq. 11."""
    yield from _against_the_rate(run, "excess", "|log(max ‖∇f‖²/P*)|", printed)
    loss = run.shared(_curves)[KINK]["loss"]
    yield _as_fast_as(f"{KINK}: the loss", loss, MEAN_RATE)
    if not printed:
        yield Gist("It needs the same term, which its own proof has.")
