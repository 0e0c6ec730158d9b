"""The limit of the undirected k-NN graph."""

import functools

import numpy as np
from scipy import sparse, special

from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.inference import judge
from beltrami.estimators.search.tree import Tree
from beltrami.manifolds.sphere import Sphere

_FACTORS = {1: 0.05, 2: 0.15, 3: 0.3}  # of N^(4/(d + 4)) in k, by dimension
_MARGIN = 0.15  # less than half the distance between the drifts in two and three dimensions


def _coefficients(sphere: Sphere, size: int, rng: np.random.Generator) -> dict[str, float]:
    """Fit p^(2/d) times the estimate by a Δf + b ∇log p·∇f."""
    dim = sphere.dim
    law = sphere.density("exp(x)")
    f = sphere.function("x")
    sample = sphere.sample(size, law, rng, sampling="quasi-random")
    count = round(_FACTORS[dim] * size ** (4 / (dim + 4)))
    near = Tree(sample.points).nearest(sample.points, count + 1)
    directed = sparse.csr_array((np.ones(len(near.members), bool), near.members, near.starts))
    links = directed + directed.T  # either of two points may have chosen the other
    ball = np.pi ** (dim / 2) / special.gamma(dim / 2 + 1)
    scale = 2 * (dim + 2) / count * (size * ball / count) ** (2 / dim)
    estimate = scale * (links @ f(sample) - np.diff(links.indptr) * f(sample))
    terms = np.column_stack([f.laplacian(sample), f.dot_gradient(law.shape)(sample) / law.shape(sample)])
    a, b = np.linalg.lstsq(terms, law(sample) ** (2 / dim) * estimate)[0]
    return {"Δf": a, "drift": b, "error": np.hypot(a - 1, b - (1 - 2 / dim))}


@entry(
    "The unnormalised Laplacian of the undirected k-NN graph tends to p^(-2/d)(Δ + (1 - 2/d) ∇log p·∇).",
    title="the limit of the undirected k-NN graph",
    formula=r"L f \to p^{-2/d} \left( \Delta f + (1 - 2/d)\, \nabla \log p \cdot \nabla f \right)",
    source="After Ting, Huang and Jordan",
    assumptions="Quasi-random points with p ∝ exp(x) on spheres of dimension 1, 2 and 3. Two points are joined if "
    "either is among the other's k nearest.",
    tests="mathematics",
    long=True,
)
def knn_limit(run: Run) -> Evidence:
    """With k of order N^(4/(d+4)), the estimate for f = x, times p^(2/d), is fitted by a Δf + b ∇log p·∇f. Its distance
    from the limit must fall, and at the largest size a must be 1 and b must be 1 - 2/d, both ± 0.15, and b must miss
    the ε-graph's 2. The statement has no rate. Beside it stands that of the radius, N^(-1/(d+4))."""
    sizes = (3000, 9000, 27_000, 81_000)
    for dim in _FACTORS:
        curves = run.replicate(f"k-NN {dim}", functools.partial(_coefficients, Sphere(dim)), sizes, 4)
        slope = -1 / (dim + 4)
        plain, drift = (curves[name].last for name in ("Δf", "drift"))
        yield judge.falls(f"d = {dim}: the distance from the limit", curves["error"])
        yield judge.agrees(f"d = {dim}: the factor of Δf", plain, 1, _MARGIN)
        yield judge.agrees(f"d = {dim}: the drift", drift, 1 - 2 / dim, _MARGIN)
        yield judge.control(judge.agrees(f"d = {dim}: a drift of 2", drift, 2, _MARGIN))
        yield from map(judge.aside, rate(f"d = {dim}", curves["error"], slope, 0.05))
        yield rates(f"d = {dim}", "N", "error of the coefficients", {"k-NN": curves["error"]}, slope)
