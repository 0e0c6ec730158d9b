"""Does dual ascent find the constants that are known in closed form?

Where every point is labelled with a distance y that the manifold's symmetry respects, the optimum shrinks y
towards its mean. With V the variance of y, L = 1 - √(ε/V) and μ = L / ((1 - L) V).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim
from beltrami.convergence.curve import Curve
from beltrami.lipschitz.dual_ascent import dual_ascent
from beltrami.lipschitz.graph import Graph
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sphere import Sphere
from beltrami.manifolds.torus import Torus
from beltrami.plotting.panel import Panel, Series


@dataclass(frozen=True)
class Case:
    name: str
    manifold: Manifold
    labels: Callable[[Array], Array]
    variance: float
    epsilon: float

    @property
    def lipschitz(self) -> float:
        return 1 - math.sqrt(self.epsilon / self.variance)

    @property
    def mu(self) -> float:
        return self.lipschitz / ((1 - self.lipschitz) * self.variance)


SPHERE = Case("S², y = polar angle", Sphere(), lambda x: np.arccos(x[:, 2]), math.pi**2 / 4 - 2, 0.02)
TORUS = Case(
    "torus, y = |tube angle|",
    Torus(2, 1),
    lambda x: np.abs(np.arctan2(x[:, 2], np.hypot(x[:, 0], x[:, 1]) - 2)),
    math.pi**2 / 12 - 1 / math.pi**2,
    0.05,
)


def solutions(run: Run, case: Case) -> dict[str, Curve]:
    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        points = case.manifold.sample(size, rng=rng).points
        found = dual_ascent(Graph.from_points(points), case.labels(points), case.epsilon)
        middle = (found.lower_bound + found.lipschitz) / 2
        return {
            "lower": found.lower_bound,
            "upper": found.lipschitz,
            "error": abs(middle / case.lipschitz - 1),
        }

    sizes = run.ladder(125, 3)
    return run.replicate(case.name, measure, sizes, [max(5, 4000 // size) for size in sizes])


@claim(
    "As the points grow in number, dual ascent reaches the least Lipschitz constant of the manifold: 0.79314 on "
    "the sphere at ε = 0.02, and 0.73669 on the torus at ε = 0.05.",
    formula=r"L = 1 - \sqrt{\epsilon / \mathrm{Var}\, y}",
    source="Cerviño et al., Algorithms 1-2; the closed forms are ours",
    group="lipschitz",
    expected="confirmed",
)
def lipschitz_closed_form(run: Run) -> Evidence:
    """With one value a point and 4.5 ln N neighbours, both the lower and the upper bound must be within 2% of
    the closed form at the largest size, and the error of their midpoint must fall as N grows."""
    for case in (SPHERE, TORUS):
        curves = run.shared(solutions, case)
        for side in ("lower", "upper"):
            name = f"{case.name}: {side} bound at N = {curves[side].x[-1]:,.0f}"
            yield judge.agrees(name, curves[side].last, case.lipschitz, 0.02 * case.lipschitz)
        yield judge.falls(f"{case.name}: relative error", curves["error"])
        series = [curves[side].series(f"{side} bound") for side in ("upper", "lower")]
        exact = Series("closed form", curves["error"].x[[0, -1]], [case.lipschitz] * 2, style="guide")
        yield Panel(case.name, "N", "Lipschitz constant", [*series, exact], log_y=False)
