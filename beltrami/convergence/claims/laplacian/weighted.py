"""The energy that Algorithm 2 needs: samples from p, weighted by λ."""

import numpy as np
import sympy

from beltrami._core.limit import Limit
from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, WHOLE_POWERS, definition_2, extrapolation
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.manifolds.calculus import Calculus
from beltrami.manifolds.ellipsoid import Ellipsoid
from beltrami.manifolds.flat import Disk
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sphere import Sphere
from beltrami.manifolds.torus import Torus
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
    source="Cerviño et al., Algorithm 2 and eq. 163",
    title="the limit of Algorithm 2's penalty (eq. 163)",
    assumptions=f"{CLOSED_AND_SMOOTH} The paper does not spell out its operator for λp, and weighting every sum is "
    "our reading. The sum over pairs, which the shipped solver uses, is our own form.",
    group="laplacian",
    origin="paper",
    tests="both",
    expected="confirmed",
)
def energy_weighted(run: Run) -> Evidence:
    """On the paper's schedule with α = 1, each sum divided by the integral must tend to 1 ± 0.05 at t = 0."""
    for name, manifold, formula, weight, density in (
        ("sphere", Sphere(radius=2), "z + z**2/4", "1 + z/3", "4 + x"),
        ("torus", Torus(3, 1.5), "x + x**2/10", "1 + x/6", "4 + z"),
    ):
        curves = _ratios(run, manifold, formula, weight, density)
        label = f"{name}, λ = {weight}, p ∝ {density}"
        for form, curve in curves.items():
            yield judge.tends_to(f"{label}: {form}", curve, 1, 0.05, WHOLE_POWERS)
        yield extrapolation(label, "sum / integral", curves, 1)


@claim(
    "The mean of f·λ·Lf is an energy even if L is not rebuilt from λ. (It tends to ∫λ‖∇f‖²p + ∫f∇λ·∇f p, "
    "which changes when a constant is added to f, and has no lower bound.)",
    formula=r"\frac{1}{N} \sum_i f_i \lambda_i (L_p f)_i \geq 0",
    source="Ours: a tempting shortcut in Algorithm 2, which no paper takes",
    title="a shortcut that leaves λ out of Algorithm 2's Laplacian",
    assumptions="A smooth, positive λ and a uniform p on the sphere.",
    group="laplacian",
    origin="ours",
    tests="both",
    expected="refuted",
)
def penalty_unweighted(run: Run) -> Evidence:
    """On S² with λ = 1 + z/2, the sum must not be negative for f = z - 5, and must be the same as for f = z,
    to within 0.05. The rebuilt Laplacian is put to the same test, for comparison."""
    shifts = np.array([-5.0, -2.5, 0, 2.5])

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        points, sums = Sphere().sample(size, rng=rng).points, dict[str, float]()
        lam, z = 1 + points[:, 2] / 2, points[:, 2]
        for name, weights in (("not rebuilt", None), ("rebuilt", lam)):
            applied = -lam * definition_2(_SCHEDULE).fit(points, weights).laplacian(z)
            sums |= {f"{name} {shift}": np.mean((z + shift) * applied) for shift in shifts}
            sums[name] = shifts[0] * applied.mean()
        return sums

    curves, series = run.replicate("penalty", measure, [8000], 6), []
    for name in ("not rebuilt", "rebuilt"):
        findings = (
            judge.at_least(f"{name}: f = z - 5", curves[f"{name} {shifts[0]}"].last, 0),
            judge.agrees(f"{name}: change from f = z", curves[name].last, 0, 0.05),
        )
        yield from map(judge.aside, findings) if name == "rebuilt" else findings
        series.append(Series(name, shifts, [curves[f"{name} {shift}"].means[0] for shift in shifts]))
    yield Panel("f = z + c", "c", "mean of f·λ·Lf", series, False, False)


@claim(
    "The weighted Dirichlet energy is minus the integral of f times its weighted Laplacian, where the "
    "manifold is closed or f vanishes on the boundary.",
    formula=r"\int \Vert \nabla f \Vert^2 \lambda\, dV = -\int f\, (\Delta f + \nabla \log\lambda \cdot "
    r"\nabla f)\, \lambda\, dV",
    source="Cerviño et al., eq. 162, with the sign that eq. 163 gives it",
    title="Green's identity with a weight (eq. 162)",
    assumptions="Smooth f and λ. On the disk, f vanishes on the boundary.",
    group="laplacian",
    origin="paper",
    tests="mathematics",
    expected="confirmed",
)
def green_identity(run: Run) -> Evidence:
    """For arbitrary f and λ, and an arbitrary lift from derivatives to gradients, SymPy must show that the
    integrands differ by the divergence of fλ∇f. By quadrature, the ratio of the integrals must be 1 ±
    1e-7, and must miss that without the term in ∇log λ."""
    u = sympy.symbols("u v")
    f, lam, *entries = (sympy.Function(name)(*u) for name in ("f", "λ", *"abcdeg"))
    anywhere = Calculus(u, sympy.zeros(3, 1), sympy.Matrix(3, 2, entries))
    slope = anywhere.gradient(f)
    weighted = anywhere.divergence(slope) + anywhere.gradient(sympy.log(lam)).dot(slope)
    yield judge.identity(
        "any surface", (slope.dot(slope) + f * weighted) * lam, anywhere.divergence(f * lam * slope)
    )
    for manifold in (Sphere(), Torus(), Ellipsoid(), Disk()):
        g = manifold.function("(1 + x*y + sin(x))" + " * (1 - x**2 - y**2)" * (manifold.boundary is not None))
        (nodes, weights), law = manifold.quadrature(48), manifold.density("exp(x/2)")
        integral = weights @ (g(nodes) * g.apply_laplacian(Limit(drift=1), law)(nodes) * law(nodes))
        yield judge.agrees(f"{manifold}, λ ∝ exp(x/2)", -float(integral) / g.energy(law), 1, 1e-7)
        undrifted = weights @ (g(nodes) * g.laplacian(nodes) * law(nodes))
        yield judge.control(
            judge.agrees(f"{manifold}, with Δf alone", -float(undrifted) / g.energy(law), 1, 1e-7)
        )
