"""How large is the spread, and what does that make the best t?"""

import functools
import math

import numpy as np
from scipy import optimize

from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.laplacian import definition_2
from beltrami.convergence.claims.proofs import fluctuations
from beltrami.convergence.inference import judge
from beltrami.manifolds.shapes.sphere import Circle, Sphere
from beltrami.plotting.panel import Panel


def _variance(sphere: Sphere, t: float, size: int, rng: np.random.Generator) -> float:
    """Half the squared difference between two independent samples, at fixed points. The bias cancels."""
    at, estimates = sphere.sample(400, sampling="grid").points, []
    for _ in range(2):
        points = sphere.sample(size, rng=rng).points
        estimates.append(definition_2(t).fit(points).laplacian(points[:, :2], at, at[:, :2]))
    return float(np.mean((estimates[0] - estimates[1]) ** 2) / 2)


def _best_time(size: int, rng: np.random.Generator) -> dict[str, float]:
    f, sample = Sphere().function("x*y"), Sphere().sample(size, rng=rng)
    values, truth = f(sample), f.laplacian(sample)

    def error(log_t: float) -> float:
        return errors(definition_2(math.exp(log_t)).fit(sample).laplacian(values), truth)["error"]

    found = optimize.minimize_scalar(error, bounds=np.log([0.008, 0.3]), options={"xatol": 0.05})
    return {"t": math.exp(found.x)}


def _along(sphere: Sphere, size: int, rng: np.random.Generator) -> dict[str, float]:
    return {"spread": size * _variance(sphere, _time(sphere, size), size, rng)}


def _time(sphere: Sphere, size: float) -> float:
    """Small enough that the kernel fits in many times over, which averages out the measurement's own noise."""
    return (40 if sphere.dim == 2 else 2) / size


@claim(
    "To first order in 1/N, the spread of the estimate is of order (N t^(d/2+1))^(-1/2). With a bias of "
    "order t, the best t is then of order N^(-2/(d+6)).",
    formula=r"\mathrm{Var}\, L f = \Theta(N^{-1} t^{-d/2-1}), \qquad t_{best} = \Theta(N^{-2/(d+6)})",
    source="Ours, after Singer, From graph to manifold Laplacian: the convergence rate (2006)",
    title="the order of the spread, and of the best t",
    assumptions="Smooth functions and a uniform density, on the circle and the sphere.",
    proof=fluctuations.variance,
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def laplacian_variance(run: Run) -> Evidence:
    """The spread's slopes must be right to 0.1, so the variance's to 0.2: -1 in N at a fixed t, and for N
    times the variance, -(d/2 + 1) in t. On S² the t with the least error must have slope -1/4 ± 0.04 in N,
    which excludes the paper's -1/5."""
    series = []
    for name, sphere in (("circle", Circle()), ("S²", Sphere())):
        sizes, order = run.ladder(1000, 3), -sphere.dim / 2 - 1
        counts = [max(6, 1600 // math.isqrt(size)) for size in sizes]
        curve = run.replicate(f"variance {name}", functools.partial(_along, sphere), sizes, counts)["spread"]
        curve = curve.against([_time(sphere, size) for size in sizes])
        yield judge.sharp_rate(f"{name}, in t", curve, order, 0.2, next_order=1)
        series += [curve.series(name), curve.guide(f"slope {order:g}", order)]
    yield Panel("The variance against t", "t", "N × variance", series)
    fixed = run.replicate(
        "variance in N",
        lambda n, rng: {"": _variance(Sphere(), 0.02, n, rng)},
        run.ladder(500, 3, factor=6),
        14,
    )[""]
    yield judge.sharp_rate("S², in N at t = 0.02", fixed, -1, 0.2, next_order=1)
    sizes = run.ladder(500, 3, factor=8)
    best = run.replicate("best t", _best_time, sizes, [max(4, 12_000 // size) for size in sizes])["t"]
    yield judge.agrees("S², f = xy: slope of the best t", best.slope(), -1 / 4, 0.04, "rate")
    yield Panel(
        "The t with the least error", "N", "t", [best.series("S², f = xy"), best.guide("slope -1/4", -1 / 4)]
    )
