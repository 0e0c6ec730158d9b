"""What the normalisation of a kernel does to its limit."""

import functools

import numpy as np
from scipy.stats import special_ortho_group

from beltrami._core.limit import Limit
from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.controls import must_miss
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.proofs import limits
from beltrami.estimators.kernel.diffusion import DiffusionLaplacian
from beltrami.estimators.kernel.point_cloud import PointCloudLaplacian
from beltrami.manifolds.shapes.sphere import Circle, Sphere

_ORDER = 150  # of the quadrature
_TIMES = (0.08, 0.04, 0.02, 0.01, 0.005)
_NORMALIZATIONS = (0, 0.5, 1)


def _errors(sphere: Sphere, t: float, rng: np.random.Generator) -> dict[str, float]:
    nodes, volumes = sphere.quadrature(_ORDER)
    points = nodes.points @ special_ortho_group.rvs(sphere.ambient_dim, random_state=rng)
    f = sphere.function("x*y + x")
    law = sphere.density("2 + x")
    weights = volumes * law(points)
    estimates = {
        nu: DiffusionLaplacian(t, nu).fit(points, weights).laplacian(f(points)) for nu in _NORMALIZATIONS
    }
    pairs = {f"ν = {nu:g}": (estimates[nu], Limit(drift=2 * (1 - nu))) for nu in _NORMALIZATIONS}
    masses = (len(points) - 1) * PointCloudLaplacian(t).fit(points, weights).degrees_ + weights
    degrees = masses / (4 * np.pi * t) ** (sphere.dim / 2)
    pairs["unnormalised"] = (degrees * estimates[0], Limit(density_power=1, drift=2))
    pairs["ν = 0 with a drift of 1"] = (estimates[0], Limit(drift=1))
    root = np.sqrt(volumes)
    return {
        name: errors(root * estimate, root * f.apply_laplacian(limit, law)(points))["error"]
        for name, (estimate, limit) in pairs.items()
    }


@entry(
    "Dividing a Gaussian kernel by the degrees to the power ν gives the drift 2(1 - ν), with a bias of order t. "
    "The unnormalised Laplacian has the drift 2, and gains a factor p.",
    title="the drift of each normalisation",
    formula=r"L_\nu f = \Delta f + 2 (1 - \nu)\, \nabla \log p \cdot \nabla f + O(t)",
    proof=limits.normalization,
    source="After Coifman and Lafon; and Hein, Audibert and von Luxburg",
    assumptions="A smooth function and a smooth, positive density, on the circle and the sphere. The statement is "
    "about infinitely many points, for which a quadrature rule stands in, turned at random.",
)
def normalization_drift(run: Run) -> Evidence:
    """With p ∝ 2 + x, the relative error against each limit must have a slope in t of
    at least 1, less a margin of 0.2. For ν = 0, the error against a drift of 1 must not."""
    for name, sphere in (("circle", Circle()), ("S²", Sphere())):
        curves = run.replicate(f"normalization {name}", functools.partial(_errors, sphere), _TIMES, 4)
        *sound, wrong = curves
        for case in sound:
            yield from rate(f"{name}, {case}", curves[case], 1, 0.2, "t")
        yield must_miss(f"{name}, {wrong}", curves[wrong], 1, 0.2)
        yield rates(name, "t", "relative error", curves, 1)
