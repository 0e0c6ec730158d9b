"""The paper behind the groups ``hessian`` and ``regularizer``."""

from beltrami.convergence.claims.paper import Paper

PAPER = Paper(
    "Kim et al.",
    "Local High-order Regularization on Data Manifolds",
    "The paper's supplement estimates second derivatives by fitting a quadratic about each point, "
    "and builds a regulariser from those fits.",
    {"hessian": "The Hessian of a local fit", "regularizer": "The high-order regulariser"},
    "only the supplement to Kim et al. (CVPR 2015)",
    {"the main paper": "It was not read, so what the supplement takes from it is stated as ours."},
)
