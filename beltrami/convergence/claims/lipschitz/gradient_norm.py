"""The estimate of the gradient's norm from difference quotients (appendix F.3)."""

import functools
import math

import numpy as np

from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.inference import judge
from beltrami.lipschitz.graph import Graph
from beltrami.manifolds.sphere import Sphere
from beltrami.plotting.panel import Panel, Series

_FIXED_COUNT = 10
_MARGIN = 0.02


def _quotients(dim: int, neighbors: int | None, size: int, rng: np.random.Generator) -> dict[str, float]:
    """Measure the error for a coordinate, and the shortfall for the angle from a pole.

    That angle has a gradient of norm 1, so its quotients fall short only for want of directions.
    """
    f = Sphere(dim).function("x1")
    sample = Sphere(dim).sample(size, rng=rng)
    graph = Graph.from_points(sample, neighbors or math.isqrt(size))
    error = errors(graph.gradient_norms(f(sample)), np.linalg.norm(f.gradient(sample), axis=1))["error"]
    return {"error": error, "shortfall": 1 - np.mean(graph.gradient_norms(np.arccos(f(sample))) ** 2)}


@claim(
    "The largest difference quotient over the neighbours tends to the gradient's norm if their number grows. At "
    "a fixed number it stays too low.",
    title="the consistency of eq. 194's gradient norm",
    formula=r"\max_{z \in N(x)} |f(x) - f(z)| / d(x, z) \to \Vert \nabla f(x) \Vert",
    source="after Cerviño et al., eq. 194",
    group="lipschitz",
    expected="confirmed",
    origin="ours",
    tests="both",
    assumptions="The paper offers eq. 194 as an estimate, over a radius or k neighbours, and states no limit for "
    "it. The points here are uniform, and chords stand for the distances along the sphere.",
)
def gradient_norm(run: Run) -> Evidence:
    """On spheres with √N neighbours the relative L2 error for f = x must fall. That error includes an
    overshoot of the order of the radius, so the limit is tested on the angle from a pole, which has none: in
    two and three dimensions the mean square must end within 2% of 1. With 10 neighbours it must miss that."""
    sizes = run.ladder(400, 3)
    series = []
    for dim in (2, 3, 5):
        growing = run.replicate(f"norm {dim} growing", functools.partial(_quotients, dim, None), sizes, 4)
        fixed = run.replicate(f"norm {dim} fixed", functools.partial(_quotients, dim, _FIXED_COUNT), sizes, 4)
        yield judge.falls(f"d = {dim}, √N neighbours: error", growing["error"])
        if dim <= 3:
            yield judge.agrees(f"d = {dim}, √N neighbours: shortfall", growing["shortfall"].last, 0, _MARGIN)
        case = f"d = {dim}, {_FIXED_COUNT} neighbours: shortfall"
        yield judge.control(judge.agrees(case, fixed["shortfall"].last, 0, _MARGIN))
        series.append(growing["error"].series(f"d = {dim}"))
        series.append(Series("", sizes, fixed["error"].means, style="theory"))
    yield Panel(f"√N neighbours, and {_FIXED_COUNT} dashed", "N", "relative L2 error", series)
