"""How fast the empirical dual value approaches the optimum on the manifold (Proposition 1)."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, misprint
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.plotting.panel import Panel

_LEVEL = 0.9  # eq. 9 holds with probability 1 - 5δ, so it bounds a quantile of the gap; this is δ = 0.02
_SAMPLES = 100  # behind each quantile, which leaves ten above it
_MEAN_RATE = -1 / 2  # of the least ζ and ζ̂, by the central limit theorem: both are quantiles of |mean g - Eg|


def _sine(a: Array) -> tuple[Array, Array]:
    return np.sin(2 * np.pi * a) / (2 * np.pi), np.cos(2 * np.pi * a)


def _peaked(exponent: float, a: Array) -> tuple[Array, Array]:
    """Give a periodic profile, whose slope falls away from its peak as the distance to this power."""
    sign = np.copysign(1, 0.5 - a)
    offset = 4 * a + sign - 2  # from the nearer peak, between -1 and 1
    drop = np.abs(offset) ** exponent
    return sign * offset * (1 - drop / (1 + exponent)) / 4, sign * (1 - drop)


def _parabola(a: Array) -> tuple[Array, Array]:
    return a**2 / 2 - 1 / 6, a


@dataclass(frozen=True)
class _Labels:
    """g = d + Σ h(aᵢ) on [0, 1)^d, for a profile h with mean 0, size below 1 and greatest slope 1."""

    dim: int
    profile: Callable[[Array], tuple[Array, Array]]  # h and h'
    holder: float = 1  # the Hölder exponent of ∇g

    @property
    def fill_rate(self) -> float:
        """The slope in N of ζ + ζ̂ + (fill distance)^holder, but for a logarithm."""
        return max(_MEAN_RATE, -self.holder / self.dim)


_KINK = "kink, flat torus, d = 4"
_CASES = {
    "smooth, circle": _Labels(1, _sine),
    "smooth, flat torus, d = 8": _Labels(8, _sine),
    _KINK: _Labels(4, functools.partial(_peaked, 1)),
    "smooth, cube, d = 4": _Labels(4, _parabola),
    "cusp, flat torus, d = 2": _Labels(2, functools.partial(_peaked, 1 / 2), holder=1 / 2),
}


def _draw(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    return np.asarray(rng.random(shape, np.float32))


def _gap(labels: _Labels, size: int, rng: np.random.Generator) -> dict[str, float]:
    """Measure a quantile of |log(D̂*/P*)|, which has the relative gap's rate and does not level off at small N.

    The absolute loss of θg is (1 - θ)·mean g. The problem is convex, so its dual value is the least feasible θ²
    times the largest ‖∇g‖² among the points.
    """
    heights, slopes = labels.profile(_draw((labels.dim, _SAMPLES, size), rng))
    epsilon = labels.dim / 2
    optimum = labels.dim / 4
    theta = 1 - epsilon / (labels.dim + heights.sum(axis=0).mean(axis=1, dtype=float))
    dual_values = theta**2 * (slopes**2).sum(axis=0).max(axis=1)
    return {"gap": float(np.quantile(np.abs(np.log(dual_values / optimum)), _LEVEL))}


def _gaps(run: Run) -> dict[str, Curve]:
    gaps = {}
    for name, labels in _CASES.items():
        # In fewer dimensions the gap is noisier, and cheaper to measure.
        replicates = max(12, 64 // labels.dim)
        measure = functools.partial(_gap, labels)
        gaps[name] = run.replicate(f"gap {name}", measure, run.ladder(50, 4), replicates)["gap"]
    return gaps


@misprint(
    corrected={
        "title": "the fill-distance term in the dual gap of Proposition 1",
        "statement": "With the least ζ and ζ̂, the dual gap needs a term for the fill distance h, about N^(-1/d), "
        "like the one in the proof of Proposition 2 (eq. 79 and 83): samples reach a maximum only as they fill the "
        "manifold.",
        "formula": r"|P^* - \hat D^*| = O(\nu + \zeta + \hat\zeta + h^a), \qquad \nabla f \in C^a, \ 0 < a \leq 1",
        "source": "Cerviño et al., Proposition 1, eq. 9, made precise",
    },
    printed={
        "title": "the bound on the dual gap (Proposition 1)",
        "statement": "The dual gap is O(ν + ζ + ζ̂), for the ζ and ζ̂ of Assumption 4.",
        "formula": r"|P^* - \hat D^*| \leq O(\nu) + (1 + \Delta)\, \zeta + O(\hat\zeta)",
        "expected": "confirmed",
    },
    source="Cerviño et al., Proposition 1, eq. 9",
    group="lipschitz",
    tests="mathematics",
    assumptions="Assumptions 1-5, for the class θg with θ in [0, 1] and y = g > 0. (1) The absolute loss is "
    "convex, 1-Lipschitz and bounded there. (2) The class is compact and convex, so ν = 0. (3) G = max ‖∇g‖/g "
    "is finite. (4) It asks only that some decreasing ζ and ζ̂ exist, and the paper gives no rate for them; the "
    "least fall as N^(-1/2). (5) θ = 1 has no loss. The flat torus is compact and oriented; the cube has "
    "corners, and no verdict rests on it alone. Eq. 78 also takes ∇f to be Lipschitz along the manifold "
    "(a = 1), which no assumption says: the cusp meets all five with a = 1/2.",
)
def dual_rate(run: Run, printed: bool) -> Evidence:
    """The labels are g = d + Σ h(aᵢ) at uniform points, and ε = d/2, so that P* = d/4. The peak of ‖∇g‖ is
    smooth, a kink, a square-root cusp, or at a corner of the cube. The gap that 90% of samples stay under must
    fall with the claimed slope, less 0.1: -1/2 for the least ζ and ζ̂, and the slower of that and -a/d with the
    fill distance. The kink's slope over these sizes must miss -2/d, which takes a smooth peak."""
    gaps = run.shared(_gaps)
    series = []
    for name, curve in gaps.items():
        with_fill = judge.rate_bound(name, curve, _CASES[name].fill_rate)
        if printed:
            yield judge.reading("ζ̂ covers the fill distance", with_fill)
            yield judge.reading("the least ζ and ζ̂", judge.rate_bound(name, curve, _MEAN_RATE))
        else:
            yield with_fill
        slope = _MEAN_RATE if printed else _CASES[name].fill_rate
        series += [curve.series(name), replace(curve.guide("", slope, 1), style="theory")]
    smooth_rate = -2 / _CASES[_KINK].dim
    yield judge.control(judge.agrees(f"{_KINK}: slope against -2/d", gaps[_KINK].slope(), smooth_rate, 0.1))
    dashed = "the least ζ + ζ̂" if printed else "the claimed slope"
    yield Panel(f"The gap, and {dashed} dashed", "N", "|log(D̂*/P*)|, 90% quantile", series)
