"""Does the quadratic form tend to the Dirichlet energy?"""

import numpy as np

from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim, misprint
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, WHOLE_POWERS, definition_2, extrapolation
from beltrami.convergence.claims.proofs import energies
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.shapes.torus import Torus

_SCHEDULE = Schedule.from_alpha(1, 2)
_MARGIN = 0.03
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


def _at_points_from_p(
    run: Run, manifold: Manifold, formula: str, weight: str, density: str, cloud_from: str
) -> dict[str, Curve]:
    """Measure the mean of f·Lf·λ over points from p, with L built on other points, from the density ``cloud_from``.

    Each curve is that mean over one candidate for its limit.
    """
    f = manifold.function(formula)
    lam = manifold.density(weight)
    p = manifold.density(density)
    integrand = f.dot_gradient(f).expression * lam.shape.expression * p.shape.expression
    integrals = {
        "printed": f.energy(lam),
        # Against a volume of total 1, λ is larger by the true total: in the sum, but not in λ dV.
        "normalised": f.energy(lam) / manifold.volume,
        "with p": manifold.integrate(integrand) / (lam.mass * p.mass),
    }

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        cloud = manifold.sample(size, cloud_from, rng, sampling="quasi-random")
        z = manifold.sample(size, p, rng, sampling="quasi-random")
        applied = -definition_2(_SCHEDULE).fit(cloud).laplacian(f(cloud), z.points, f(z))
        total = np.mean(f(z) * applied * lam(z))
        return {name: total / integral for name, integral in integrals.items()}

    sizes = run.ladder(2000, 4)
    replicates = [max(4, 120_000 // size) for size in sizes]
    curves = run.replicate(f"from p {manifold} {density} {cloud_from}", measure, sizes, replicates)
    return {name: curve.against([_SCHEDULE(size) for size in sizes]) for name, curve in curves.items()}


_UNIFORM_P = (Sphere(radius=2), "z", "4 + z", "1", "4 + z")
_UNEVEN_P = (Sphere(radius=2), "z + 2", "4 + z", "4 - z", "4 + z")


def _read_with_points_from_p(run: Run) -> Evidence:
    uniform = run.shared(_at_points_from_p, *_UNIFORM_P)
    uneven = run.shared(_at_points_from_p, *_UNEVEN_P)

    def reaches_one(case: str, ratio: Curve) -> Finding:
        return judge.tends_to(f"sphere, λ ∝ 4 + z, {case}", ratio, 1, _MARGIN, WHOLE_POWERS)

    yield judge.reading(energies.FROM_P, reaches_one("f = z, uniform p", uniform["printed"]))
    yield judge.reading(
        energies.FROM_P + energies.TOTAL_1, reaches_one("f = z + 2, p ∝ 4 - z", uneven["normalised"])
    )
    yield judge.aside(reaches_one("f = z, uniform p, dV of total 1", uniform["normalised"]))


@misprint(
    corrected={
        "title": "the energy without the factor λ(zᵢ), for points from λ",
        "statement": "If the zᵢ are the samples from λ, they carry that weight already, and the mean of f·Lf "
        "alone tends to the Dirichlet energy weighted by λ, for each smooth f and λ on a closed manifold, on the "
        "paper's schedule.",
        "formula": r"\frac{1}{N} \sum_i f(z_i)\, L f(z_i) \ \to\ \int \Vert \nabla f \Vert^2 \lambda \, dV",
        "proof": energies.from_lambda,
    },
    printed={
        "title": "the weights in the energy of Proposition 3 (eq. 15)",
        "statement": "The mean of f·Lf·λ over the points zᵢ tends to the Dirichlet energy weighted by λ.",
        "formula": r"\frac{1}{N} \sum_i f(z_i)\, L f(z_i)\, \lambda(z_i) \to \int \Vert \nabla f \Vert^2 "
        r"\lambda\, dV",
        "proof": energies.printed_weights,
        "severity": "result",
    },
    source="Cerviño et al., Proposition 3, eq. 15",
    group="laplacian",
    tests="both",
    assumptions=f"{CLOSED_AND_SMOOTH} The proposition does not say where the zᵢ come from: Definition 2 samples λ, "
    "and section 2 and eq. 163 sample p, which need not be uniform. Nor is dV defined: it may be the Riemannian "
    "volume, or that volume scaled to a total of 1. The proof calls eq. 163 an equivalent statement, but its "
    "integral has a factor p that eq. 15 lacks. It is more than a misprint, since Definition 2 and eq. 86 to 162 all "
    "take λ for a density against volume, so that no one change of a symbol mends both the statement and its proof.",
)
def energy(run: Run, printed: bool) -> Evidence:
    """On the paper's schedule with α = 1, the sum divided by ∫‖∇f‖²λ must tend to 1 ± 0.03 when it is extrapolated
    to t = 0. With the zᵢ from λ there are twelve pairs of f and λ, on the sphere of radius 2 and the torus of radii
    3 and 1.5, and the worst decides. The printed form is also read with the zᵢ from p, for either volume. Beside
    that stands the special case in which it holds: a uniform p, and a volume of total 1."""
    panels: dict[str, dict[str, Curve]] = {"sphere": {}, "torus": {}}
    for name, manifold, density, formulas in _FAMILY:
        curves = run.shared(_ratios, manifold, density, formulas)
        for formula in formulas:
            label = f"f = {formula}, λ ∝ {density or 1}"
            panels[name][label] = curves[f"{'printed' if printed else 'corrected'} {formula}"]
            finding = judge.tends_to(f"{name}, {label}", panels[name][label], 1, _MARGIN, WHOLE_POWERS)
            yield judge.reading(energies.FROM_LAMBDA, finding) if printed else finding
    if printed:
        yield from _read_with_points_from_p(run)
    else:
        yield Gist(
            "The sum that should give ∫‖∇f‖²λ counts the weight λ twice, if the points come from λ. If they come from "
            "p, the integral lacks p, and L must be built on λp. So mended, it holds for each smooth f and λ."
        )
    yield from (extrapolation(name, "sum / ∫‖∇f‖²λ", curves, 1) for name, curves in panels.items())


@claim(
    "If the zᵢ come from p, the factor λ(zᵢ) is right and the integral needs p, as eq. 163 has it. Unless p is "
    "uniform, L must then be built on samples from λp. That holds for each smooth f, λ and p on a closed manifold, "
    "on the paper's schedule.",
    title="the energy with p in the integral, for points from p (eq. 163)",
    formula=r"\frac{1}{N} \sum_i f(z_i)\, L_{\lambda p} f(z_i)\, \lambda(z_i) \to \int \Vert \nabla f \Vert^2 "
    r"\lambda p\, dV",
    source="Cerviño et al., Proposition 3, eq. 15, corrected after eq. 163",
    assumptions=CLOSED_AND_SMOOTH,
    group="laplacian",
    origin="ours",
    tests="both",
    amends="energy-printed",
    proof=energies.from_p,
    expected="confirmed",
)
def energy_from_p(run: Run) -> Evidence:
    """On quasi-random points of the sphere of radius 2 and the paper's schedule with α = 1, the sum divided by
    ∫‖∇f‖²λp must tend to 1 ± 0.03. Under an uneven p, an L built on samples from λ alone must miss that."""
    cases = {
        "uniform p": _UNIFORM_P,
        "p ∝ 4 - z, L from λp": (*_UNEVEN_P[:-1], "(4 + z) * (4 - z)"),
        "p ∝ 4 - z, L from λ": _UNEVEN_P,
    }
    curves = {name: run.shared(_at_points_from_p, *case)["with p"] for name, case in cases.items()}
    *sound, wrong = (judge.tends_to(name, curve, 1, _MARGIN, WHOLE_POWERS) for name, curve in curves.items())
    yield from sound
    yield judge.control(wrong)
    yield extrapolation("λ ∝ 4 + z", "sum / ∫‖∇f‖²λp", curves, 1)
