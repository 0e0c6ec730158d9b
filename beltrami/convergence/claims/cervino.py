"""The paper behind the groups ``laplacian`` and ``lipschitz``."""

from beltrami.convergence.claims.paper import Paper

PAPER = Paper(
    "Cerviño et al.",
    "Learning Globally Smooth Functions on Manifolds",
    "The paper learns the function with the least Lipschitz constant that fits the data on a manifold, "
    "and estimates its smoothness with a Laplacian built from the sample.",
    {"laplacian": "The point-cloud Laplacian", "lipschitz": "Learning with a Lipschitz constraint"},
    "the anonymous review version of Cerviño et al. (the ICML 2023 text may differ)",
    {
        "Tables 1, 2 and 4": "The data of the ground robot and the quadrotor were not at hand, and our navigation "
        "task is far smaller than the paper's.",
        "the uniformity of Proposition 3": "Its supremum is measured over one finite family of densities.",
        "textbook lemmas": "Proposition 4 and Lemmas 1, 2 and 6 are standard facts about duality, Danskin's theorem "
        "and the exponential map. Eq. 7, which rests on the first two, is solved exactly for one class.",
    },
)
