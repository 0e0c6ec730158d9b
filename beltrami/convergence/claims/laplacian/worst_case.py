"""The supremum in Proposition 3: the worst pair of a density and a function, at each size."""

import itertools

import numpy as np
from scipy import linalg

from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, WHOLE_POWERS, definition_2, extrapolation
from beltrami.convergence.inference import judge
from beltrami.manifolds.shapes.sphere import Sphere

_SPHERE = Sphere(radius=2)
_SCHEDULE = Schedule.from_alpha(1, 2)
_MARGIN = 0.03
_TILT = 0.8  # of the steepest λ, which is 1 + 0.8 u·x/2 for a unit vector u
_DIRECTIONS = np.vstack(
    [np.eye(3), -np.eye(3), np.array([*itertools.product((-1, 1), repeat=3)]) / np.sqrt(3)]
)


@claim(
    "Over a family of densities and a space of functions, the energy's error for the worst pair tends to zero.",
    title="the worst case of the energy over one family",
    formula=r"\sup_{\lambda, \theta} \left| \int \Vert \nabla f_\theta \Vert^2 \lambda p\, dV - \frac{1}{N} \sum_i "
    r"f_\theta(z_i)\, L_{\lambda p} f_\theta(z_i)\, \lambda(z_i) \right| \to 0",
    source="After Cerviño et al., the supremum of Proposition 3, with corrected weights",
    assumptions=f"{CLOSED_AND_SMOOTH} One evenly spread sample serves every λ, which enters as the weights of "
    "Algorithm 2. The family is finite, so this says nothing about the paper's infinite one.",
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def energy_worst_case(run: Run) -> Evidence:
    """On quasi-random points of the sphere of radius 2 and the paper's schedule with α = 1, Θ is every harmonic of
    degree 1 and 2 with unit energy, over which the supremum is an eigenvalue, and Λ is 1 + 0.4 u·x for 14 directions
    u. Extrapolated to t = 0, the least and the greatest signed error must be 0 ± 0.03. Without λ in the
    integral the greatest must miss that."""
    functions = _SPHERE.eigenfunctions(9)[1:]
    nodes, volumes = _SPHERE.quadrature(12)
    gradients = np.stack([f.gradient(nodes) for f in functions], axis=1)
    integrands = gradients @ gradients.mT * (volumes / _SPHERE.volume)[:, None, None]
    unweighted = integrands.sum(axis=0)

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample = _SPHERE.sample(size, rng=rng, sampling="quasi-random")
        values = np.column_stack([f(sample) for f in functions])
        errors: dict[str, list[float]] = {}
        for tilt in _TILT * _DIRECTIONS / _SPHERE.radius:
            lam = 1 + sample.points @ tilt
            form = -(lam * values.T) @ definition_2(_SCHEDULE).fit(sample, lam).laplacian(values) / size
            weighted = np.tensordot(1 + nodes.points @ tilt, integrands, 1)
            for name, integral in (("with λ", weighted), ("without λ", unweighted)):
                misses = linalg.eigvalsh((form + form.T) / 2 - integral, unweighted)
                errors.setdefault(name, []).extend(misses)
        sound, wrong = errors.values()
        return {"the least": min(sound), "the greatest": max(sound), "without λ": max(wrong)}

    sizes = run.ladder(1000, 4)
    measured = run.replicate("worst case", measure, sizes, [max(3, 24_000 // size) for size in sizes])
    curves = {name: curve.against([_SCHEDULE(size) for size in sizes]) for name, curve in measured.items()}
    *sound, wrong = (judge.tends_to(name, curve, 0, _MARGIN, WHOLE_POWERS) for name, curve in curves.items())
    yield from sound
    yield judge.control(wrong)
    yield extrapolation("The worst error over Λ and Θ", "error", curves, 0)
