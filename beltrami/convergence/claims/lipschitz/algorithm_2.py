"""Does Algorithm 2, which rebuilds the point-cloud Laplacian from λ, reach the closed forms?

Its penalty is printed as the mean of f·λ·Lf. The sum over pairs is that penalty less a term that the asymmetry
of eq. 14 adds.
"""

import functools
import math
from typing import Any

from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim
from beltrami.convergence.claims.lipschitz import algorithm_rule as rule
from beltrami.convergence.claims.lipschitz import trials
from beltrami.convergence.claims.lipschitz.closed_form import SPHERE, TORUS

_LEARNING_RATE = 0.06  # the constant term diverges above 1/μ, which is 0.12 on the sphere
_EPOCHS = 12  # times N^(1/4): 91 at 3,240 points
# Times (area/N)^(2/3), so that ever more points are within the kernel's reach. With a smaller t the printed
# penalty's asymmetry makes the constant noisy, and a larger one blurs the torus's kinks.
_HEAT_TIME = 0.2
_REPLICATES = 6  # the printed penalty gives the noisiest constant


def heat_time(task: trials.Task) -> float:
    return _HEAT_TIME * math.pow(task.area / len(task.points), 2 / 3)


def train(task: trials.Task, share: float = 1, **changes: Any) -> trials.Iterate:
    """Run Algorithm 2 in ``LipschitzRegressor``, with the printed penalty unless the changes say otherwise."""
    settings = {"solver": "laplacian", "energy": "printed", "t": heat_time(task)} | changes
    epochs = round(share * _EPOCHS * math.pow(len(task.points), 0.25))
    return trials.regress(task, epochs, learning_rate=_LEARNING_RATE, **settings)


@claim(
    "As the points, the model and the epochs grow in number and t falls, Algorithm 2 reaches the least "
    "Lipschitz constant of the sphere and of the torus, with the right loss and the right μ.",
    formula=r"\mu\, \ell(f) + \frac{1}{N} \sum_i f_i\, \lambda_i\, (L^t_{\lambda p, N} f)_i",
    rule="As printed: plain gradient steps (eq. 16) on the mean of f·λ·Lf, additive dual steps on the quotients "
    "of eq. 194 (eq. 17 and 18, whose brackets line 6 omits), and projection onto the simplex (line 8). "
    "Definition 2 is for points drawn from λp, so we rebuild L in each epoch with λ weighing each point in every "
    f"sum, and drop the kernel below 1e-4. {rule.CHOICES} We take η_θ = {_LEARNING_RATE} and "
    f"t = {_HEAT_TIME} (area/N)^(2/3), and {_EPOCHS} N^(1/4) epochs. {rule.RULE} The control uses the symmetric sum "
    "over pairs.",
    title="Algorithm 2 on a linear model (appendix F.2)",
    source="Cerviño et al., Algorithm 2 and eq. 12-19; the closed forms are ours",
    origin="paper",
    tests="both",
    assumptions=f"{rule.ASSUMPTIONS} Proposition 3 needs a smooth λ that is bounded away from 0, and a larger t. "
    "The steps do not keep λ so, as appendix F warns: in a long run it gathers on ever fewer points.",
    group="lipschitz",
    experiment=True,
    expected="not reproduced",
)
def algorithm_2(run: Run) -> Evidence:
    for case in (SPHERE, TORUS):
        yield from rule.converges(run, case, train, _REPLICATES)
        frozen = functools.partial(train, share=rule.CONTROL_SHARE, lambda_step=0, energy="rebuilt")
        yield rule.frozen_control(run, case, frozen)
    long_run = rule.run_on(run, train)
    yield from rule.stays(long_run)
    yield Gist(
        f"Their Algorithm 2 does so if it is stopped. Run {rule.RUN_ON} times as long on {long_run['mu'].x[-1]:.0f} "
        f"points, its multiplier μ drifts {abs(long_run['mu'].means[-1] - 1):.0%} off."
    )
