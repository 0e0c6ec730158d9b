"""The limit of the undirected k-NN graph."""

import functools

import numpy as np

from beltrami.convergence.claims.atlas import entry
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.proofs import limits
from beltrami.convergence.inference import judge
from beltrami.estimators.graph.laplacian import GraphLaplacian
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.plotting.panel import Panel

_COUNT = 200  # k. It leaves an error of order 1/k, which the margin allows for
_FIRST_SIZES = {1: 2000, 2: 5000, 3: 10_000}  # by dimension
_MARGIN = 0.04


def _coefficients(sphere: Sphere, size: int, rng: np.random.Generator) -> dict[str, float]:
    """Fit p^(2/d) times the estimate by a Δf + b ∇log p·∇f."""
    law = sphere.density("exp(x)")
    f = sphere.function("x")
    sample = sphere.sample(size, law, rng, sampling="quasi-random")
    estimate = GraphLaplacian(_COUNT, normalized=False, dim=sphere.dim).fit(sample).laplacian(f(sample))
    terms = np.column_stack([f.laplacian(sample), f.dot_gradient(law.shape)(sample) / law.shape(sample)])
    plain, drift = np.linalg.lstsq(terms, law(sample) ** (2 / sphere.dim) * estimate)[0]
    return {"Δf": plain, "drift": drift}


@entry(
    "The unnormalised Laplacian of the undirected k-NN graph tends to p^(-2/d)(Δ + (1 - 2/d) ∇log p·∇).",
    title="the limit of the undirected k-NN graph",
    formula=r"L f \to p^{-2/d} \left( \Delta f + (1 - 2/d)\, \nabla \log p \cdot \nabla f \right)",
    source="After Ting, Huang and Jordan",
    assumptions="Quasi-random points with p ∝ exp(x) on spheres of dimension 1, 2 and 3. An edge has the weight 1/2 "
    "for each end that has the other among its k nearest, as in GraphLaplacian, or 1 if either has.",
    proof=limits.nearest_neighbors,
)
def knn_limit(run: Run) -> Evidence:
    """With k = 200 and weights of 1/2, the estimate for f = x, times p^(2/d), is fitted by a Δf + b ∇log p·∇f.
    Extrapolated by a line in the squared radius, a must be 1 and b must be 1 - 2/d, both ± 0.04, and b must miss the
    ε-graph's 2."""
    for dim, first in _FIRST_SIZES.items():
        sizes = [first, 2 * first, 4 * first]
        curves = run.replicate(f"k-NN {dim}", functools.partial(_coefficients, Sphere(dim)), sizes, 8)
        squares = [(_COUNT / size) ** (2 / dim) for size in sizes]
        plain, drift = (curves[name].against(squares) for name in ("Δf", "drift"))
        yield judge.agrees(f"d = {dim}: the factor of Δf", plain.limit(1), 1, _MARGIN)
        yield judge.agrees(f"d = {dim}: the drift", drift.limit(1), 1 - 2 / dim, _MARGIN)
        yield judge.control(judge.agrees(f"d = {dim}: a drift of 2", drift.limit(1), 2, _MARGIN))
        series = [plain.series("Δf"), drift.series("drift")]
        yield Panel(f"d = {dim}", "(k/N)^(2/d)", "coefficient", series, log_x=False, log_y=False)
