"""The supremum in Proposition 3: the worst pair of a density and a function, at each size."""

import itertools

import numpy as np
from scipy import linalg

from beltrami._core.arrays import Array
from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, definition_2
from beltrami.convergence.inference import judge
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sphere import Sphere
from beltrami.plotting.panel import Panel

_SPHERE = Sphere(radius=2)
_SCHEDULE = Schedule.from_alpha(1, 2)
_MARGIN = 0.05  # as for each single pair
_TILT = 0.8  # of the steepest λ, which is 1 + 0.8 u·x/2 for a unit vector u
_DIRECTIONS = np.vstack(
    [np.eye(3), -np.eye(3), np.array([*itertools.product((-1, 1), repeat=3)]) / np.sqrt(3)]
)


@claim(
    "The energy converges uniformly: its error for the worst pair of λ and f tends to zero.",
    title="the worst case of Proposition 3",
    formula=r"\sup_{\lambda, \theta} \left| \int \Vert \nabla f_\theta \Vert^2 \lambda p\, dV - \frac{1}{N} \sum_i "
    r"f_\theta(z_i)\, L_{\lambda p} f_\theta(z_i)\, \lambda(z_i) \right| \to 0",
    source="Cerviño et al., the supremum of Proposition 3, with the weights of eq. 163",
    assumptions=f"{CLOSED_AND_SMOOTH} One uniform sample serves every λ, which enters as the weights of Algorithm 2.",
    group="laplacian",
    origin="paper",
    tests="both",
    expected="confirmed",
)
def energy_worst_case(run: Run) -> Evidence:
    """On the sphere of radius 2 and the paper's schedule with α = 1, Θ is every harmonic of degree 1 and 2 with unit
    energy, over which the supremum is an eigenvalue, and Λ is 1 + 0.4 u·x for 14 directions u. The worst error is at
    most the sum of two parts' worst. That of a sample mean of λ‖∇f‖² must have a slope in N of -1/2 ± 0.2. That of
    the Laplacian's energy against this mean must be 0 ± 0.05 by a line in t through the last three sizes, and must
    miss that without λ in the mean."""
    functions = _SPHERE.eigenfunctions(9)[1:]

    def products(points: Sample) -> Array:
        gradients = np.stack([f.gradient(points) for f in functions], axis=1)
        return gradients @ gradients.mT

    nodes, volumes = _SPHERE.quadrature(12)
    integrands = products(nodes) * (volumes / _SPHERE.volume)[:, None, None]

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample = _SPHERE.sample(size, rng=rng)
        values = np.column_stack([f(sample) for f in functions])
        terms = products(sample) / size
        worst: dict[str, float] = {}
        for tilt in _TILT * _DIRECTIONS / _SPHERE.radius:
            lam = 1 + sample.points @ tilt
            form = -(lam * values.T) @ definition_2(_SCHEDULE).fit(sample, lam).laplacian(values) / size
            mean = np.tensordot(lam, terms, 1)
            for name, miss in (
                ("sample mean", mean - np.tensordot(1 + nodes.points @ tilt, integrands, 1)),
                ("Laplacian", form - mean),
                ("without λ", form - terms.sum(axis=0)),
            ):
                largest = np.abs(linalg.eigvalsh((miss + miss.T) / 2, integrands.sum(axis=0))).max()
                worst[name] = max(worst.get(name, 0), largest)
        return worst

    sizes = run.ladder(4000, 4, factor=3)
    measured = run.replicate("worst case", measure, sizes, [max(4, 48_000 // size) for size in sizes])
    yield judge.agrees("the sample mean's slope", measured.pop("sample mean").slope(), -1 / 2, 0.2)
    curves = {name: curve.against([_SCHEDULE(size) for size in sizes]) for name, curve in measured.items()}
    limits = {name: curve[-3:].limit(1) for name, curve in curves.items()}
    yield judge.agrees("the Laplacian, at t = 0", limits["Laplacian"], 0, _MARGIN)
    yield judge.control(judge.agrees("without λ, at t = 0", limits["without λ"], 0, _MARGIN))
    series = [
        *(curve.series(name) for name, curve in curves.items()),
        curves["Laplacian"].guide("slope 1", 1),
    ]
    yield Panel("The worst error over Λ and Θ", "t", "error", series)
