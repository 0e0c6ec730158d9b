"""The estimate of the gradient's norm from difference quotients (appendix F.3)."""

import functools

import numpy as np
from scipy import sparse, special

from beltrami._core.arrays import Array
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.lipschitz.graph import Graph
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.plotting.panel import Panel, Series

_COUNTS = (20, 80, 320)
_BALLS = 400  # in one replicate
_LEVELS = 100_000  # of the midpoint rule
_MARGIN = 0.02


def _expected_shortfall(dim: int, counts: Array) -> Array:
    """Give the mean of sin² for the angle between an axis and the nearest of so many random directions.

    One direction's cos² has a beta law, so all stay below c with the probability I_c(1/2, (d - 1)/2)^k.
    """
    levels = (np.arange(_LEVELS) + 0.5) / _LEVELS
    return np.asarray(np.mean(special.betainc(1 / 2, (dim - 1) / 2, levels) ** counts[:, None], axis=1))


def _shortfalls(dim: int, count: int, rng: np.random.Generator) -> dict[str, float]:
    """Measure the mean square for a coordinate, at points that each have their own neighbours in a unit ball."""
    size = _BALLS * count
    lengths = rng.random(size) ** (1 / dim)
    steps = lengths * Sphere(dim - 1).sample(size, rng=rng).points[:, 0]
    arcs = (np.repeat(np.arange(_BALLS), count), _BALLS + np.arange(size))
    graph = Graph.from_distances(sparse.coo_array((lengths, arcs), (_BALLS + size,) * 2))
    norms = graph.gradient_norms(np.append(np.zeros(_BALLS), steps))[:_BALLS]
    return {"shortfall": 1 - float(np.mean(norms**2))}


@claim(
    "For a linear f and k neighbours in random directions, the square of the largest difference quotient falls short "
    "of ‖∇f‖² by a known share. That share vanishes as k grows, but only as k^(-2/(d-1)).",
    title="the shortfall of eq. 194's gradient norm",
    formula=r"1 - \mathbb{E} \max_z \frac{|f(x) - f(z)|^2}{d(x, z)^2 \Vert \nabla f \Vert^2} = "
    r"\int_0^1 I_c(1/2, (d - 1)/2)^k\, dc",
    source="After Cerviño et al., eq. 194",
    group="lipschitz",
    expected="confirmed",
    origin="ours",
    tests="both",
    assumptions="The paper offers eq. 194 as an estimate, and states no limit for it. In a small neighbourhood of "
    "independent points, a smooth f is linear and the directions are random.",
)
def gradient_norm(run: Run) -> Evidence:
    """In two, three and five dimensions, with 20, 80 and 320 neighbours, the mean shortfall must be the formula's
    ± 0.02. Its slope in k must be -2/(d - 1), to 15%."""
    series = []
    for dim in (2, 3, 5):
        curve = run.replicate(f"norm {dim}", functools.partial(_shortfalls, dim), _COUNTS, 12)["shortfall"]
        expected = _expected_shortfall(dim, curve.x)
        for row, count in enumerate(_COUNTS):
            miss = Estimate.of_mean(curve.replicates[row] - expected[row])
            yield judge.agrees(f"d = {dim}, k = {count}: less the formula", miss, 0, _MARGIN)
        slope = -2 / (dim - 1)
        yield judge.agrees(f"d = {dim}: the slope in k", curve.slope(), slope, -0.15 * slope, "rate")
        series += [curve.series(f"d = {dim}", "points"), Series("", curve.x, expected, style="theory")]
    yield Panel("Measured, and the formula dashed", "k", "shortfall of the mean square", series)
