"""The empirical dual problem as appendix F restates it, beside section 3's."""

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import optimize

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, misprint
from beltrami.convergence.claims.proofs import duality
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.finding import Finding

_ANGLES = 2 * np.pi * np.arange(40) / 40
_Y = 2 + np.sin(_ANGLES)
_EPSILONS = (0.18, 1.125)  # below 4.5, the loss of the zero function, so that the constraint binds
_LOG_MU = (-12, 12)  # the range searched, far to both sides of the optimal μ

_Objective: TypeAlias = Callable[[float, float, float, Array], float]


def _equation_7(mu: float, loss: float, epsilon: float, norms: Array) -> float:
    """Take the mean of λ‖∇f‖² at the best λ, which is on the steepest point whatever θ is."""
    return mu * (loss - epsilon) + float(norms.max()) ** 2


def _equation_185(mu: float, loss: float, epsilon: float, norms: Array) -> float:
    return loss - mu * epsilon + float(norms.max()) / mu


def _with_constant_term(mu: float, loss: float, epsilon: float, norms: Array) -> float:
    """The μ in με has no hat, and so may not be the one that is maximised over."""
    return loss + float(norms.max()) / mu


def _divided_by_mu(mu: float, loss: float, epsilon: float, norms: Array) -> float:
    return _equation_7(mu, loss, epsilon, norms) / mu


def _unsquared(mu: float, loss: float, epsilon: float, norms: Array) -> float:
    return _equation_7(mu, loss, epsilon, np.sqrt(norms))


def _solution(objective: _Objective, epsilon: float) -> float:
    """Find the θ that minimises the objective for θy, at the μ that maximises that minimum."""

    def inner(log_mu: float) -> optimize.OptimizeResult:
        def at(theta: float) -> float:
            loss = float(np.mean((theta * _Y - _Y) ** 2))
            return objective(math.exp(log_mu), loss, epsilon, np.abs(theta * np.cos(_ANGLES)))

        return optimize.minimize_scalar(at, bounds=(0, 1), method="bounded", options={"xatol": 1e-12})

    outer = optimize.minimize_scalar(lambda log_mu: -inner(log_mu).fun, bounds=_LOG_MU, method="bounded")
    return float(inner(outer.x).x)


def _is_optimal(form: str, objective: _Objective, epsilon: float) -> Finding:
    least = max(0, 1 - math.sqrt(epsilon / np.mean(_Y**2)))
    return judge.agrees(f"ε = {epsilon}, {form}: θ", _solution(objective, epsilon), least, 1e-3)


@misprint(
    corrected={
        "title": "the empirical dual problem in the form of eq. 7",
        "statement": "With μ on the loss, as in eq. 7 and 188, the dual problem gives the constrained optimum "
        "of the class θy. Eq. 185 falls as μ grows, so its supremum is at μ → 0, where the labels count for nothing.",
        "formula": r"\max_{\mu, \lambda} \min_\theta\ \mu\, (\ell - \epsilon) + \mathrm{mean}\ \lambda "
        r"\Vert \nabla f \Vert^2",
        "proof": duality.dual_problem,
    },
    printed={
        "title": "the dual problem as restated in eq. 185",
        "statement": "The problem of eq. 185 is the empirical dual problem, and gives the constrained optimum.",
        "formula": r"\max_{\mu, \lambda} \min_\theta\ \ell - \mu \epsilon + \mu^{-1}\, \mathrm{mean}\ \lambda "
        r"\Vert \nabla f \Vert",
        "proof": functools.partial(duality.dual_problem, objectives=tuple(duality.EQUATION_185.items())),
        "severity": "misprint",
    },
    source="Cerviño et al., eq. 185",
    group="lipschitz",
    tests="mathematics",
    assumptions="The class θy, with θ in [0, 1] and y > 0, meets Assumptions 1-5 with ν = 0; on its range the "
    "squared loss is bounded and Lipschitz. Only the restatement is at issue. For fixed multipliers eq. 191 has the "
    "minimiser of eq. 7, and eq. 188 and both algorithms use eq. 7's Lagrangian.",
)
def dual_problem(run: Run, printed: bool) -> Evidence:
    """For the class θy with y = 2 + sin a on 40 points of a circle, and two values of ε, nested searches solve
    the max-min problem. Its θ must be within 0.001 of the least feasible one. Eq. 185 is read to the letter,
    with με a constant, and as eq. 7 divided by μ, the form of eq. 191.
    Eq. 7 with only the square left out is shown for comparison."""
    for epsilon in _EPSILONS:
        literal = _is_optimal("eq. 185", _equation_185, epsilon)
        if printed:
            yield judge.reading("to the letter", literal)
            yield judge.reading(
                "with με a constant", _is_optimal("με constant", _with_constant_term, epsilon)
            )
            yield judge.reading("as eq. 7 over μ", _is_optimal("eq. 7 over μ", _divided_by_mu, epsilon))
        else:
            yield _is_optimal("eq. 7", _equation_7, epsilon)
            yield judge.control(literal)
        yield judge.aside(_is_optimal("eq. 7 without the square", _unsquared, epsilon))
