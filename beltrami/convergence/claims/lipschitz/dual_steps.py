"""The dual steps under each reading of the text, on 40 points of [0, 1] with exact primal steps."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.proofs import duality
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding
from beltrami.lipschitz import duals
from beltrami.plotting.panel import Panel, Series

_X = (np.arange(40) + 0.5) / 40
_SLOPE = np.diff(np.eye(len(_X)), axis=0) * len(_X)
_FIRST_MU = 10.0
_CONVEX = "The problem is convex, with one value a point, and each primal step is its exact minimiser."

_MuStep: TypeAlias = Callable[[float, float, float, float], float]
_LambdaStep: TypeAlias = Callable[[Array, Array, float], Array]


def _minimiser(y: Array, mu: float, lam: Array) -> Array:
    """Minimise μ·mean (f - y)² + mean λ·slope²."""
    system = np.eye(len(y)) + len(y) / (mu * len(lam)) * _SLOPE.T * lam @ _SLOPE
    return np.asarray(np.linalg.solve(system, y), float)


def _history(title: str, y_label: str, paths: dict[str, Array]) -> Panel:
    steps = np.unique(np.geomspace(1, len(next(iter(paths.values()))), 60).astype(int))
    series = [Series(label, steps, path[steps - 1], style="line") for label, path in paths.items()]
    series.append(Series("claimed", steps[[0, -1]], [1, 1], style="guide"))
    return Panel(title, "step", y_label, series, log_y=False)


def _epsilon_outside(mu: float, loss: float, epsilon: float, step: float) -> float:
    return max(0.0, mu + step * loss - epsilon)


def _losses(mu_step: _MuStep, eta: float) -> Array:
    """Take μ steps with λ ≡ 1, and give the loss over ε after each."""
    y = 30 * _X  # at this scale, steps on either side of η = 1 converge
    epsilon = 9
    mu = _FIRST_MU
    losses = []
    for _ in range(500):
        losses.append(float(np.mean((_minimiser(y, mu, np.ones(len(_SLOPE))) - y) ** 2)))
        mu = mu_step(mu, losses[-1], epsilon, eta)
    return np.asarray(np.array(losses) / epsilon)


@misprint(
    corrected={
        "title": "the μ step with its brackets (eq. 17)",
        "statement": "When η multiplies ℓ - ε, as in eq. 17, a positive μ rests only where the loss is ε.",
        "proof": duality.mu_step,
        "formula": r"\mu \leftarrow [\mu + \eta\, (\ell - \epsilon)]_+",
        "source": "Cerviño et al., eq. 17",
    },
    printed={
        "title": "the μ step of Algorithms 1 and 2",
        "statement": "Under the algorithms' step, a positive μ rests only where the loss is ε.",
        "proof": duality.printed_mu_step,
        "formula": r"\mu \leftarrow [\mu + \eta\, \frac{1}{N} \sum_i \ell_i - \epsilon]_+",
        "expected": "confirmed",
    },
    source="Cerviño et al., Algorithm 1, line 7, and Algorithm 2, line 6",
    group="lipschitz",
    tests="both",
    assumptions="η > 0. The line has no brackets to end its sum; eq. 17 has them, and eq. 190 names the same "
    f"unbracketed expression as the derivative in μ. {_CONVEX}",
)
def mu_step(run: Run, printed: bool) -> Evidence:
    """For y = 30x on 40 points of [0, 1], with ε = 9 and λ ≡ 1, the loss over ε must be 1 ± 0.01 after 500
    steps, both for η = 0.5 and for η = 2."""
    paths: dict[str, Array] = {}
    for eta in (0.5, 2):
        inside = _losses(duals.additive_mu, eta)
        outside = _losses(_epsilon_outside, eta)
        with_inside = judge.agrees(f"η = {eta}, ε inside: loss over ε", inside[-1], 1, 0.01)
        with_outside = judge.agrees(f"η = {eta}, ε outside: loss over ε", outside[-1], 1, 0.01)
        yield judge.reading(duality.INSIDE, with_inside) if printed else with_inside
        yield judge.reading(duality.OUTSIDE, with_outside) if printed else judge.control(with_outside)
        paths |= {f"η = {eta}, ε inside": inside, f"η = {eta}, ε outside": outside}
    yield _history("The loss under dual ascent", "loss / ε", paths)


class _Labels(NamedTuple):
    y: Array
    epsilon: float
    optimum: float  # the least squared slope at that loss, on the whole interval


_CASES = {
    # The optimum is a line, and every multiplier is positive.
    "y = x": _Labels(_X, 0.01, (1 - math.sqrt(12 * 0.01)) ** 2),
    # The optimum is a ramp of slope 1/(12ε) between two flat parts, on which the multipliers are zero.
    "a jump": _Labels(np.where(_X > 0.5, 1.0, 0.0), 0.05, (12 * 0.05) ** -2),
}
_MU_RATE = 200
_LAMBDA_RATE = 0.01  # the jump's steps oscillate at three times this


class _Ascent(NamedTuple):
    steepest: Array  # after each step, over the optimum
    loss: float  # at the end, over ε
    violation: float  # the most by which any λ was negative, or their mean was not 1


def _ascend(name: str, lambda_step: _LambdaStep) -> _Ascent:
    y, epsilon, optimum = _CASES[name]
    mu = _FIRST_MU
    lam = np.ones(len(_SLOPE))
    violation = 0.0
    steepest = []
    for _ in range(2000):
        f = _minimiser(y, mu, lam)
        loss = float(np.mean((f - y) ** 2))
        squares = (_SLOPE @ f) ** 2
        steepest.append(squares.max() / optimum)
        mu = duals.additive_mu(mu, loss, epsilon, _MU_RATE)
        lam = lambda_step(lam, squares, _LAMBDA_RATE)
        violation = max(violation, -lam.min(), abs(lam.mean() - 1))
    return _Ascent(np.array(steepest), loss / epsilon, violation)


def _rescaled(lam: Array, squares: Array, step: float) -> Array:
    stepped = lam + step * squares
    return np.asarray(stepped / stepped.mean())


def _at_optimum(case: str, ascent: _Ascent) -> list[Finding]:
    return [
        judge.agrees(f"{case}: largest squared slope over the optimum", ascent.steepest[-1], 1, 0.02),
        judge.agrees(f"{case}: loss over ε", ascent.loss, 1, 0.01),
    ]


_LAMBDA_STEP = {
    "group": "lipschitz",
    "origin": "ours",
    "tests": "both",
    "expected": "confirmed",
    "assumptions": "The step before is the additive one of eq. 189. Appendix F.1 says only that normalising and "
    "projecting both meet the constraint, which they do. Both printed algorithms project, so nothing here counts for "
    f"or against the paper. {_CONVEX}",
}


@claim(
    "The optimal λ rests under the additive step if that is projected onto the simplex, as in both algorithms.",
    title="the additive λ step with projection",
    formula=r"\lambda \leftarrow \Pi(\lambda + \eta \Vert \nabla f \Vert^2)",
    source="After Cerviño et al., Algorithm 1, lines 8 and 9",
    proof=duality.projected,
    **_LAMBDA_STEP,
)
def projection(run: Run) -> Evidence:
    """On 40 points of [0, 1], take y = x with ε = 0.01, and a unit jump with ε = 0.05, where multipliers reach
    zero. After every step λ must have no negative entry and mean 1, to 1e-9. After 2,000 steps the loss must be within
    1% of ε, and the largest squared slope within 2% of the closed form. The solvers' own multiplicative step, which
    rescales, is shown for comparison."""
    for name in _CASES:
        steps = {"projected": duals.additive_lambda, "multiplicative": duals.multiplicative_lambda}
        paths = {label: _ascend(name, step) for label, step in steps.items()}
        yield judge.agrees(f"{name}: violation of the constraint", paths["projected"].violation, 0, 1e-9)
        yield from _at_optimum(f"{name}, projected", paths["projected"])
        yield from map(judge.aside, _at_optimum(f"{name}, multiplicative", paths["multiplicative"]))
        steepest = {label: ascent.steepest for label, ascent in paths.items()}
        yield _history(name, "largest squared slope / optimum", steepest)


@claim(
    "Dividing λ by its mean, in place of projecting it, meets the constraint but moves λ off the optimum.",
    title="why λ must be projected, and not normalised",
    formula=r"\lambda \leftarrow (\lambda + \eta \Vert \nabla f \Vert^2) / \mathrm{mean}(\lambda + "
    r"\eta \Vert \nabla f \Vert^2)",
    source="After Cerviño et al., appendices A and F.1",
    proof=duality.rescaled,
    **_LAMBDA_STEP,
)
def rescaling_printed(run: Run) -> Evidence:
    """In the two cases of projection, after 2,000 steps the largest squared slope must be over 2% above the closed
    form."""
    for name in _CASES:
        steepest = _ascend(name, _rescaled).steepest
        yield judge.at_least(f"{name}: largest squared slope over the optimum", steepest[-1], 1.02)
        yield _history(name, "largest squared slope / optimum", {"rescaled": steepest})
