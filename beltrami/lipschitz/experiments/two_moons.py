"""Two moons with one label each, on graphs that join the moons more and more as t grows."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.sparse import csgraph
from sklearn.datasets import make_moons

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import silenced
from beltrami.lipschitz import experiments
from beltrami.lipschitz.classifier import LipschitzClassifier
from beltrami.lipschitz.experiments.moons_penalties import reach
from beltrami.lipschitz.graph import Graph

TIMES = (0.004, 0.005, 0.006, 0.007, 0.008, 0.009, 0.01, 0.015, 0.0175, 0.018, 0.019, 0.02)  # of Table 3
ON_POINTS = {"certified, one value a point": "certified", "manifold, one value a point": "manifold"}
UNLABELLED = 400
NOISES = (0.05, 0.1)  # of appendix G.2
PLACINGS = ("random", "tips")  # the paper does not say where the labels are
_TIPS = np.array([[1, 0], [0, 0.5]])  # the inner end of each moon, where the authors' script has them
_EPSILON = 0.01
_STEPS = 1500


@dataclass(frozen=True, eq=False)
class Moons:
    seed: int
    points: Array
    classes: Indices
    labels: Indices

    @classmethod
    def draw(cls, seed: int, noise: float = 0.1, placing: str = "random") -> "Moons":
        """Draw the moons. Both placings of the labels have the same unlabelled points."""
        points, classes = make_moons(UNLABELLED + 2, noise=noise, random_state=seed)
        first = np.unique(classes, return_index=True)[1]  # the rows come shuffled
        labels = np.full(len(points), -1)
        labels[first] = classes[first]
        if checks.choice(placing, "placing", PLACINGS) == "tips":
            points[first] = np.random.default_rng([seed, 1]).normal(_TIPS, noise)
        return cls(seed, points, classes, labels)

    def crossings(self, t: float) -> int:
        ends = self.classes[_graph(self.points, t).edges]
        return int(np.count_nonzero(ends[:, 0] != ends[:, 1]))

    def reached(self, t: float) -> Indices:
        """The points with a path to a label. The others are left out of training, and still scored."""
        components = _graph(self.points, t).components
        return np.flatnonzero(np.isin(components, components[self.labels >= 0]))

    def fit(self, method: str, t: float) -> LipschitzClassifier:
        """Fit with this package's defaults and the squared loss, which are not the paper's settings."""
        if method in ON_POINTS:
            chosen = {
                "solver": ON_POINTS[method],
                "epsilon": _EPSILON,
                "t": t if "manifold" in method else None,
            }
        else:
            chosen = experiments.settings(method, _EPSILON, t, self.seed)
        rows = self.reached(t)
        model = LipschitzClassifier(loss="squared", max_steps=_STEPS).set_params(**chosen)
        with silenced():  # a run may stop early, since all have one budget
            model.fit(self.points[rows], self.labels[rows], _graph(self.points[rows], t))
        return cast(LipschitzClassifier, model)

    def accuracy(self, model: LipschitzClassifier) -> float:
        return model.score(self.points[self.labels < 0], self.classes[self.labels < 0])

    def optimal_accuracies(self, t: float) -> tuple[float, float]:
        """Give the least and the greatest accuracy of the functions with exactly the least constant.

        Such a function is ∓a at the labels, with slope 2a/D for their distance D in the graph. Elsewhere it
        may be anything between the two envelopes of that slope, which fix its sign only within D/2 of a label.
        Where no path joins the labels the slope is 0, and the sign is fixed wherever a path reaches.
        """
        labelled = [np.flatnonzero(self.labels == label)[0] for label in (0, 1)]
        distances = csgraph.dijkstra(_graph(self.points, t).matrix(), directed=False, indices=labelled)
        forced = distances < distances[0, labelled[1]] / 2
        unlabelled = np.flatnonzero(self.labels < 0)
        truth = self.classes[unlabelled]
        return float(forced[truth, unlabelled].mean()), 1 - float(forced[1 - truth, unlabelled].mean())


def _graph(points: Array, t: float) -> Graph:
    return Graph.from_points(points, radius=reach(t))
