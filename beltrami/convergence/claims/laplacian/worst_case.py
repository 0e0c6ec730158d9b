"""The supremum in Proposition 3: the worst function for each density, at each size."""

from scipy.sparse.linalg import LinearOperator

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Run, claim
from beltrami.convergence.claims.laplacian import CLOSED_AND_SMOOTH, WHOLE_POWERS, definition_2, extrapolation
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.quantities.energy import Energy
from beltrami.convergence.studies.worst import probe_for
from beltrami.convergence.studies.worst_probe import GREATEST, LEAST, WorstCaseProbe
from beltrami.manifolds.shapes.sphere import Sphere

_SPHERE = Sphere(radius=2)
_SCHEDULE = Schedule.from_alpha(1, 2)
_MARGIN = 0.03
_DENSITIES = ("1", "5 + 2*z")
_WITHOUT_LAMBDA = Limit(scale=1 / _SPHERE.volume, density_power=-1)


def _operator(points: Array) -> LinearOperator:
    """Give Definition 2 as a matrix, whose energy is the mean of f·Lf."""
    apply = definition_2(_SCHEDULE).fit(points).laplacian
    return LinearOperator((len(points),) * 2, apply, matmat=apply, dtype=float)


def _signed_errors(run: Run, density: str, limit: Limit | None = None) -> dict[str, Curve]:
    """Measure the least and the greatest relative error of the energy over Θ, against t."""
    case = Case(_SPHERE, density, "quasi-random")
    probe = WorstCaseProbe(probe_for(_operator, case, Energy(), 2, Scoring(), limit))
    sizes = run.ladder(1000, 4)
    replicates = [max(4, 24_000 // size) for size in sizes]
    curves = run.replicate(f"worst case {density}", probe.metrics, sizes, replicates)
    return {end: curves[end].against([_SCHEDULE(size) for size in sizes]) for end in (LEAST, GREATEST)}


@claim(
    "Over a family of densities and a space of functions, the energy's error for the worst pair tends to zero.",
    title="the worst case of the energy over one family",
    formula=r"\sup_{\lambda, \theta} \left| \int \Vert \nabla f_\theta \Vert^2 \lambda\, dV - \frac{1}{N} \sum_i "
    r"f_\theta(z_i)\, L f_\theta(z_i) \right| \to 0",
    source="After Cerviño et al., the supremum of Proposition 3, with corrected weights",
    assumptions=f"{CLOSED_AND_SMOOTH} The zᵢ are evenly spread samples from λ. The family of densities is finite, so "
    "this says nothing about the paper's infinite one.",
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def energy_worst_case(run: Run) -> Evidence:
    """On quasi-random points of the sphere of radius 2 and the paper's schedule with α = 1, Θ is every polynomial of
    degree 2 with unit energy, over which the supremum on each cloud is found exactly, as an eigenvalue. Λ holds the
    uniform density and λ ∝ 5 + 2z. Extrapolated to t = 0, the least and the greatest signed error must be 0 ± 0.03.
    Without λ in the integral the greatest must miss that."""
    curves = {
        f"λ ∝ {density}, the {end}": curve
        for density in _DENSITIES
        for end, curve in _signed_errors(run, density).items()
    }
    curves["without λ"] = _signed_errors(run, _DENSITIES[-1], _WITHOUT_LAMBDA)[GREATEST]
    *sound, wrong = (judge.tends_to(name, curve, 0, _MARGIN, WHOLE_POWERS) for name, curve in curves.items())
    yield from sound
    yield judge.control(wrong)
    yield extrapolation("The worst error over Θ", "error", curves, 0)
