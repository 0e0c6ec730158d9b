"""Does the quadratic form tend to the Dirichlet energy?"""

import numpy as np

from beltrami._core.schedule import Schedule
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, misprint
from beltrami.convergence.claims.laplacian import definition_2, extrapolation
from beltrami.convergence.curve import Curve
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sphere import Sphere
from beltrami.manifolds.torus import Torus

_SCHEDULE = Schedule.from_alpha(1, 2)
_FAMILY = (
    ("sphere", Sphere(radius=2), None, ("z", "x*y", "exp(x/2)")),
    ("sphere", Sphere(radius=2), "4 + z", ("z", "x*y", "exp(x/2)")),
    ("torus", Torus(3, 1.5), None, ("x", "z", "x*y")),
    ("torus", Torus(3, 1.5), "6 + x", ("x", "z", "x*y")),
)


def _ratios(run: Run, manifold: Manifold, density: str | None, formulas: tuple[str, ...]) -> dict[str, Curve]:
    law, functions = manifold.density(density), [manifold.function(formula) for formula in formulas]
    energies = np.array([f.energy(law) for f in functions])
    slopes = [f.dot_gradient(f) for f in functions]

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample = manifold.sample(size, law, rng)
        values = np.column_stack([f(sample) for f in functions])
        terms = -values * definition_2(_SCHEDULE).fit(sample).laplacian(values)
        # This has mean zero and carries most of the sampling noise, so taking it away sharpens both sums.
        noise = np.array([slope(sample).mean() for slope in slopes]) - energies
        sums = {"corrected": terms.mean(axis=0), "printed": law(sample) @ terms / size}
        return {
            f"{form} {formula}": ratio
            for form, total in sums.items()
            for formula, ratio in zip(formulas, (total - noise) / energies, strict=True)
        }

    sizes = run.ladder(2000, 4)
    curves = run.replicate(f"energy {manifold} {law}", measure, sizes, [max(4, 100_000 // n) for n in sizes])
    return {name: curve.against([_SCHEDULE(size) for size in sizes]) for name, curve in curves.items()}


@misprint(
    corrected={
        "statement": "For samples from λ, the mean of f·Lf tends to the Dirichlet energy weighted by λ.",
        "formula": r"\frac{1}{N} \sum_i f(z_i)\, L f(z_i) \ \to\ \int \Vert \nabla f \Vert^2 \lambda \, dV",
    },
    printed={
        "statement": "The same holds with a further factor λ(z_i) in the sum. (The samples already carry "
        "that weight, so this counts it twice: the sum tends to ∫λ²‖∇f‖² + ∫λf∇λ·∇f.)",
        "formula": r"\frac{1}{N} \sum_i f(z_i)\, L f(z_i)\, \lambda(z_i) \to \int \Vert \nabla f \Vert^2 "
        r"\lambda\, dV",
    },
    source="Cerviño et al., Proposition 3, eq. 15",
    group="laplacian",
)
def energy(run: Run, printed: bool) -> Evidence:
    """On the paper's schedule with α = 1, for each of twelve pairs of f and λ on the sphere of radius 2 and
    the torus of radii 3 and 1.5, the sum divided by ∫‖∇f‖²λ must tend to 1 ± 0.05 when it is extrapolated to
    t = 0. The worst pair decides."""
    panels: dict[str, dict[str, Curve]] = {"sphere": {}, "torus": {}}
    for name, manifold, density, formulas in _FAMILY:
        curves = run.shared(_ratios, manifold, density, formulas)
        for formula in formulas:
            label = f"f = {formula}, λ ∝ {density or 1}"
            panels[name][label] = curves[f"{'printed' if printed else 'corrected'} {formula}"]
            yield judge.tends_to(f"{name}, {label}", panels[name][label], 1, 0.05)
    yield from (extrapolation(name, "sum / ∫‖∇f‖²λ", curves, 1) for name, curves in panels.items())
