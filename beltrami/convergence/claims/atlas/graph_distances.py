"""Shortest paths in a neighbour graph, against geodesics."""

import numpy as np
from scipy.sparse import csgraph

from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.inference import judge
from beltrami.lipschitz.graph import Graph
from beltrami.manifolds.sphere import Sphere

_FIXED = 10
_SOURCES = 3


def _excess(size: int, rng: np.random.Generator) -> dict[str, float]:
    points = Sphere().sample(size, rng=rng).points
    truth = np.arccos(np.clip(points[:_SOURCES] @ points.T, -1, 1))
    excess = {}
    for name, count in (("k = N^(1/3)", round(size ** (1 / 3))), (f"k = {_FIXED}", _FIXED)):
        paths = csgraph.dijkstra(Graph.from_points(points, count).matrix(), False, range(_SOURCES))
        excess[name] = float(paths.sum() / truth.sum() - 1)
    return excess


@entry(
    "Distances in the k-NN graph tend to geodesic ones if k grows. At a fixed k they stay too long.",
    title="the convergence of graph distances",
    formula=r"d_G / d_M = 1 + O(\delta / \epsilon)",
    source="After Bernstein, de Silva, Langford and Tenenbaum",
    assumptions="Independent, uniform points of the sphere. δ is the size of the sample's gaps, and ε the "
    "length of an edge.",
)
def graph_distances(run: Run) -> Evidence:
    """With k = N^(1/3), the mean excess of the distances must fall, and extrapolated in 1/k be 0 ± 1%. With k = 10,
    extrapolated in 1/√N, it must miss that. Beside that stands the rate of δ/ε, which is N^(-1/6) but for a
    logarithm."""
    curves = run.replicate("graph distances", _excess, run.ladder(1000, 4, factor=3), 8)
    growing, fixed = curves
    yield judge.falls(growing, curves[growing])
    vanishing = curves[growing].against(curves[growing].x ** (-1 / 3))[-2:].limit(1)
    yield judge.agrees(f"{growing}: the excess in the limit", vanishing, 0, 0.01)
    yield from map(judge.aside, rate(growing, curves[growing], -1 / 6, 0.05))
    remaining = curves[fixed].against(curves[fixed].x ** -0.5).limit(1)
    yield judge.control(judge.agrees(f"{fixed}: the excess in the limit", remaining, 0, 0.01))
    yield rates("Graph distances on S²", "N", "mean excess", curves, -1 / 6)
