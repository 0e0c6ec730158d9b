"""The paper's other problems: the formulations of Remark 1, the ambient one of eq. 4, and interpolation."""

import math

import numpy as np

from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.lipschitz.exact.certified import least_lipschitz, least_loss
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.minimising import lipschitz_extension
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.plotting.panel import Panel

_EPSILON = 0.04
_MARGIN = 0.02
_SHRUNK = 1 - 2 * math.sqrt(_EPSILON) / math.pi  # the slope of the taut string within √ε of |angle|
# By the bounds on the loss and the gradient: the labels on the unit circle, and the least constant.
_CLOSED_FORMS = {
    ("mean", "pointwise"): (np.arccos, 1 - math.sqrt(12 * _EPSILON) / math.pi),
    ("pointwise", "pointwise"): (np.arccos, _SHRUNK),
    ("pointwise", "mean"): (np.arccos, _SHRUNK),
    ("mean", "mean"): (np.positive, math.sqrt(1 / 2) - math.sqrt(_EPSILON)),  # y = x, so κ = 1 and V = 1/2
}


def _over_closed_forms(rng: np.random.Generator) -> dict[str, float]:
    """Solve both directions. Each answer is divided by its closed form."""
    points = Circle().sample(1024, rng=rng, sampling="quasi-random").points
    graph = Graph.from_points(points, neighbors=6)
    ratios = {}
    for (loss_bound, gradient_bound), (label, constant) in _CLOSED_FORMS.items():
        y = label(points[:, 0])
        name = f"{loss_bound} loss, {gradient_bound} gradient"
        smooth = least_lipschitz(
            graph, y, _EPSILON, loss_bound=loss_bound, gradient_bound=gradient_bound, tolerance=1e-4
        )
        close = least_loss(
            graph, y, constant, loss_bound=loss_bound, gradient_bound=gradient_bound, tolerance=1e-4
        )
        ratios[f"{name}: least constant"] = smooth.lipschitz / constant
        ratios[f"{name}: root of the least loss"] = math.sqrt(close.loss / _EPSILON)
    return ratios


@claim(
    "All eight formulations, with a mean or a pointwise loss, a mean or a pointwise gradient, and either as the "
    "objective, can be solved, and reach their closed forms.",
    title="the eight formulations of Remark 1",
    formula=r"L = 1 - \frac{2\sqrt{\epsilon}}{\pi}, \qquad \rho = \kappa V (1 - \sqrt{\epsilon / V})^2",
    source="After Cerviño et al., Remark 1; the solver and the closed forms are ours",
    assumptions="The squared loss on the unit circle. The labels are |angle|, or for both means the eigenfunction x. "
    "A mean gradient is that of the squared norms of eq. 194.",
    group="lipschitz",
    origin="ours",
    tests="code",
    expected="confirmed",
)
def formulations(run: Run) -> Evidence:
    """On 1,024 quasi-random points with ε = 0.04, each least constant must be its closed form ± 2%, and under that
    constant the root of the least loss must be √ε ± 2%. The answer for a mean loss must miss the pointwise one's."""
    draws = [_over_closed_forms(run.rng(f"formulations {number}")) for number in range(3)]
    ratios = {name: Estimate.of_mean([draw[name] for draw in draws]) for name in draws[0]}
    for name, ratio in ratios.items():
        yield judge.agrees(name, ratio, 1, _MARGIN)
    other = _SHRUNK / _CLOSED_FORMS["mean", "pointwise"][1]
    yield judge.control(
        judge.agrees("a mean loss for a pointwise one", next(iter(ratios.values())), other, _MARGIN)
    )


@claim(
    "Measured in the space round the manifold, the least constant is larger: for two antipodal labels on a circle, "
    "π/2 times the manifold's.",
    title="the ambient problem (eq. 4)",
    formula=r"L_{ambient} / L_{manifold} = \pi / 2",
    source="After Cerviño et al., eq. 4; the closed form is ours",
    assumptions="The labels ±1 at the ends of a diameter of the unit circle, and the squared loss.",
    group="lipschitz",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def ambient_problem(run: Run) -> Evidence:
    """On 300 points with ε = 0.04, the least constant over all pairs must be 1 - √ε ± 2%, and π/2 ± 2% times that
    along the neighbour graph. It must miss being the same."""

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        points = np.vstack([[[1, 0], [-1, 0]], Circle().sample(size - 2, rng=rng).points])
        y = np.append([1, -1], np.full(size - 2, np.nan))
        graphs = (Graph.ambient(points), Graph.from_points(points))
        ambient, manifold = (least_lipschitz(graph, y, _EPSILON).lipschitz for graph in graphs)
        return {"ambient": ambient, "ratio": ambient / manifold}

    curves = run.replicate("ambient", measure, [300], 4)
    constant = 1 - math.sqrt(_EPSILON)
    yield judge.agrees("the ambient constant", curves["ambient"].last, constant, _MARGIN * constant)
    yield judge.agrees("over the manifold's", curves["ratio"].last, math.pi / 2, _MARGIN * math.pi / 2)
    yield judge.control(judge.agrees("the same constant", curves["ratio"].last, 1, _MARGIN))


@claim(
    "At ε = 0, the least steep interpolant of the labels has nearly the least constant that the whole manifold allows, "
    "and its loss there vanishes as the labels grow.",
    title="interpolation at ε = 0 (Remark 2)",
    source="After Cerviño et al., Remark 2, which says that this is probable",
    assumptions="Exact labels y = z on the sphere, so that P* = 1. A graph on 2,000 points stands for the manifold.",
    group="lipschitz",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def interpolation(run: Run) -> Evidence:
    """With 12, 48 and 192 labels, the loss of the absolutely minimising extension at the other points must fall, and at
    the last its constant must be 1 ± 0.02. The interpolant that takes the nearest label must miss that."""

    def measure(count: int, rng: np.random.Generator) -> dict[str, float]:
        points = Sphere().sample(2000, rng=rng).points
        y = points[:, 2]
        graph = Graph.from_points(points)
        f = lipschitz_extension(graph, np.where(np.arange(len(y)) < count, y, np.nan))
        nearest = y[np.argmax(points @ points[:count].T, axis=1)]
        loss = float(np.mean((f - y)[count:] ** 2))
        return {"loss": loss, "constant": graph.lipschitz(f), "nearest": math.log(graph.lipschitz(nearest))}

    curves = run.replicate("interpolation", measure, [12, 48, 192], 6)
    yield judge.falls("the loss at the other points", curves["loss"])
    yield judge.agrees("the constant", curves["constant"].last, 1, _MARGIN)
    yield judge.control(
        judge.agrees("log of the nearest label's constant", curves["nearest"].last, 0, _MARGIN)
    )
    yield Panel("The interpolant off its labels", "labels", "loss", [curves["loss"].series("")])
