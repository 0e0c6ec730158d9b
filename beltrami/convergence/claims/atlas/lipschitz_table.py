"""The errors that Bungert, Calder and Roith publish with their code, in jwcalder/LipschitzLearningRates."""

import numpy as np

from beltrami.convergence.claims.atlas import entry
from beltrami.convergence.claims.atlas.published import compared
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.minimising import lipschitz_extension

TABLE = {
    "h = 3δ": [(0.0244, 0.0034), (0.0191, 0.0025), (0.0153, 0.0019), (0.0126, 0.0013)],
    "h = 1.1δ^(2/3)": [(0.0231, 0.0032), (0.0178, 0.0027), (0.0129, 0.0015), (0.0100, 0.0012)],
}


def _errors(size: int, rng: np.random.Generator) -> dict[str, float]:
    points = rng.random((size, 2))
    aronsson = points[:, 0] ** (4 / 3) - points[:, 1] ** (4 / 3)
    delta = np.sqrt(np.log(size) / size)
    found = {}
    for name, radius in zip(TABLE, (3 * delta, 1.1 * delta ** (2 / 3)), strict=True):
        graph = Graph.from_points(points, radius=radius, distance=lambda tails, _: np.ones(len(tails)))
        labels = np.where(points.max(axis=1) > 1 - radius, aronsson, np.nan)
        found[name] = float(np.abs(lipschitz_extension(graph, labels) - aronsson).max())
    return found


@entry(
    "The largest errors of the absolutely minimising extension of x^(4/3) - y^(4/3) are those that were published.",
    title="the published errors of Lipschitz learning",
    source="After Bungert, Calder and Roith, from the results in their repository",
    assumptions="n uniform points of the unit square, and δ = √(ln n / n). Points within h are joined, every edge "
    "counting alike, and those with max(x, y) > 1 - h are labelled.",
    long=True,
    experiment=True,
    expected="reproduced",
)
def lipschitz_table(run: Run) -> Evidence:
    """All but at most one of our means must be within three standard errors of theirs, counting both sides' errors.
    Against the row for twice or half as many points, they must not be."""
    return compared(run, "Lipschitz table", _errors, TABLE)
