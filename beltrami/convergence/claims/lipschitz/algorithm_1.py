"""Does Algorithm 1, which penalises each point's steepest quotient, reach the closed forms?"""

import functools
from typing import Any

from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim
from beltrami.convergence.claims.lipschitz import algorithm_rule as rule
from beltrami.convergence.claims.lipschitz import trials
from beltrami.convergence.claims.lipschitz.closed_form import SPHERE, TORUS

_LEARNING_RATE = 0.015  # at 0.025 the steps oscillate on the torus, once λ has grown to 4 in places
_EPOCHS = 18  # times N^(1/4): 136 at 3,240 points


def train(task: trials.Task, share: float = 1, **changes: Any) -> trials.Iterate:
    """Run Algorithm 1 in ``LipschitzRegressor``, for a share of the usual epochs."""
    epochs = round(share * _EPOCHS * len(task.points) ** 0.25)
    return trials.regress(task, epochs, solver="gradient", learning_rate=_LEARNING_RATE, **changes)


@claim(
    "As the points, the model and the epochs grow in number, Algorithm 1 reaches the least Lipschitz constant "
    "of the sphere and of the torus, with the right loss and the right μ.",
    formula=r"\mu\, \ell(f) + \frac{1}{N} \sum_i \lambda_i \max_{j \in \mathcal{N}(i)} "
    r"\frac{(f_i - f_j)^2}{d_{ij}^2}",
    rule="As printed: plain gradient steps (eq. 16) on the quotients of eq. 194, additive dual steps (eq. 17 "
    "and 18, whose brackets line 7 omits), and projection onto the simplex (line 9). "
    f"{rule.CHOICES} We take η_θ = {_LEARNING_RATE} and {_EPOCHS} N^(1/4) epochs. {rule.RULE}",
    title="Algorithm 1 on a linear model (appendix F.1)",
    source="Cerviño et al., Algorithm 1 and eq. 16-19; the closed forms are ours",
    origin="paper",
    tests="both",
    assumptions=rule.ASSUMPTIONS,
    group="lipschitz",
    experiment=True,
    expected="reproduced",
)
def algorithm_1(run: Run) -> Evidence:
    for case in (SPHERE, TORUS):
        yield from rule.converges(run, case, train)
        yield rule.frozen_control(
            run, case, functools.partial(train, share=rule.CONTROL_SHARE, lambda_step=0)
        )
    yield from rule.stays(rule.run_on(run, train))
    yield Gist("Cerviño et al.'s Algorithm 1 reaches the known optimum of a convex model.")
