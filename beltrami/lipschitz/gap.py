"""How far a trained model's constant is above the least that its graph allows."""

import math
from typing import NamedTuple

from beltrami._core.errors import silenced
from beltrami.lipschitz.exact import certified
from beltrami.lipschitz.problem import Problem

FAR = 0.1  # models that train well on the closed forms end 1% to 7% above the bound
_TOLERANCE = 1e-3  # of the bound, since the gap is given to a tenth of a percent
_SOLVER_STEPS = 200
# A fraction of a bound near 0 says nothing, so a constant under this share of a typical one is never far.
_FLAT = 0.1
_SMALL = 1000  # unknowns, up to which the bound takes a fraction of a second
# The bound costs as much as evaluating a model at some _WORK · unknowns^1.5 points, on a surface.
_WORK = 5
_DENSE = 10_000  # unknowns. Beyond these a graph of high dimension could need gigabytes for one factorisation

NOT_COMPUTED = (
    "The gap to the certified lower bound was not computed; read gap_, or pass certify=True, to compute it"
)


class Gap(NamedTuple):
    lower_bound: float
    fraction: float
    far: bool
    message: str


def affordable(problem: Problem, evaluations: int) -> bool:
    """Tell whether the bound costs no more than about as much as training that evaluated so many points."""
    count, outputs = problem.y.shape
    unknowns = count if certified.works_on_pairs(problem, None) else problem.graph.size * outputs
    if unknowns <= _SMALL:
        return True
    return bool(unknowns <= _DENSE and _WORK * unknowns**1.5 <= evaluations)


def above(constant: float, lower_bound: float) -> float:
    """Give the fraction by which a constant exceeds a bound, which is infinite above a bound of 0."""
    if constant <= lower_bound:
        return 0.0
    return constant / lower_bound - 1 if lower_bound > 0 else math.inf


def measure(problem: Problem, constant: float, loss: float, typical: float) -> Gap:
    """Compare a constant with the least of any function on the graph whose loss is at most ``loss``."""
    # A solver that stops early still gives a true bound, and a function by which to tell what is far.
    with silenced():
        best = certified.solve(problem, loss, None, _TOLERANCE, _SOLVER_STEPS)
    fraction = above(constant, best.lower_bound)
    far = constant > max((1 + FAR) * best.lipschitz, _FLAT * typical)
    amount = f"{fraction:.1%} above" if math.isfinite(fraction) else "above"
    message = (
        f"L = {constant:.5g} is {amount} the certified lower bound on this graph, {best.lower_bound:.5g}"
    )
    if far:
        message += (
            ". The model may be too small or in a local optimum, or a heat kernel too wide to see the steepest "
            "edge; solver='certified' reaches the bound"
        )
    return Gap(best.lower_bound, fraction, far, message)
