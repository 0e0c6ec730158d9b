"""The dual steps as printed and as meant, on y = x over [0, 1] with exact primal steps."""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, misprint
from beltrami.lipschitz import duals
from beltrami.plotting.panel import Panel, Series

_X = (np.arange(40) + 0.5) / 40
_SLOPE = np.diff(np.eye(len(_X)), axis=0) * len(_X)


def _minimiser(y: Array, mu: float, lam: Array) -> Array:
    """Of μ·mean (f - y)² + mean λ·slope²."""
    system = np.eye(len(y)) + len(y) / (mu * len(lam)) * _SLOPE.T * lam @ _SLOPE
    return np.asarray(np.linalg.solve(system, y), float)


def _history(title: str, y_label: str, paths: dict[str, list[float]], target: float) -> Panel:
    steps = np.unique(np.geomspace(1, len(next(iter(paths.values()))), 60).astype(int))
    series = [Series(label, steps, np.array(path)[steps - 1], style="line") for label, path in paths.items()]
    return Panel(
        title,
        "step",
        y_label,
        [*series, Series("claimed", steps[[0, -1]], [target] * 2, style="guide")],
        log_y=False,
    )


@misprint(
    corrected={
        "statement": "The μ step of eq. 17 brings the loss to ε.",
        "formula": r"\mu \leftarrow [\mu + \eta\, (\ell - \epsilon)]_+",
    },
    printed={
        "statement": "So does line 7 of Algorithm 1. (Without the brackets it comes to rest where the loss "
        "is ε/η.)",
        "formula": r"\mu \leftarrow [\mu + \eta\, \ell - \epsilon]_+",
    },
    source="Cerviño et al., Algorithm 1, line 7",
    group="lipschitz",
)
def mu_step(run: Run, printed: bool) -> Evidence:
    """For y = 30x on 40 points of [0, 1], with ε = 9 and λ ≡ 1, the loss over ε must be 1 ± 0.01 after 500
    steps, both for η = 0.5 and for η = 2."""
    y, epsilon, paths = 30 * _X, 9, dict[str, list[float]]()
    for eta in (0.5, 2):
        mu, path = 10.0, paths.setdefault(f"η = {eta}", [])
        for _ in range(500):
            loss = float(np.mean((_minimiser(y, mu, np.ones(len(y) - 1)) - y) ** 2))
            mu = max(0.0, mu + eta * loss - epsilon) if printed else duals.additive_mu(mu, loss, epsilon, eta)
            path.append(loss / epsilon)
        yield judge.agrees(f"η = {eta}: loss over ε", path[-1], 1, 0.01)
    yield _history("The loss under dual ascent", "loss / ε", paths, 1)


@misprint(
    corrected={
        "id": "projection",
        "statement": "The additive λ step, followed by projection onto the simplex, reaches the optimum.",
        "formula": r"\lambda \leftarrow \Pi(\lambda + \eta \Vert \nabla f \Vert^2)",
    },
    printed={
        "statement": "Rescaling λ can replace the projection. (It comes to rest where λ is proportional to "
        "‖∇f‖², and not where the gradient's norm is level.)",
        "formula": r"\lambda \leftarrow (\lambda + \eta \Vert \nabla f \Vert^2) / \mathrm{mean}(\lambda + "
        r"\eta \Vert \nabla f \Vert^2)",
    },
    source="Cerviño et al., appendices A and F.1",
    group="lipschitz",
)
def rescaling(run: Run, printed: bool) -> Evidence:
    """For y = x on 40 points of [0, 1] with ε = 0.01, after 2,000 steps the loss must be within 1% of ε, and
    the largest squared slope within 2% of the closed form (1 - √0.12)² = 0.427."""
    epsilon, mu, lam, path = 0.01, 10.0, np.ones(len(_X) - 1), []
    for _ in range(2000):
        f = _minimiser(_X, mu, lam)
        loss, squares = float(np.mean((f - _X) ** 2)), (_SLOPE @ f) ** 2
        mu, stepped = duals.additive_mu(mu, loss, epsilon, 200), lam + 0.1 * squares
        lam = stepped / stepped.mean() if printed else duals.additive_lambda(lam, squares, 0.1)
        path.append(squares.max())
    optimum = (1 - math.sqrt(12 * epsilon)) ** 2
    yield judge.agrees("largest squared slope", path[-1], optimum, 0.02 * optimum)
    yield judge.agrees("loss", loss, epsilon, 0.01 * epsilon)
    yield _history("The constant under dual ascent", "largest squared slope", {"": path}, optimum)
