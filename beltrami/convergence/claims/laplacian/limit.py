"""Which operator is the limit, and where? Lemma 8 is about infinitely many points, for which quasi-random ones
stand in best."""

import numpy as np

from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim, misprint
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, WHOLE_POWERS, definition_2, extrapolation
from beltrami.convergence.claims.proofs import limits
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.manifolds.function import Function
from beltrami.manifolds.shapes.flat import Interval
from beltrami.manifolds.shapes.hemisphere import Hemisphere
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.plotting.panel import Panel

_POINTS = 2**16
_LONGEST = 0.2  # of the heat times on the sphere of radius 2
_MARGIN = 0.03  # small enough to tell a drift of 1.1 from one of 1
_DIRECTIONS = ("∇log λ·∇f", "Δf")
_DRIFTS = (1, 0.9, 1.1)


def _misses(run: Run) -> dict[str, Curve]:
    """Project the estimate, less each candidate for its limit, on the two terms of the true one."""
    sphere = Sphere(radius=2)
    f = sphere.function("x + z")
    law = sphere.density("exp(z)")
    along_density = f.dot_gradient(law.shape)

    def measure(shrink: int, rng: np.random.Generator) -> dict[str, float]:
        sample = sphere.sample(_POINTS, law, rng, sampling="quasi-random")
        estimate = definition_2(_LONGEST / shrink).fit(sample).laplacian(f(sample))
        plain = f.laplacian(sample)
        transport = along_density(sample) / law.mass
        drift = transport / law(sample)
        candidates = {f"drift {factor}": plain + factor * drift for factor in _DRIFTS}
        candidates |= {name: a * plain + b * transport for name, (a, b) in limits.LEMMA_8_READINGS.items()}
        return {
            f"{name}, along {part}": float((estimate - limit) @ direction / (direction @ direction))
            for name, limit in candidates.items()
            for part, direction in zip(_DIRECTIONS, (drift, plain), strict=True)
        }

    curves = run.replicate("limit", measure, [2, 3, 5, 8], 5)
    return {name: curve.against(_LONGEST / curve.x) for name, curve in curves.items()}


@misprint(
    corrected={
        "title": "the limit with its factor 1/λ (eq. 160)",
        "statement": "The limit is that of eq. 160: -L̃f tends to Δf + ∇log λ·∇f. Only the lemma's statement lacks "
        "the factor 1/λ; its proof has it, and so does that of Proposition 3.",
        "formula": r"-\tilde L f \to \Delta f + \nabla \lambda \cdot \nabla f / \lambda",
        "proof": limits.limit,
    },
    printed={
        "title": "the limit as Lemma 8 states it (eq. 117)",
        "statement": "L̃f, the estimate for infinitely many points, tends to Δf + ∇λ·∇f.",
        "formula": r"\tilde L f \to \Delta f + \nabla \lambda \cdot \nabla f",
        "proof": limits.printed_limit,
        "severity": "misprint",
    },
    source="Cerviño et al., Lemma 8, eq. 117",
    group="laplacian",
    tests="both",
    assumptions=CLOSED_AND_SMOOTH,
)
def laplacian_limit(run: Run, printed: bool) -> Evidence:
    """On 65,536 quasi-random points of the sphere of radius 2, with λ ∝ exp(z), the estimate less the claimed limit
    is projected on ∇log λ·∇f and on Δf. Extrapolated to t = 0, both coefficients must be 0 ± 0.03. The printed form
    has three readings of its signs. For the corrected one, drifts of 0.9 and 1.1 must miss."""
    curves = run.shared(_misses)
    shown = {}
    for limit in limits.LEMMA_8_READINGS if printed else ["drift 1"]:
        for part in _DIRECTIONS:
            shown[f"{limit}, along {part}"] = curve = curves[f"{limit}, along {part}"]
            finding = judge.tends_to(f"along {part}", curve, 0, _MARGIN, WHOLE_POWERS)
            yield judge.reading(limit, finding) if printed else finding
    for drift in () if printed else _DRIFTS[1:]:
        curve = curves[f"drift {drift}, along {_DIRECTIONS[0]}"]
        yield judge.control(judge.tends_to(f"a drift of {drift}", curve, 0, _MARGIN, WHOLE_POWERS))
    if not printed:
        yield Gist(
            "For infinitely many points of density p, the point-cloud Laplacian of Cerviño et al. tends to "
            "-(Δf + ∇log p·∇f)."
        )
    yield extrapolation("The estimate less the claimed limit", "coefficient", shown, 0)


def _errors(
    run: Run, f: Function, longest: float, inside: tuple[float, ...], edge: tuple[float, ...]
) -> dict[str, Curve]:
    """Measure the error at a point inside, at one on the edge, at the worst point of all, and in the energy."""
    at = np.array([inside, edge])
    energy = f.energy()

    def measure(shrink: int, rng: np.random.Generator) -> dict[str, float]:
        sample = f.manifold.sample(_POINTS, rng=rng, sampling="quasi-random")
        values = f(sample)
        cloud = definition_2(longest / shrink).fit(sample)
        misses = np.abs(cloud.laplacian(values, at, f(at)) - f.laplacian(at))
        at_samples = np.abs(cloud.laplacian(values) - f.laplacian(sample))
        return {
            "inside": misses[0],
            "edge": misses[1],
            "everywhere": max(misses.max(), at_samples.max()),
            "energy": abs(cloud.energy(values) / energy - 1),
        }

    curves = run.replicate(f"boundary {f!r}", measure, [1, 2, 4, 8], 4)
    return {name: curve.against(longest / curve.x) for name, curve in curves.items()}


def _on_both_shapes(run: Run, on_interval: str, on_hemisphere: str) -> dict[str, dict[str, Curve]]:
    return {
        f"[0, 1], f = {on_interval}": run.shared(
            _errors, Interval().function(on_interval), 0.002, (0.5,), (0.0,)
        ),
        f"hemisphere, f = {on_hemisphere}": run.shared(
            _errors, Hemisphere().function(on_hemisphere), 0.04, (0.0, 0.0, 1.0), (1.0, 0.0, 0.0)
        ),
    }


_VANISHING = ("sin(pi*x)", "z - z**3")
_LEVEL = ("sin(pi*x)**2", "z**2")  # the normal derivative vanishes too
_FLAT = ("sin(pi*x)**4", "z**4")  # and so do the second and the third


@claim(
    "Under a uniform density the error is O(√t) at every point, for the functions of Proposition 3, whose "
    "“derivatives up to order 3” vanish on the boundary.",
    title="the bias bound up to the boundary",
    formula=r"|\tilde L f(p) - \Delta f(p)| = O(t^{1/2}), \quad p \in M",
    source="After Cerviño et al., Lemma 8, for a uniform density",
    assumptions="Proposition 3's words may say that f vanishes on the boundary, or that its derivatives do. Both "
    "are tried, with smooth functions. The density is uniform, so that the limits of eq. 117 and eq. 160 are the same, "
    "and Δ has the sign that the paper gives it after eq. 161.",
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def laplacian_boundary_printed(run: Run) -> Evidence:
    """On 65,536 quasi-random points, the largest error over all of them and a point of the boundary must have a
    slope in t of at least 0.5, less a margin of 0.1."""
    for reading, formulas in (("the derivatives vanish", _FLAT), ("only f vanishes", _VANISHING)):
        series = []
        for name, curves in _on_both_shapes(run, *formulas).items():
            yield judge.reading(reading, judge.rate_bound(name, curves["everywhere"], 0.5))
            series.append(curves["everywhere"].series(name))
        guide = curves["everywhere"].guide("slope 0.5", 0.5)
        yield Panel(f"If {reading}", "t", "largest error", [*series, guide])


@claim(
    "At the end of an interval, the error grows as 1/√t if the derivative of f is not zero there. If only that "
    "derivative is zero, the error does not fall.",
    title="what happens on a boundary where the derivatives do not vanish",
    formula=r"|\tilde L f(0)| = \Theta(|f'(0)|\ t^{-1/2})",
    proof=limits.boundary,
    source="Ours, beside Cerviño et al., Lemma 8",
    assumptions="Smooth functions and a uniform density. The measurement has the hemisphere too.",
    group="laplacian",
    origin="ours",
    tests="both",
    amends="laplacian-boundary-printed",
    expected="confirmed",
)
def laplacian_boundary(run: Run) -> Evidence:
    """On 65,536 quasi-random points, the error at the centre must have a slope in t of at least 0.5, less a
    margin of 0.1, and the energy's error must fall. On the boundary the slope must be -0.5 ± 0.1, or 0 ± 0.1 where
    the normal derivative vanishes and the second does not."""
    for formulas, slope in ((_VANISHING, -0.5), (_LEVEL, 0)):
        series = []
        for name, curves in _on_both_shapes(run, *formulas).items():
            yield judge.rate_bound(f"{name}: inside", curves["inside"], 0.5)
            yield judge.agrees(f"{name}: slope on the boundary", curves["edge"][-2:].slope(), slope, 0.1)
            yield judge.falls(f"{name}: error of the energy", curves["energy"])
            series += [curves["inside"].series(f"{name}, inside"), curves["edge"].series("on the boundary")]
        yield Panel("With a normal derivative" if slope else "With none", "t", "error", series)
