"""Shortest paths in a neighbour graph, against geodesics."""

import numpy as np
from scipy.sparse import csgraph

from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.inference import judge
from beltrami.lipschitz.graph import Graph
from beltrami.manifolds.shapes.sphere import Sphere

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
    """With k = N^(1/3), the mean excess of the distances must have a slope in N of at most -1/6, which is that of
    δ/ε but for a logarithm, plus a margin of 0.04. At the largest size it must be under 1%. With k = 10 it must miss
    that."""
    curves = run.replicate("graph distances", _excess, run.ladder(1000, 4, factor=3), 8)
    growing, fixed = curves
    yield from rate(growing, curves[growing], -1 / 6, 0.04)
    yield judge.agrees(f"{growing}: the excess at the largest size", curves[growing].last, 0, 0.01)
    yield judge.control(judge.agrees(f"{fixed}: the excess at the largest size", curves[fixed].last, 0, 0.01))
    yield rates("Graph distances on S²", "N", "mean excess", curves, -1 / 6)
