"""The eigenvalue errors that Calder and García Trillos publish with their code, in jwcalder/kNNSpectralRates."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from beltrami._core.arrays import Array
from beltrami.convergence.claims.atlas import entry
from beltrami.convergence.claims.atlas.published import compared
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.estimators.search.tree import Tree
from beltrami.manifolds.shapes.sphere import Sphere

TABLE = {
    "k-NN, λ = 2": [(0.0865, 0.0082), (0.0717, 0.0056), (0.0589, 0.0037), (0.0492, 0.0033)],
    "k-NN, λ = 6": [(0.2175, 0.0457), (0.1471, 0.0339), (0.0985, 0.0223), (0.0731, 0.0176)],
    "ε-graph, λ = 2": [(0.0792, 0.0210), (0.0564, 0.0170), (0.0364, 0.0115), (0.0261, 0.0088)],
    "ε-graph, λ = 6": [(0.3384, 0.0381), (0.2539, 0.0237), (0.1911, 0.0179), (0.1468, 0.0133)],
}
_EXACT = np.repeat([0, 2, 6], [1, 3, 5])


def _lowest(links: sparse.csr_array, rng: np.random.Generator) -> Array:
    """Give the lowest eigenvalues of the degrees less the links."""
    laplacian = sparse.diags_array(np.diff(links.indptr).astype(float)) - links
    start = rng.standard_normal(links.shape[0])
    # ARPACK's tolerance is relative, so the spectrum is shifted off zero.
    shift = laplacian.diagonal().mean()
    shifted = LinearOperator(links.shape, lambda x: laplacian @ x + shift * x, dtype=float)
    values = eigsh(shifted, len(_EXACT), which="SA", v0=start, ncv=40, tol=1e-6)[0]
    return np.asarray(np.sort(values) - shift)


def _errors(size: int, rng: np.random.Generator) -> dict[str, float]:
    nearby = Tree(Sphere().sample(size, rng=rng).points).rows  # in this order a product misses the cache less
    count = int(size ** (2 / 3))
    tree = Tree(nearby)
    near = tree.nearest(tree.points, count)
    offsets = near.offsets(tree.points, tree.points)
    squares = np.vecdot(offsets, offsets)
    epsilon_squared = np.maximum.reduceat(squares, near.starts[:-1]).min()
    found: dict[str, float] = {}
    for name, kept, scale in (
        ("k-NN", near, 2 * size / count**2),
        ("ε-graph", near.keep(squares <= epsilon_squared), 32 / (size * epsilon_squared**2)),
    ):
        directed = sparse.csr_array(
            (np.ones(len(kept.members), bool), kept.members, kept.starts), (size, size)
        )
        misses = np.abs(scale * _lowest(directed + directed.T, rng) - _EXACT)
        found |= {f"{name}, λ = {value}": float(misses[value == _EXACT].mean()) for value in (2, 6)}
    return found


@entry(
    "The eigenvalue errors of the k-NN graph and the ε-graph on the sphere are those that were published.",
    title="the published eigenvalue errors on the sphere",
    source="After Calder and García Trillos, from the results in their repository",
    assumptions="k = int(n^(2/3)), counting the point itself; that graph is symmetrised and scaled by "
    "2n/k². ε is the least "
    "distance to a k-th neighbour, and that graph is scaled by 32/(nε⁴). An error is the mean over an eigenspace.",
    long=True,
    experiment=True,
    expected="reproduced",
)
def spectral_table(run: Run) -> Evidence:
    """All but at most one of our means must be within three standard errors of theirs, counting both sides' errors.
    Against the row for twice or half as many points, they must not be."""
    return compared(run, "spectral table", _errors, TABLE)
