"""The rule that Algorithms 1 and 2 are both held to."""

import functools
from collections.abc import Callable, Iterator, Sequence

from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.lipschitz import trials
from beltrami.convergence.claims.lipschitz.closed_form import SPHERE, Case
from beltrami.convergence.claims.lipschitz.trials import Trainer
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve, Estimate
from beltrami.convergence.inference.finding import Finding
from beltrami.plotting.panel import Panel, Series

CONSTANT_MARGIN = 0.03  # the model and the chords cost about 1% on the torus; λ ≡ 1 costs 15% or more
LOSS_MARGIN = 0.02  # an error of this size in the loss moves the constant by under 0.4%
MU_MARGIN = 0.1  # a point's weight in its own degree takes 5% off the heat kernel's energy, and so off μ
CONTROL_SHARE = 0.5  # of the epochs: with λ fixed only μ has to settle, which it does sooner

RUN_ON = 20  # times the epochs

_REPLICATES = 4
_LONG_REPLICATES = 14
_CONTROL_REPLICATES = 8  # a control must miss at 99.9%, and its steepest edge is noisy
_SMALL = 500  # points. Below it a sample is cheap and noisy, and gets twice the replicates

RULE = (
    "The last iterate is judged, with no averaging, choice or stretch. At the largest size its constant on the "
    f"graph must be within {CONSTANT_MARGIN:.0%} of the closed form, its loss within {LOSS_MARGIN:.0%} of ε and "
    f"μ within {MU_MARGIN:.0%} of its closed form, with no negative λ; and the constant's error must fall as N "
    "grows. The closed forms take each sample's own variance, which removes most of the noise. With λ ≡ 1, "
    "for half the epochs, the constant must miss. The algorithm runs until convergence, so on 360 points of the sphere "
    f"the loss and μ must still be within their margins after {RUN_ON} times the epochs. Other choices might succeed "
    "where ours fail."
)
CHOICES = (
    "Ours, where the paper is silent: centred labels; the 1.5 ln N nearest neighbours, at Euclidean distances; "
    f"the start θ = 0, μ = {trials.FIRST_MU:g} and λ ≡ 1; the constant steps η_μ = {trials.MU_STEP}/ε and "
    f"η_λ = {trials.LAMBDA_STEP}; and {trials.PRIMAL_STEPS} primal steps an epoch. "
    "The model is a polynomial, of degree 2 at 120 points and one more for thrice as many, in x, y, z and "
    "one variable with a kink where the labels have theirs (√(x² + y²) on the sphere, |z| on the torus). Its "
    "basis is orthonormal for values and slopes together."
)
ASSUMPTIONS = (
    "The paper offers the algorithm to find the optimal multipliers and function (C4), and gives no proof. The "
    "closed forms, and the limit in N, are ours. The samples are "
    "independent and uniform on a closed manifold, and all are labelled. The loss is squared. The model is "
    "linear in θ, so the problem is convex, and it approaches the optimum as its degree grows (Assumption 2). "
    "Nothing is claimed for networks."
)


def sizes(run: Run) -> list[int]:
    return run.ladder(120, 4, factor=3)


def measure(
    run: Run, case: Case, train: Trainer, at: Sequence[int], replicates: int | Sequence[int] = _REPLICATES
) -> dict[str, Curve]:
    """Measure a trainer at some sizes. Every trainer meets the same samples."""
    trial = functools.partial(trials.trial, case, train)
    return run.replicate(f"algorithms, {case.name}", trial, at, replicates)


def converges(run: Run, case: Case, train: Trainer, replicates: int = _REPLICATES) -> Evidence:
    """Hold a trainer to the closed forms at the largest size, and to an error that falls on the way there."""
    ladder = sizes(run)
    counts = [2 * replicates if size < _SMALL else replicates for size in ladder]
    curves = measure(run, case, train, ladder, counts)
    yield _constant(case.name, curves)
    yield from reaches(case.name, curves)
    yield judge.falls(f"{case.name}: the constant's relative error", curves["error"])
    exact = Series("closed form", [ladder[0], ladder[-1]], [1, 1], style="guide")
    series = [curves["constant"].series("constant"), curves["mu"].series("μ"), exact]
    yield Panel(case.name, "N", "last iterate / closed form", series, log_y=False)


def reaches(name: str, curves: dict[str, Curve]) -> Iterator[Finding]:
    """Judge the loss and the multipliers at the last size of the curves."""
    place = f"{name}, N = {curves['loss'].x[-1]:,.0f}"
    yield judge.agrees(f"{place}: loss over ε", curves["loss"].last, 1, LOSS_MARGIN)
    misses = Estimate.of_mean(abs(curves["mu"].replicates[-1] - 1))
    yield judge.agrees(f"{place}: the relative error of μ", misses, 0, MU_MARGIN)
    yield judge.at_least(f"{place}: least λ", curves["least lambda"].replicates[-1].min(), 0)


def run_on(run: Run, train: Callable[..., trials.Iterate]) -> dict[str, Curve]:
    """Measure a trainer that runs on, as "until convergence" asks."""
    return measure(run, SPHERE, functools.partial(train, share=RUN_ON), sizes(run)[1:2], _LONG_REPLICATES)


def stays(curves: dict[str, Curve]) -> Iterator[Finding]:
    """Hold a long run's loss and multipliers to the usual margins. So few points blur the constant."""
    name = f"{SPHERE.name}, {RUN_ON} times the epochs"
    yield from reaches(name, curves)
    yield judge.aside(_constant(name, curves))


def frozen_control(run: Run, case: Case, train: Trainer) -> Finding:
    """Require a trainer that keeps λ ≡ 1 to miss the constant at the largest size."""
    curves = measure(run, case, train, sizes(run)[-1:], _CONTROL_REPLICATES)
    return judge.control(_constant(f"{case.name}, λ ≡ 1", curves))


def _constant(name: str, curves: dict[str, Curve]) -> Finding:
    curve = curves["constant"]
    case = f"{name}, N = {curve.x[-1]:,.0f}: constant over its closed form"
    return judge.agrees(case, curve.last, 1, CONSTANT_MARGIN)
