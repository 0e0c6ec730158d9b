"""How many points a ball holds."""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.hessian.patches import CASES, all_patches
from beltrami.convergence.claims.proofs import fluctuations
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.manifolds.manifold import Manifold

_TRIALS = 4000  # enough to tell the rarest event tested, about 1 in 30, from the control's bound
_POINTS = 64
# μ_max·πε²: Hoeffding's bound comes near the truth only for a ball that holds much of the sample.
_SHARE = 0.3
_EXCESSES = np.array([0.25, 0.5, 0.75])  # t over √u


def _counts(manifold: Manifold, radius: float, rng: np.random.Generator) -> Array:
    """Count the points within the radius of one centre, in each of many independent samples."""
    centre = manifold.sample(1, rng=rng)
    distances = np.linalg.norm(manifold.log(centre, manifold.sample(_TRIALS * _POINTS, rng=rng)), axis=1)
    return np.asarray(np.sum(distances.reshape(_TRIALS, _POINTS) < radius, axis=1))


@claim(
    "The number of points in a ball of radius ε exceeds μ_max v_m uε^m with Hoeffding's tail.",
    title="the count of neighbours (eq. 18)",
    formula=r"P(k - \mu_{max} v_m u \epsilon^m \geq t) \leq \exp(-2 t^2 / u)",
    source="Kim et al., supplement, eq. 15-18",
    proof=fluctuations.hoeffding,
    group="hessian",
    expected="confirmed",
    origin="paper",
    tests="mathematics",
    assumptions="Independent points, with a density of at most μ_max in normal coordinates. For uniform points of "
    "the sphere and the flat torus, μ_max is one over the area. Every radius is below the injectivity radius.",
)
def neighbor_count(run: Run) -> Evidence:
    """While u grows 64-fold and ε shrinks 8-fold, k over πpuε² must be 1 ± 0.05 at each radius. In 4,000
    independent samples of 64 points, with πpε² = 0.3, the probability of an excess of t = √u/4, √u/2 or 3√u/4
    must be within the bound. It must exceed the bound with 16 in place of the 2."""
    for name, ladder in run.shared(all_patches).items():
        manifold = CASES[name][0]
        for p in ladder:
            mean = np.pi * p.u * p.epsilon**2 / manifold.volume
            yield judge.agrees(f"{name}, ε = {p.epsilon}", Estimate.of_mean(p.k / mean), 1, 0.05)
        counts = _counts(manifold, math.sqrt(_SHARE * manifold.volume / math.pi), run.rng(f"counts {name}"))
        excess = (counts - _SHARE * _POINTS) / math.sqrt(_POINTS)
        frequencies = np.mean(excess[:, None] >= _EXCESSES, axis=0)
        bounds = np.exp(-2 * _EXCESSES**2)
        yield judge.never_exceeds(f"{name}, tail", frequencies, bounds, trivial=1, trials=_TRIALS)
        too_tight = judge.never_exceeds(
            f"{name}, exp(-16t²/u)", frequencies, bounds**8, trivial=1, trials=_TRIALS
        )
        yield judge.control(too_tight)
