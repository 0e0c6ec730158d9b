"""The paper behind the groups ``laplacian`` and ``lipschitz``."""

from beltrami.convergence.claims.paper import Paper

PAPER = Paper(
    "Cerviño et al.",
    "Learning Globally Smooth Functions on Manifolds",
    "The paper learns the function with the least Lipschitz constant that fits the data on a manifold, "
    "and estimates its smoothness with a Laplacian built from the sample.",
    {"laplacian": "The point-cloud Laplacian", "lipschitz": "Learning with a Lipschitz constraint"},
)
