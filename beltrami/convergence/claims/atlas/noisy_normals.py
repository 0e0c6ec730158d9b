"""PCA normals under noise that does not shrink."""

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array
from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Estimate
from beltrami.manifolds.shapes.torus import Torus

_TORUS = Torus(2, 1)
_NOISE = 0.02
_SCORED = 300
_COUNT = 30
_OFF = 3  # times too wide


def _angle(points: Array, neighborhoods: list[list[int]], normals: Array) -> float:
    """Give the root mean square sine between the true normals and the least principal directions."""
    fitted = np.linalg.eigh([np.cov(points[members].T) for members in neighborhoods])[1][..., 0]
    return float(np.sqrt(np.mean(1 - np.vecdot(fitted, normals[: len(fitted)]) ** 2)))


def _errors(size: int, rng: np.random.Generator) -> dict[str, float]:
    sample = _TORUS.sample(size, rng=rng)
    normals = _TORUS.normals(sample)
    points = sample.points + _NOISE * rng.standard_normal((size, 1)) * normals
    tree = KDTree(points)
    radius = 2.5 * size ** (-1 / 6)
    found = {
        "r ∝ N^(-1/6)": tree.query_ball_point(points[:_SCORED], radius),
        "wider": tree.query_ball_point(points[: _SCORED // _OFF**2], _OFF * radius),
        f"{_COUNT} neighbours": tree.query(points[:_SCORED], _COUNT)[1],
    }
    return {name: _angle(points, members, normals) for name, members in found.items()}


@entry(
    "Under a fixed noise, PCA normals have a best radius, which balances curvature against noise. With a "
    "radius that shrinks slowly their error falls, and with a fixed number of neighbours it does not.",
    title="the best radius of PCA normals under noise",
    formula=r"\theta = O\left( \kappa r + \frac{\sigma}{r^2 \sqrt{N}} + \frac{\sigma^2}{r^2} \right)",
    expected="inconclusive",
    source="After Mitra and Nguyen",
    assumptions="Independent points of a torus, with noise of deviation 0.02 along the normal. Noise along the "
    "surface would leave a floor of κσ, since it moves the point whose normal is meant. The bound's last "
    "term does not vanish, but is small at these radii.",
    tests="mathematics",
)
def noisy_normals(run: Run) -> Evidence:
    """With r = 2.5 N^(-1/6) the error must have a slope in N of at most -1/6, which is that of the bound's first two
    terms, plus a margin of 0.04. With 30 neighbours it must not fall. At the largest size, both 30 neighbours and
    three times the radius must be worse."""
    curves = run.replicate("noisy normals", _errors, run.ladder(2000, 4), 12)
    chosen, wide, counted = curves
    yield judge.control(judge.falls(counted, curves[counted]))
    yield from rate(chosen, curves[chosen], -1 / 6, 0.04)
    for name in (wide, counted):
        ratios = curves[name].replicates[-1] / curves[chosen].replicates[-1]
        yield judge.at_least(f"{name}, over the error at r", Estimate.of_mean(ratios), 1)
    yield rates("PCA normals", "N", "sine of the angle", curves, -1 / 6)
