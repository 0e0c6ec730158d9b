"""What becomes of a few labels among ever more points."""

import numpy as np
from scipy.sparse import csgraph
from scipy.sparse.linalg import cg

from beltrami._core.errors import InputError
from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.inference import judge
from beltrami.lipschitz.graph import Graph
from beltrami.lipschitz.minimising import lipschitz_extension
from beltrami.manifolds.shapes.sphere import Sphere

_POLES = np.array([[0, 0, 1.0], [0, 0, -1.0]])
_LABELS = np.array([1.0, -1.0])
_DEVIATION = np.sqrt(1 - 8 / np.pi**2)  # of 1 - 2θ/π over the sphere


def _deviations(size: int, rng: np.random.Generator) -> dict[str, float]:
    points = np.vstack([_POLES, Sphere().sample(size, rng=rng).points])
    graph = Graph.from_points(points, round(2 * np.sqrt(size)))
    links = graph.matrix(np.ones(len(graph.edges)))
    laplacian = csgraph.laplacian(links + links.T).tocsr()[2:]
    harmonic, failed = cg(laplacian[:, 2:], -laplacian[:, :2] @ _LABELS, rtol=1e-8)
    if failed:
        raise InputError("conjugate gradients did not converge")
    lipschitz = lipschitz_extension(graph, np.append(_LABELS, np.full(size, np.nan)))
    return {"harmonic": float(harmonic.std()), "Lipschitz": float(lipschitz.std())}


@entry(
    "With finitely many labels in two dimensions or more, harmonic interpolation flattens to a constant. "
    "Lipschitz learning does not.",
    title="the flattening of harmonic interpolation",
    formula=r"\mathrm{sd}(f) \to 0",
    expected="inconclusive",
    source="After Nadler, Srebro and Zhou",
    assumptions="The labels ±1 at the poles of the sphere, and a k-NN graph with k = 2√N. The rate 1/k is our own "
    "count: a label has k edges, and a cut round it has of order k².",
    long=True,
)
def harmonic_flattening(run: Run) -> Evidence:
    """The deviation of the harmonic function over the points must fall as 1/k, with a slope in N of at most -1/2 plus a
    margin of 0.1. Extrapolated in 1/k it must be 0 ± 0.005, which is about 1% of that of 1 - 2θ/π. The deviation of
    the absolutely minimising extension must miss that, and be that of 1 - 2θ/π ± 3%."""
    curves = run.replicate("few labels", _deviations, run.ladder(400, 5, factor=2), 8)
    harmonic, lipschitz = (curve.against(curve.x**-0.5) for curve in curves.values())
    yield judge.tends_to("harmonic: the limit", harmonic, 0, 0.005, order=1)
    yield judge.control(judge.tends_to("Lipschitz learning", lipschitz, 0, 0.005, order=1))
    yield from rate("harmonic", curves["harmonic"], -1 / 2)
    yield judge.agrees(
        "Lipschitz learning: the deviation", curves["Lipschitz"].last, _DEVIATION, 0.03 * _DEVIATION
    )
    yield rates("Two labels on S²", "N", "deviation of the values", curves, -1 / 2)
