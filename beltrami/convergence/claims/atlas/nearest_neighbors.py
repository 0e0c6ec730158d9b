"""The limit of the undirected k-NN graph."""

import functools
import math

import numpy as np
from scipy import sparse, special

from beltrami._core.arrays import Array
from beltrami.convergence.claims.atlas import entry
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.proofs import limits
from beltrami.convergence.inference import judge
from beltrami.estimators.graph_laplacian import GraphLaplacian
from beltrami.estimators.search.tree import Tree
from beltrami.manifolds.sphere import Sphere
from beltrami.plotting.panel import Panel

_FACTORS = {1: 0.02, 2: 0.15, 3: 0.3}  # of N^(4/(d + 4)) in k, by dimension
_SIZES = (6000, 12_000, 24_000, 48_000)
_MARGIN = 0.04


def _count(dim: int, size: int) -> int:
    return round(_FACTORS[dim] * math.pow(size, 4 / (dim + 4)))


def _joined_by_either(points: Array, values: Array, count: int, dim: int) -> Array:
    """Give the estimate with a weight of 1 wherever either point has chosen the other."""
    near = Tree(points).nearest(points, count + 1)
    directed = sparse.csr_array((np.ones(len(near.members), bool), near.members, near.starts))
    links = directed + directed.T
    ball = np.pi ** (dim / 2) / special.gamma(dim / 2 + 1)
    scale = 2 * (dim + 2) / count * (len(points) * ball / count) ** (2 / dim)
    return np.asarray(scale * (links @ values - np.diff(links.indptr) * values))


def _coefficients(sphere: Sphere, size: int, rng: np.random.Generator) -> dict[str, float]:
    """Fit p^(2/d) times each estimate by a Δf + b ∇log p·∇f."""
    dim = sphere.dim
    law = sphere.density("exp(x)")
    f = sphere.function("x")
    sample = sphere.sample(size, law, rng, sampling="quasi-random")
    count = _count(dim, size)
    halves = GraphLaplacian(count, normalized=False, dim=dim).fit(sample).laplacian(f(sample))
    estimates = np.column_stack([halves, _joined_by_either(sample.points, f(sample), count, dim)])
    terms = np.column_stack([f.laplacian(sample), f.dot_gradient(law.shape)(sample) / law.shape(sample)])
    plain, drift = np.linalg.lstsq(terms, law(sample)[:, None] ** (2 / dim) * estimates)[0]
    return {"Δf": plain[0], "drift": drift[0], "either": np.hypot(plain[1] - 1, drift[1] - (1 - 2 / dim))}


@entry(
    "The unnormalised Laplacian of the undirected k-NN graph tends to p^(-2/d)(Δ + (1 - 2/d) ∇log p·∇).",
    title="the limit of the undirected k-NN graph",
    formula=r"L f \to p^{-2/d} \left( \Delta f + (1 - 2/d)\, \nabla \log p \cdot \nabla f \right)",
    source="After Ting, Huang and Jordan",
    assumptions="Quasi-random points with p ∝ exp(x) on spheres of dimension 1, 2 and 3. An edge has the weight 1/2 "
    "for each end that has the other among its k nearest, as in GraphLaplacian, or 1 if either has.",
    proof=limits.nearest_neighbors,
    long=True,
)
def knn_limit(run: Run) -> Evidence:
    """With k of order N^(4/(d+4)), the estimate for f = x, times p^(2/d), is fitted by a Δf + b ∇log p·∇f. With weights
    of 1/2, extrapolated by a line in the squared radius, a must be 1 and b must be 1 - 2/d, both ± 0.04, and b must
    miss the ε-graph's 2. With weights of 1 the approach is too slow to extrapolate, and the distance from that limit
    must fall."""
    for dim in _FACTORS:
        curves = run.replicate(f"k-NN {dim}", functools.partial(_coefficients, Sphere(dim)), _SIZES, 4)
        squares = [(_count(dim, size) / size) ** (2 / dim) for size in _SIZES]
        plain, drift = (curves[name].against(squares) for name in ("Δf", "drift"))
        yield judge.agrees(f"d = {dim}: the factor of Δf", plain.limit(1), 1, _MARGIN)
        yield judge.agrees(f"d = {dim}: the drift", drift.limit(1), 1 - 2 / dim, _MARGIN)
        yield judge.control(judge.agrees(f"d = {dim}: a drift of 2", drift.limit(1), 2, _MARGIN))
        yield judge.falls(f"d = {dim}, weights of 1: the distance from the limit", curves["either"])
        series = [plain.series("Δf"), drift.series("drift")]
        yield Panel(f"d = {dim}", "(k/N)^(2/d)", "coefficient", series, log_x=False, log_y=False)
