"""The heat time with the least error."""

import functools

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.controls import must_miss
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.proofs import fluctuations
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.estimators.kernel.diffusion import DiffusionLaplacian
from beltrami.manifolds.shapes.sphere import Circle, Sphere

_FIRST = 125  # points
_SEARCHED = 32_000  # the size at which the best t is sought
_FACTORS = 2.0 ** np.linspace(-0.75, 0.75, 4)  # of the predicted time, which are tried


def predicted_time(sphere: Sphere, size: int) -> float:
    """Minimise b²t² + v/(N t^(1 + d/2)), both relative to the mean square of Δf, for f = xy.

    By the Funk-Hecke theorem the eigenvalue κ = 2(d + 1) becomes κ(1 - dt) to first order, so b = d.
    """
    dim = sphere.dim
    variance = sphere.volume / (8 * np.pi) ** (dim / 2) / (2 * (dim + 1))
    return float(((1 + dim / 2) * variance / (2 * dim**2 * size)) ** (2 / (dim + 6)))


def _errors(sphere: Sphere, size: int, rng: np.random.Generator) -> dict[str, float]:
    f = sphere.function("x*y")
    sample = sphere.sample(size, rng=rng)
    values = f(sample)
    truth = f.laplacian(sample)

    def error(t: float) -> float:
        return errors(DiffusionLaplacian(t, 0, tolerance=1e-3).fit(sample).laplacian(values), truth)["error"]

    t = predicted_time(sphere, size)
    found = {f"{factor}": error(factor * t) ** 2 for factor in (_FACTORS if size == _SEARCHED else ())}
    narrow = predicted_time(sphere, _FIRST) * (size / _FIRST) ** (-2 / (sphere.dim + 2))
    return found | {"at the predicted t": error(t), "at t ∝ N^(-2/(d+2))": error(narrow)}


def _best_factor(squares: Array) -> float:
    """Find the least of a parabola through the logarithms of the mean squared errors."""
    bend, slope, _ = np.polyfit(np.log(_FACTORS), np.log(squares.mean(axis=1)), 2)
    return float(np.exp(-slope / (2 * bend)))


@entry(
    "To first order in 1/N, the best t balances a bias b t against a variance v/(N t^(1+d/2)). It goes as "
    "N^(-2/(d+6)), and so does the error.",
    title="the best heat time, with its constant",
    formula=r"t_{best} = \left( \frac{(d + 2)\, v}{4 b^2 N} \right)^{2/(d+6)}, \quad v = \frac{\Vert \nabla "
    r"f \Vert^2}{(8\pi)^{d/2}\, p}",
    proof=functools.partial(fluctuations.variance, nu=0),
    source="After Singer",
    assumptions="Independent, uniform points of the circle and the sphere, f = xy, and a kernel normalised "
    "by rows alone.",
    long=True,
)
def best_heat_time(run: Run) -> Evidence:
    """At the predicted t the error must have a slope in N of at most -2/(d + 6), plus a margin of 0.06; with a t that
    falls as N^(-2/(d+2)) it must not. At 32,000 points, the t with the least error must be the predicted one
    ± 15%."""
    sizes = run.ladder(_FIRST, 6)
    for name, sphere, least in (("circle", Circle(), 48), ("S²", Sphere(), 24)):
        counts = [min(max(least, least * _SEARCHED // size), 160) for size in sizes]
        curves = run.replicate(f"best t {name}", functools.partial(_errors, sphere), sizes, counts)
        predicted, narrow, *tried = curves
        slope = -2 / (sphere.dim + 6)
        yield from rate(name, curves[predicted], slope, 0.06)
        yield must_miss(f"{name}, {narrow}", curves[narrow], slope, 0.06)
        batches = np.split(np.array([curves[factor].replicates[-1] for factor in tried]), 8, axis=1)
        best = Estimate.of_mean([_best_factor(batch) for batch in batches])
        yield judge.agrees(f"{name}: the best t over the predicted", best, 1, 0.15)
        yield rates(name, "N", "relative error", {case: curves[case] for case in (predicted, narrow)}, slope)
