"""Meshes that come close to a surface, and what does not follow from that."""

import numpy as np
from scipy import sparse
from scipy.spatial import ConvexHull

from beltrami._core.arrays import Array, Indices
from beltrami.convergence.claims.atlas import entry, rate, rates
from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.claims.controls import must_miss
from beltrami.convergence.claims.proofs import limits
from beltrami.convergence.inference import judge
from beltrami.estimators.spectra.spectrum import Spectrum
from beltrami.manifolds.shapes.sphere import Sphere

# The tangent of a facet's tilt in the limit, for n² bands on a cylinder of radius and height 1.
_BULGE = np.pi**2 / 2


def _facet(sides: int, bands: int, turn: float) -> dict[str, float]:
    """Measure one triangle of a lantern. All are congruent, whatever the ``turn``."""
    angles = turn + np.pi / sides * np.array([-1, 1, 0])
    corners = np.column_stack([np.cos(angles), np.sin(angles), [0, 0, 1 / bands]])
    doubled = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    return {
        "distance": 1 - float(np.linalg.norm(corners[:2, :2].mean(axis=0))),
        "tilt": float(np.arctan2(abs(doubled[2]), np.linalg.norm(doubled[:2]))),
        "area": float(sides * bands * np.linalg.norm(doubled) / (2 * np.pi)),
    }


@entry(
    "On Schwarz's lantern with n sides and n² bands, the points converge to the cylinder as n⁻², while the normals "
    "and the area do not converge to the cylinder's.",
    title="Schwarz's lantern",
    formula=r"A / A_{cylinder} \to \sqrt{1 + \pi^4 / 4}",
    source="After Schwarz",
    proof=limits.lantern,
    assumptions="A cylinder of radius and height 1. Nothing is random but the lantern's turn about its axis.",
    tests="mathematics",
)
def schwarz_lantern(run: Run) -> Evidence:
    """The distance from the cylinder must have a slope in n of at most -2, plus a margin of 0.1. At the largest n the
    facets' tilt must be arctan(π²/2) and the area √(1 + π⁴/4) times the cylinder's, both ± 1%. With n bands the area
    must miss that."""
    sizes = run.ladder(8, 5, factor=2)
    steep = run.replicate("lantern", lambda n, rng: _facet(n, n**2, rng.random()), sizes, 2)
    even = run.replicate("even lantern", lambda n, rng: _facet(n, n, rng.random()), sizes, 2)
    area = np.hypot(1, _BULGE)
    yield from rate("the points", steep["distance"], -2, variable="n")
    yield judge.agrees("the tilt", steep["tilt"].last, np.arctan(_BULGE), 0.01 * np.arctan(_BULGE))
    yield judge.agrees("the area", steep["area"].last, area, 0.01 * area)
    yield judge.control(judge.agrees("the area with n bands", even["area"].last, area, 0.01 * area))
    yield rates("The lantern", "n", "distance, tilt, and area over the cylinder's", steep, -2)


def _cotangent_laplacian(points: Array, faces: Indices) -> tuple[sparse.csr_array, Array]:
    """Give the operator, and the third of the area round each vertex by which it is divided."""
    opposite = points[np.roll(faces, 1, axis=1)] - points[np.roll(faces, -1, axis=1)]
    areas = np.linalg.norm(np.cross(opposite[:, 0], opposite[:, 1]), axis=1) / 2
    blocks = opposite @ opposite.mT / (4 * areas[:, None, None])
    places = (np.repeat(faces, 3, axis=1).ravel(), np.tile(faces, 3).ravel())
    masses = np.bincount(faces.ravel(), np.repeat(areas / 3, 3)).astype(float)
    return sparse.diags_array(-1 / masses) @ sparse.csr_array((blocks.ravel(), places)), masses


def _errors(size: int, rng: np.random.Generator) -> dict[str, float]:
    sphere = Sphere()
    f = sphere.function("x*y + z")
    sample = sphere.sample(size, rng=rng)
    operator, masses = _cotangent_laplacian(sample.points, ConvexHull(sample.points).simplices)
    estimate = operator @ f(sample)
    truth = f.laplacian(sample)
    values = Spectrum.of(operator, sample.points, 9).values
    return {
        "weak": abs(masses @ (f(sample) * estimate) / (sphere.volume * f.energy()) + 1),
        "spectral": float(np.mean(np.abs(values[1:] / sphere.eigenvalues(9)[1:] - 1))),
        "pointwise": np.abs(estimate - truth).mean() / np.abs(truth).mean(),
    }


@entry(
    "On irregular meshes the cotangent Laplacian converges weakly and spectrally, to O(h²), but not pointwise.",
    title="the senses in which the cotangent Laplacian converges",
    source="After Hildebrandt, Polthier and Wardetzky",
    assumptions="Delaunay meshes on independent points of the sphere, whose normals converge. h goes as 1/√N.",
    tests="mathematics",
)
def cotangent_senses(run: Run) -> Evidence:
    """The errors of the energy of xy + z and of the lowest eight positive eigenvalues must have a slope in N of at most
    -1, plus a margin of 0.15. The mean pointwise error must miss even a slope of -0.2, plus a margin of 0.1."""
    curves = run.replicate("cotangents", _errors, run.ladder(300, 4, factor=3), 8)
    for sense in ("weak", "spectral"):
        yield from rate(sense, curves[sense], -1, 0.15)
    yield must_miss("pointwise", curves["pointwise"], -0.2)
    yield rates("The cotangent Laplacian on S²", "N", "relative error", curves, -1)
