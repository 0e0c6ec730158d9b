"""Does the quadratic form tend to the Dirichlet energy?"""

import numpy as np

from beltrami._core.schedule import Schedule
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim
from beltrami.convergence.claims.laplacian import definition_2
from beltrami.convergence.curve import Curve
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sphere import Sphere
from beltrami.manifolds.torus import Torus
from beltrami.plotting.panel import Panel, Series

_SCHEDULE = Schedule.from_alpha(1, 2)
_FAMILY = (
    ("sphere", Sphere(radius=2), None, ("z", "x*y", "exp(x/2)")),
    ("sphere", Sphere(radius=2), "4 + z", ("z", "x*y", "exp(x/2)")),
    ("torus", Torus(3, 1.5), None, ("x", "z", "x*y")),
    ("torus", Torus(3, 1.5), "6 + x", ("x", "z", "x*y")),
)
_RULE = """On the paper's schedule with α = 1, for each of twelve pairs of f and λ on the sphere of radius 2 and
the torus of radii 3 and 1.5, the sum divided by ∫‖∇f‖²λ must tend to 1 ± 0.05 when it is
extrapolated to t = 0. The worst pair decides."""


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


def _judge(run: Run, form: str) -> Evidence:
    panels: dict[str, list[Series]] = {"sphere": [], "torus": []}
    for name, manifold, density, formulas in _FAMILY:
        curves = run.shared(_ratios, manifold, density, formulas)
        for formula in formulas:
            curve, label = curves[f"{form} {formula}"], f"f = {formula}, λ ∝ {density or 1}"
            yield judge.tends_to(f"{name}, {label}", curve, 1, 0.05)
            times = np.linspace(0, curve.x[0], 20)
            parabola = np.polyval(np.polyfit(curve.x, curve.means, 2), times)
            panels[name] += [curve.series(label, "points"), Series("", times, parabola, style="fit")]
    for name, series in panels.items():
        claimed = Series("claimed limit", [0, curve.x[0]], [1, 1], style="guide")
        yield Panel(f"Extrapolation to t = 0: {name}", "t", "sum / ∫‖∇f‖²λ", [*series, claimed], False, False)


@claim(
    "For samples from λ, the mean of f·Lf tends to the Dirichlet energy weighted by λ.",
    formula=r"\frac{1}{N} \sum_i f(z_i)\, L f(z_i) \ \to\ \int \Vert \nabla f \Vert^2 \lambda \, dV",
    source="Cerviño et al., Proposition 3, corrected",
    rule=_RULE,
    group="laplacian",
    expected="confirmed",
)
def energy(run: Run) -> Evidence:
    return _judge(run, "corrected")


@claim(
    "The same holds with a further factor λ(z_i) in the sum. (The samples already carry that weight, so this "
    "counts it twice: the sum tends to ∫λ²‖∇f‖² + ∫λf∇λ·∇f.)",
    formula=r"\frac{1}{N} \sum_i f(z_i)\, L f(z_i)\, \lambda(z_i) \ \to\ \int \Vert \nabla f \Vert^2 \lambda \, dV",
    source="Cerviño et al., eq. 15, as printed",
    rule=_RULE,
    group="laplacian",
    expected="refuted",
)
def energy_printed(run: Run) -> Evidence:
    return _judge(run, "printed")
