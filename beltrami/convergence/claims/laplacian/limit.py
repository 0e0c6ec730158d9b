"""Which operator is the limit, and where?"""

import numpy as np

from beltrami._core.schedule import Schedule
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, misprint
from beltrami.convergence.claims.laplacian import definition_2, extrapolation
from beltrami.convergence.curve import Curve
from beltrami.manifolds.flat import Interval
from beltrami.manifolds.function import Function
from beltrami.manifolds.hemisphere import Hemisphere
from beltrami.manifolds.sphere import Sphere
from beltrami.plotting.panel import Panel

_SCHEDULE = Schedule.from_alpha(1, 2)
# Each reading of -L: the factor of Δf, and of ∇p·∇f.
_PRINTED = {"Δ = div grad": (-1, -1), "Δ = -div grad": (1, -1), "the sign of eq. 160": (1, 1)}


def _misses(run: Run) -> dict[str, Curve]:
    sphere = Sphere(radius=2)
    f, law = sphere.function("x + z"), sphere.density("exp(z)")
    along_density = f.dot_gradient(law.shape)

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample = sphere.sample(size, law, rng)
        estimate, plain = definition_2(_SCHEDULE).fit(sample).laplacian(f(sample)), f.laplacian(sample)
        transport = along_density(sample) / law.mass
        drift = transport / law(sample)
        limits = {"eq. 160": plain + drift} | {
            name: a * plain + b * transport for name, (a, b) in _PRINTED.items()
        }
        return {
            f"{name}, along {part}": float((estimate - limit) @ direction / (direction @ direction))
            for name, limit in limits.items()
            for part, direction in (("∇log λ·∇f", drift), ("Δf", plain))
        }

    sizes = run.ladder(4000, 4)
    curves = run.replicate("limit", measure, sizes, [max(5, 300_000 // size) for size in sizes])
    return {name: curve.against([_SCHEDULE(size) for size in sizes]) for name, curve in curves.items()}


@misprint(
    corrected={
        "statement": "For samples from λ, -Lf tends to Δf + ∇log λ·∇f, as eq. 160 has it.",
        "formula": r"-L f \to \Delta f + \nabla \lambda \cdot \nabla f / \lambda",
    },
    printed={
        "statement": "Lf tends to Δf + ∇λ·∇f. (A factor 1/λ is missing, and no choice of signs makes up "
        "for it.)",
        "formula": r"L f \to \Delta f + \nabla \lambda \cdot \nabla f",
    },
    source="Cerviño et al., Lemma 8, eq. 117",
    group="laplacian",
)
def laplacian_limit(run: Run, printed: bool) -> Evidence:
    """On the sphere of radius 2, with λ ∝ exp(z) and the paper's schedule, the estimate less the claimed
    limit is projected on ∇log λ·∇f and on Δf. Extrapolated to t = 0, both coefficients must be 0 ± 0.15."""
    curves = {name: curve for name, curve in run.shared(_misses).items() if name.startswith("eq.") != printed}
    yield from (judge.tends_to(name, curve, 0, 0.15) for name, curve in curves.items())
    yield extrapolation("The estimate less the claimed limit", "coefficient", curves, 0)


def _errors(
    run: Run, f: Function, longest: float, inside: tuple[float, ...], edge: tuple[float, ...]
) -> dict[str, Curve]:
    """Lemma 8 is about infinitely many points, for which quasi-random ones stand in best."""
    at, energy = np.array([inside, edge]), f.energy()

    def measure(shrink: int, rng: np.random.Generator) -> dict[str, float]:
        sample = f.manifold.sample(2**16, rng=rng, sampling="quasi-random")
        cloud = definition_2(longest / shrink).fit(sample)
        misses = np.abs(cloud.laplacian(f(sample), at, f(at)) - f.laplacian(at))
        return {
            "inside": misses[0],
            "everywhere": misses.max(),
            "energy": abs(cloud.energy(f(sample)) / energy - 1),
        }

    curves = run.replicate(f"boundary {f!r}", measure, [1, 2, 4], 5)
    return {name: curve.against(longest / curve.x) for name, curve in curves.items()}


@misprint(
    corrected={
        "statement": "The error is O(√t) at each point off the boundary. On the boundary it grows as 1/√t "
        "unless the normal derivative vanishes, and yet the energy converges.",
        "formula": r"|L^t f(p) + \Delta f(p)| = O(t^{1/2}), \quad p \notin \partial M",
    },
    printed={
        "statement": "The error is O(√t) at every point, for a function that vanishes on the boundary as "
        "in Proposition 3. (A boundary point has neighbours on one side only, so the first-order term does "
        "not cancel.)",
        "formula": r"|L^t f(p) + \Delta f(p)| = O(t^{1/2}), \quad p \in M",
    },
    source="Cerviño et al., Lemma 8",
    group="laplacian",
)
def laplacian_boundary(run: Run, printed: bool) -> Evidence:
    """On 65,536 quasi-random points, the largest error over the points that the claim covers must have a
    slope in t of at least 0.5, less a margin of 0.1. Beside that, the boundary's error must have slope -0.5 ±
    0.1, and the energy's error must fall."""
    cases = {
        "[0, 1], f = sin πx": (Interval().function("sin(pi*x)"), 0.002, (0.5,), (0.0,)),
        "hemisphere, f = z - z³": (Hemisphere().function("z - z**3"), 0.02, (0.0, 0.0, 1.0), (1.0, 0.0, 0.0)),
    }
    for name, arguments in cases.items():
        curves = run.shared(_errors, *arguments)
        covered = curves["everywhere" if printed else "inside"]
        yield judge.rate_bound(name, covered, 0.5)
        yield judge.agrees(f"{name}: slope on the boundary", curves["everywhere"].slope(), -0.5, 0.1)
        yield judge.falls(f"{name}: error of the energy", curves["energy"])
        yield Panel(name, "t", "error", [covered.series("largest error"), covered.guide("slope 0.5", 0.5)])
