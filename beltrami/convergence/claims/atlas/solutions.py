"""What a kernel Laplacian gives when it is solved with, and not applied."""

import math

import numpy as np
from numpy.polynomial import legendre

from beltrami._core.arrays import Array
from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.controls import must_miss
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.inference import judge
from beltrami.estimators.equations.system import System
from beltrami.estimators.kernel.diffusion import DiffusionLaplacian
from beltrami.manifolds.shapes.hemisphere import Hemisphere
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.unit_cube.grids import midpoints

_TIMES = (4e-4, 2e-4, 1e-4, 5e-5, 2.5e-5)
_TERMS = 200  # of a Legendre series, whose remainder is then below 1e-5


def _narrow(points: Array) -> DiffusionLaplacian:
    """Give the kernel with t ∝ N^(-1/2), at which the variance of its values stays level on a surface."""
    return DiffusionLaplacian(0.5 / math.sqrt(len(points))).fit(points)


def _solved(laplacian: DiffusionLaplacian, source: Array) -> Array:
    """Solve u - Lu = source, with no condition at any boundary."""
    return System.of(laplacian.operator()).resolvent(1, residual=1e-5)(source)


def _on_the_sphere(size: int, rng: np.random.Generator) -> dict[str, float]:
    sphere = Sphere()
    f = sphere.function("x*y + z")
    sample = sphere.sample(size, rng=rng)
    values = f(sample)
    truth = f.laplacian(sample)
    narrow = _narrow(sample.points)
    wide = DiffusionLaplacian(0.25 * size**-0.25).fit(sample.points)
    return {
        "solution, t ∝ N^(-1/2)": errors(_solved(narrow, values - truth), values)["error"],
        "values, t ∝ N^(-1/2)": errors(narrow.laplacian(values), truth)["error"],
        "values, t ∝ N^(-1/4)": errors(wide.laplacian(values), truth)["error"],
    }


@entry(
    "On a surface, the solution of u - Lu = g with a Gaussian kernel converges as N^(-1/2) when t ∝ N^(-1/2). That is "
    "twice the best rate of the values Lf, which at this t do not converge at all: solving averages their noise out.",
    title="solutions converge faster than values",
    formula=r"\| u_N - u \| = O(t + (N t)^{-1} + N^{-1/2})",
    source="Our own, by the balance of bias and variance",
    assumptions="Uniform, independent points on the unit sphere, and a smooth solution. The bound is measured and not "
    "proved.",
)
def kernel_solutions(run: Run) -> Evidence:
    """For u = xy + z, the solution's relative error must have a slope in N of at most -1/2, plus a margin of 0.1. The
    error of the values must miss that, both at the same t and at t ∝ N^(-1/4), which is their best."""
    curves = run.replicate(
        "kernel solutions", _on_the_sphere, run.ladder(100, 4), [96, 96, 48, 16, 6][: 4 + run.full]
    )
    solution, *values = curves
    yield from rate(solution, curves[solution], -0.5)
    for name in values:
        yield must_miss(name, curves[name], -0.5)
    yield rates("A kernel Laplacian on S²", "N", "relative error", curves, -0.5)


def _neumann_solution(heights: Array) -> Array:
    """Give the solution of u - Δu = 3z on the hemisphere with ∂u/∂ν = 0, which is that of u - Δu = 3|z| on the
    sphere."""
    degrees = np.arange(_TERMS)
    nodes, weights = legendre.leggauss(_TERMS)
    z = (nodes + 1) / 2
    coefficients = (2 * degrees + 1) * (weights / 2 * 3 * z @ legendre.legvander(z, _TERMS - 1))
    coefficients[1::2] = 0
    return np.asarray(legendre.legval(heights, coefficients / (1 + degrees * (degrees + 1))))


def _on_the_interval(t: float, rng: np.random.Generator) -> dict[str, float]:
    x = midpoints(int(rng.integers(800, 900)))
    matrix = DiffusionLaplacian(t, dim=1).fit(x[:, None]).laplacian(np.eye(len(x)))
    solution = System.of(matrix).resolvent(1)(x)
    return errors(solution, x - np.sinh(x - 0.5) / np.cosh(0.5))


def _on_the_hemisphere(size: int, rng: np.random.Generator) -> dict[str, float]:
    points = Hemisphere().sample(size, rng=rng).points
    heights = points[:, 2]
    solution = _solved(_narrow(points), 3 * heights)
    return {
        "against Neumann's solution": errors(solution, _neumann_solution(heights))["error"],
        "against Dirichlet's solution": errors(solution, heights)["error"],
    }


@entry(
    "On a manifold with a boundary, a kernel Laplacian imposes Neumann's condition by itself: the solution of "
    "u - Lu = g tends to the one with ∂u/∂ν = 0, to within O(√t).",
    title="the boundary condition that a kernel imposes",
    formula=r"u_N \to u, \quad u - \Delta u = g, \quad \partial u / \partial \nu = 0",
    source="After Coifman and Lafon; and Singer and Wu",
    assumptions="A uniform density, and no point is told that it is near the boundary. The rate is about infinitely "
    "many points, for which a fine grid on the unit interval stands in. The hemisphere has independent points, and "
    "t ∝ N^(-1/2).",
)
def natural_neumann(run: Run) -> Evidence:
    """On the interval, with g = x, the relative error against Neumann's solution must have a slope in t of at least
    1/2, less a margin of 0.1. On the hemisphere, with g = 3z, it must fall as N grows, and the error against
    Dirichlet's solution, which is z, must not."""
    on_a_grid = run.replicate("natural condition on a grid", _on_the_interval, _TIMES, 3)["error"]
    yield from rate("interval", on_a_grid, 0.5, variable="t")
    yield rates("The interval", "t", "relative error", {"against Neumann's solution": on_a_grid}, 0.5)
    curves = run.replicate(
        "natural condition", _on_the_hemisphere, run.ladder(500, 3), [96, 32, 8, 4][: 3 + run.full]
    )
    neumann, dirichlet = curves
    yield judge.falls(f"hemisphere, {neumann}", curves[neumann])
    yield judge.control(judge.falls(f"hemisphere, {dirichlet}", curves[dirichlet]))
    yield rates("The hemisphere", "N", "relative error", curves, -0.25)
