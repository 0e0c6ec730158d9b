"""The duality gap of a class that is not convex (Proposition 1 and Lemma 3)."""

import numpy as np
from scipy import optimize

from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.controls import must_miss
from beltrami.convergence.claims.proofs import duality
from beltrami.convergence.inference import judge
from beltrami.lipschitz.models.network import TanhNetwork
from beltrami.lipschitz.regressor import LipschitzRegressor
from beltrami.manifolds.shapes.sphere import Circle
from beltrami.plotting.panel import Panel

_EPSILON = 0.02
_COVERINGS = (0.04, 0.02, 0.01, 0.005)  # ν
_OFFSETS = 24  # of the grid, one from each of as many strata
_LOSS_SLOPE = 1.2  # M: twice the most by which a line of the class misses a label
_WIDTHS = (1, 4, 16)
_NETWORK_EPSILON = 0.05  # which one unit can reach


def _gap(covering: float, offset: float) -> float:
    """Solve the primal and the dual exactly, for f = θ(x - 1/2) with θ on a grid and y = x - 1/2 on [0, 1]."""
    slopes = np.arange(-2 * covering * offset, 1.1, 2 * covering)
    excess = (1 - slopes) ** 2 / 12 - _EPSILON
    primal = np.min(slopes[excess <= 0] ** 2)
    # The gradient is the same everywhere, so λ drops out. The greatest D under every θ² + μ·excess is an LP.
    dual = optimize.linprog(
        [-1, 0], np.column_stack([np.ones(len(slopes)), -excess]), slopes**2, bounds=[(None, None), (0, None)]
    )
    return float(primal + dual.fun)


def _mean_gap(covering: float, rng: np.random.Generator) -> dict[str, float]:
    offsets = (np.arange(_OFFSETS) + rng.random(_OFFSETS)) / _OFFSETS
    return {"gap": float(np.mean([_gap(covering, offset) for offset in offsets]))}


@claim(
    "A class that is not convex, but lies within ν of its convex hull, has a duality gap of O(ν).",
    title="the duality gap of a class that is not convex",
    formula=r"0 \leq P^* - D^* \leq O(\nu)",
    source="Cerviño et al., the term O(ν) of Proposition 1, from Lemma 3",
    assumptions="Assumptions 1, 2 and 5, with the exact expectation. The class is the lines through the "
    "middle of [0, 1] "
    "whose slopes lie on a grid of step 2ν, at a random offset. Assumption 2 "
    "is read as holding for one ν. The constant is the subject of duality-bound.",
    group="lipschitz",
    origin="paper",
    tests="mathematics",
    expected="confirmed",
)
def non_convex_gap(run: Run) -> Evidence:
    """The mean of P* - D*, with both solved exactly, must have a slope in ν of at least 1, less a margin of 0.2. It
    must miss a slope of 2."""
    curve = run.replicate("non-convex", _mean_gap, _COVERINGS, 10)["gap"]
    yield judge.rate_bound("slopes on a grid", curve, 1, 0.2)
    yield must_miss("a gap of order ν²", curve, 2, 0.2)
    yield Panel("The duality gap", "ν", "P* - D*", [curve.series(""), curve.guide("slope 1", 1)])


@misprint(
    corrected={
        "title": "the constant in the duality gap, with its signs and a square root",
        "statement": "The last two terms add to the first, as eq. 41 and 42 imply. The middle one is the gradient's "
        "norm, and not its square.",
        "formula": r"P^* - \nu\, (\mu_\nu^* M + 2 \sqrt{P_\nu^*} + \nu) \leq D^*",
        "proof": duality.duality_bound,
    },
    printed={
        "title": "the signs in the bound of Lemma 3 (eq. 32)",
        "statement": "The dual value is at least P* - ν(μM - 2P - ν), where P and μ belong to the problem with the "
        "tighter constraint ε - Mν.",
        "formula": r"P^* - \nu\, (\mu_\nu^* M - 2 P_\nu^* - \nu) \leq D^*",
        "proof": duality.printed_duality_bound,
        "severity": "misprint",
    },
    source="Cerviño et al., Lemma 3, eq. 32",
    assumptions="Assumptions 1 to 5. The counterexample is the class of dual-rate, which meets them all.",
    group="lipschitz",
    tests="mathematics",
)
def duality_bound(run: Run, printed: bool) -> Evidence:
    """The printed form needs no measurement. For the slopes on a grid, at ν = 0.01 and 0.005 and at 24 offsets, the
    exact gap must not exceed the corrected bound. The squared loss has M = 1.2 there."""
    for covering in () if printed else _COVERINGS[2:]:
        slope = 1 - np.sqrt(12 * (_EPSILON - _LOSS_SLOPE * covering))
        bound = covering * (12 * slope / (1 - slope) * _LOSS_SLOPE + 2 * slope + covering)
        gaps = [_gap(covering, offset) for offset in np.arange(_OFFSETS) / _OFFSETS]
        yield judge.never_exceeds(f"ν = {covering}", gaps, bound)


@misprint(
    corrected={
        "title": "what a tanh network does meet",
        "statement": "With bounded weights its gradient is Lipschitz along the manifold. That is all that the "
        "corrected Proposition 1 needs, and Assumption 3 can go.",
        "formula": r"\Vert \nabla f_\theta(z) - \nabla f_\theta(z') \Vert \leq C\, d(z, z')",
        "proof": duality.smooth_networks,
    },
    printed={
        "title": "Assumption 3 for tanh networks (section 3.1)",
        "statement": "Networks with smooth nonlinearities, such as tanh, meet Assumption 3.",
        "formula": r"\Vert \nabla f_1(z) - \nabla f_2(z) \Vert \leq G\, |f_1(z) - f_2(z)|",
        "proof": duality.printed_smooth_networks,
        "severity": "gap",
    },
    source="Cerviño et al., the remark after Assumption 5",
    assumptions="Both sides of Assumption 3 are at the same point z, and eq. 70 uses it so. It forbids two members of "
    "the class to cross.",
    group="lipschitz",
    tests="mathematics",
)
def network_assumption(run: Run, printed: bool) -> Evidence:
    """Nothing needs to be measured."""
    return ()


def _excess(width: int, rng: np.random.Generator) -> dict[str, float]:
    points = Circle().sample(64, rng=rng, sampling="quasi-random").points
    model = LipschitzRegressor(
        _NETWORK_EPSILON, model=TanhNetwork(width), neighbors=4, certify=False, random_state=rng
    )
    model.fit(points, np.arccos(points[:, 0]))
    return {"excess": model.lipschitz_**2 / model.lower_bound_**2 - 1}


@claim(
    "The duality gap of a tanh network shrinks as its width grows, to under 15% at 16 units.",
    title="the shrinking of a network's duality gap",
    formula=r"P^*_{all} \leq D^*_{network} \leq P^*_{network} \leq \rho_{trained}",
    source="After Cerviño et al., Proposition 1 and Lemma 3",
    assumptions="Nobody can minimise a network's Lagrangian for certain. But its dual optimum is at least "
    "the certified "
    "optimum over all functions, and its primal one at most the ρ of a trained network. Their distance bounds the gap.",
    group="lipschitz",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def network_gap(run: Run) -> Evidence:
    """Networks of width 1, 4 and 16 learn |angle| on 64 points of the circle, by Algorithm 1 under Adam at ε = 0.05.
    The bound on the gap must fall, and at the last be at most 15% of ρ. With one unit it must miss that."""
    curve = run.replicate("network gap", _excess, _WIDTHS, 5)["excess"]
    yield judge.falls("the bound on the gap", curve)
    yield judge.agrees("width 16", curve.last, 0, 0.15, "bound")
    yield judge.control(judge.agrees("width 1", curve[:1].last, 0, 0.15))
    yield Panel("Above the certified optimum", "width", "share of ρ", [curve.series("")])
