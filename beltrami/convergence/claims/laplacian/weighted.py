"""The energy that Algorithm 2 needs: samples from p, weighted by λ."""

import numpy as np

from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim, misprint
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, WHOLE_POWERS, definition_2, extrapolation
from beltrami.convergence.claims.proofs import energies
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve, Estimate
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.ellipsoid import Ellipsoid
from beltrami.manifolds.shapes.flat import Disk
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.shapes.torus import Torus
from beltrami.plotting.panel import Panel, Series

_SCHEDULE = Schedule.from_alpha(1, 2)


def _ratios(run: Run, manifold: Manifold, formula: str, weight: str, density: str) -> dict[str, Curve]:
    f, lam, law = manifold.function(formula), manifold.function(weight), manifold.density(density)
    integrand = manifold.function(f.dot_gradient(f).expression * lam.expression)
    exact = manifold.integrate(integrand.expression * law.shape.expression) / law.mass

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample = manifold.sample(size, law, rng)
        values, weights = f(sample), lam(sample)
        cloud = definition_2(_SCHEDULE).fit(sample, weights)
        noise = integrand(sample).mean() - exact  # has mean zero, and is most of the sums' own noise
        sums = {
            "mean of f·λ·Lf": -np.mean(values * weights * cloud.laplacian(values)),
            "sum over pairs": cloud.energy(values),
        }
        return {form: (total - noise) / exact for form, total in sums.items()}

    sizes = run.ladder(2000, 4)
    curves = run.replicate(f"weighted {manifold}", measure, sizes, [max(4, 60_000 // size) for size in sizes])
    return {name: curve.against([_SCHEDULE(size) for size in sizes]) for name, curve in curves.items()}


@claim(
    "For samples from p, with λ weighting each point in every sum of Definition 2, the mean of f·λ·Lf "
    "tends to the energy weighted by λp. So does the symmetric sum over pairs, which is never negative.",
    formula=r"\frac{1}{N} \sum_i f_i \lambda_i (L_{\lambda p} f)_i, \ \ \frac{1}{2N^2} \sum_{ij} \lambda_i "
    r"\lambda_j W_{ij} (f_i - f_j)^2 \ \to\ \int \Vert \nabla f \Vert^2 \lambda p \, dV",
    source="After Cerviño et al., Algorithm 2 and eq. 163",
    proof=energies.from_p,
    title="the limit of Algorithm 2's penalty",
    assumptions=f"{CLOSED_AND_SMOOTH} The paper does not spell out its operator for λp, and weighting every sum is "
    "our reading. The sum over pairs, which the shipped solver uses, is our own form.",
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def energy_weighted(run: Run) -> Evidence:
    """On the paper's schedule with α = 1, each sum divided by the integral must tend to 1 ± 0.03 at t = 0."""
    for name, manifold, formula, weight, density in (
        ("sphere", Sphere(radius=2), "2 + z + z**2/4", "1 + z/3", "4 + x"),
        ("torus", Torus(3, 1.5), "x + x**2/10", "1 + x/6", "4 + z"),
    ):
        curves = _ratios(run, manifold, formula, weight, density)
        label = f"{name}, λ = {weight}, p ∝ {density}"
        for form, curve in curves.items():
            yield judge.tends_to(f"{label}: {form}", curve, 1, 0.03, WHOLE_POWERS)
        yield extrapolation(label, "sum / integral", curves, 1)


@claim(
    "If L is not rebuilt from λ, the mean of f·λ·Lf is no energy. It changes when a constant is added to f, and can "
    "be negative.",
    formula=r"\frac{1}{N} \sum_i f_i \lambda_i (L_p f)_i \to \int (\lambda \Vert \nabla f \Vert^2 + f\, \nabla "
    r"\lambda \cdot \nabla f)\, p\, dV",
    proof=energies.not_rebuilt,
    source="Ours: a tempting shortcut in Algorithm 2, which no paper takes",
    title="a shortcut that leaves λ out of Algorithm 2's Laplacian",
    assumptions="A smooth, positive λ and a uniform p on the sphere.",
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def penalty_unweighted(run: Run) -> Evidence:
    """On 8,000 points of S² with λ = 1 + z/2, the sum must be negative for f = z - 5. With the rebuilt Laplacian it
    must not."""
    shifts = np.array([-5.0, -2.5, 0, 2.5])

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        points, sums = Sphere().sample(size, rng=rng).points, dict[str, float]()
        lam, z = 1 + points[:, 2] / 2, points[:, 2]
        for name, weights in (("not rebuilt", None), ("rebuilt", lam)):
            applied = -lam * definition_2(_SCHEDULE).fit(points, weights).laplacian(z)
            sums |= {f"{name} {shift}": np.mean((z + shift) * applied) for shift in shifts}
        return sums

    curves, series = run.replicate("penalty", measure, [8000], 6), []
    for name in ("not rebuilt", "rebuilt"):
        negated = Estimate.of_mean(-curves[f"{name} {shifts[0]}"].replicates[0])
        finding = judge.at_least(f"{name}: minus the sum for f = z - 5", negated, 0)
        yield judge.control(finding) if name == "rebuilt" else finding
        series.append(Series(name, shifts, [curves[f"{name} {shift}"].means[0] for shift in shifts]))
    yield Panel("f = z + c", "c", "mean of f·λ·Lf", series, False, False)


@misprint(
    corrected={
        "title": "Green's identity with its minus sign",
        "statement": "With Δ = div grad the identity needs a minus, which eq. 163 has.",
        "formula": r"-\int f\, (\Delta f + \nabla \lambda \cdot \nabla f / \lambda)\, \lambda\, dV = "
        r"\int \Vert \nabla f \Vert^2 \lambda\, dV",
        "proof": energies.green,
    },
    printed={
        "title": "the sign in Green's identity (eq. 162)",
        "statement": "The integral of f times its weighted Laplacian is the weighted Dirichlet energy.",
        "formula": r"\int f\, (\Delta f + \nabla \lambda \cdot \nabla f / \lambda)\, \lambda\, dV = "
        r"\int \Vert \nabla f \Vert^2 \lambda\, dV",
        "proof": energies.printed_green,
        "severity": "misprint",
    },
    source="Cerviño et al., eq. 162",
    assumptions="Smooth f and λ, on a closed manifold or with f = 0 on the boundary. The line before eq. 162 defines "
    "the weighted Laplacian, and the paper uses both signs of Δ.",
    group="laplacian",
    tests="mathematics",
)
def green_identity(run: Run, printed: bool) -> Evidence:
    """By quadrature on four shapes with λ ∝ exp(x/2), the ratio of the two sides must be 1 ± 1e-7."""
    for manifold in (Sphere(), Torus(), Ellipsoid(), Disk()):
        g = manifold.function("(1 + x*y + sin(x))" + " * (1 - x**2 - y**2)" * (manifold.boundary is not None))
        nodes, weights = manifold.quadrature(48)
        law = manifold.density("exp(x/2)")
        measure = weights * g(nodes) * law(nodes) / g.energy(law)
        plain = float(measure @ g.laplacian(nodes))
        drift = float(measure @ g.weighted_laplacian(nodes, law)) - plain
        if not printed:
            yield judge.agrees(str(manifold), -(plain + drift), 1, 1e-7)
            continue
        for name, sign in energies.SIGN_READINGS.items():
            yield judge.reading(name, judge.agrees(str(manifold), sign * plain + drift, 1, 1e-7))
