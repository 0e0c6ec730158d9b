"""Is the fit well conditioned, and how surely?"""

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.hessian.patches import design
from beltrami.convergence.inference import judge
from beltrami.manifolds.shapes.flat import Disk
from beltrami.plotting.panel import Panel, Series


def _eigenvalues(mean_count: int, trials: int, rng: np.random.Generator) -> Array:
    """λ of the scaled Gram matrix over πp/24. In normal coordinates on a flat torus, a small ball holds a
    Poisson number of uniform points of a disk, with the mean πpuε²."""
    counts = rng.poisson(mean_count, trials)
    X = design(Disk().sample(trials * counts.max(), rng=rng).points).reshape(trials, -1, 5)
    X *= (np.arange(counts.max()) < counts[:, None])[:, :, None]
    return np.asarray(np.linalg.eigvalsh(X.mT @ X)[:, 0] * 24 / mean_count)


@claim(
    "The least eigenvalue of the scaled Gram matrix is bounded below, except with a probability that is "
    "exponentially small in uε^m.",
    formula=r"P(\lambda_{\bar B} \leq \mu_0) \leq 2 D \exp(-C_2 u \epsilon^m)",
    title="the bound on the least eigenvalue (Theorem 1)",
    source="Kim et al., supplement, Theorem 1",
    group="hessian",
    expected="confirmed",
    origin="paper",
    tests="mathematics",
    assumptions="The strong density assumption of eq. 11 and 12, which uniform points of a flat torus meet. The "
    "supplement takes the theorem from Audibert and Tsybakov and leaves its constants open, so the test is of its "
    "form. The limit πp/24 is our own calculation.",
)
def gram_eigenvalue(run: Run) -> Evidence:
    """As the mean count k in a ball grows, the eigenvalue over πp/24, its limit for m = 2, must tend to
    1 ± 0.03. With μ₀ half that limit, the log of the probability must fall at least 1.5 times as much from
    k = 40 to 80 as from 20 to 40. For an exponential that factor is 2, and for a power law 1."""
    means = run.replicate(
        "eigenvalue", lambda k, rng: {"": _eigenvalues(k, 40, rng).mean()}, run.ladder(200, 3), 10
    )[""]
    # The least eigenvalue of the limit is simple, so the mean is a series in 1/k.
    yield judge.tends_to("the limit", means.against(1 / means.x), 1, 0.03, order=1)
    chance = run.replicate(
        "failure", lambda k, rng: {"": float(np.mean(_eigenvalues(k, 50 * k, rng) <= 0.5))}, [20, 40, 80], 10
    )[""]
    yield judge.at_least(
        "the second fall less 1.5 times the first", chance.combine(np.array([-1.5, 2.5, -1]), log=True), 0
    )
    limit = Series("πp/24", means.x[[0, -1]], [1, 1], style="guide")
    yield Panel("The least eigenvalue", "k", "λ over πp/24", [means.series("mean"), limit], log_y=False)
    yield Panel(
        "The chance that it is below half its limit", "k", "probability", [chance.series("")], log_x=False
    )
