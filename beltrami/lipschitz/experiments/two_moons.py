"""Two moons with one label each, on graphs that join the moons more and more as t grows."""

import math
import warnings
from dataclasses import dataclass
from typing import cast

import numpy as np
from sklearn.datasets import make_moons

from beltrami._core.arrays import Array, Indices
from beltrami.lipschitz import experiments
from beltrami.lipschitz.classifier import LipschitzClassifier
from beltrami.lipschitz.graph import Graph

TIMES = (0.004, 0.005, 0.006, 0.007, 0.008, 0.009, 0.01, 0.015, 0.0175, 0.018, 0.019, 0.02)  # of Table 3
ON_POINTS = {"certified, one value a point": "certified", "manifold, one value a point": "manifold"}
_EPSILON, _STEPS = 0.01, 1500


@dataclass(frozen=True, eq=False)
class Moons:
    seed: int
    points: Array
    classes: Indices
    labels: Indices

    @classmethod
    def draw(cls, seed: int) -> "Moons":
        points, classes = make_moons(402, noise=0.1, random_state=seed)
        labels, first = np.full(len(points), -1), np.unique(classes, return_index=True)[1]
        labels[first] = classes[first]  # the rows come shuffled
        return cls(seed, points, classes, labels)

    def crossings(self, t: float) -> int:
        ends = self.classes[_graph(self.points, t).edges]
        return int(np.count_nonzero(ends[:, 0] != ends[:, 1]))

    def reached(self, t: float) -> Indices:
        """The points with a path to a label. The others are left out of training, and still scored."""
        components = _graph(self.points, t).components
        return np.flatnonzero(np.isin(components, components[self.labels >= 0]))

    def fit(self, method: str, t: float) -> LipschitzClassifier:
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
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "training stopped early")  # the budget is the same for all
            model.fit(self.points[rows], self.labels[rows], _graph(self.points[rows], t))
        return cast(LipschitzClassifier, model)

    def accuracy(self, model: LipschitzClassifier) -> float:
        return model.score(self.points[self.labels < 0], self.classes[self.labels < 0])


def _graph(points: Array, t: float) -> Graph:
    """Drops kernel weights under 0.1, which comes closest to Table 3's counts of edges."""
    return Graph.from_points(points, radius=math.sqrt(4 * t * math.log(10)))
