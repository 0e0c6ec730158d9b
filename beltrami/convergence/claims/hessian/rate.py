"""Does the fit's Hessian converge at first order?"""

import math
from typing import Any

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.schedule import Schedule
from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim
from beltrami.convergence.claims.errors import errors
from beltrami.convergence.claims.hessian import ASSUMPTIONS, quadratic_fit
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.manifolds.function import Function
from beltrami.manifolds.shapes.flat_torus import FlatTorus
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.shapes.torus import Torus
from beltrami.plotting.panel import Panel

_NEIGHBORS = 20
_FIRST_SIZE = 4000
_REPLICATES = 5
_SCORED = 20_000  # points, which fix an error to 0.5%. The least floor that the judge looks for is 6%
_BALLS = {"ε = 3 N^(-1/4)": Schedule(3, -1 / 4), "ε = √t, t = N^(-1/5)": Schedule(1, -1 / 10)}
_CENTRES = 150  # of balls, which hold up to some thousand points each


def _errors(f: Function, normal: bool, points: Array, scored: int, **setting: Any) -> dict[str, float]:
    """Measure the relative L2 errors at the first ``scored`` points."""
    fit = quadratic_fit(dim=2, coordinates=f.manifold.log if normal else None, **setting).fit(points)
    derivatives = fit.derivatives(f(points), at=np.arange(scored))
    hessian = errors(derivatives.hessian, f.hessian(points[:scored]))
    trace = errors(derivatives.laplacian, f.laplacian(points[:scored]))
    void = math.nan if hessian["flagged"] else 0  # the claim is about every point
    return {"Hessian": hessian["error"] + void, "trace": trace["error"] + void}


def _with_neighbors(run: Run, name: str, f: Function, normal: bool) -> dict[str, Curve]:
    """Measure the errors against ε. They have the claimed order exactly, so it takes five sizes to tell the fading
    second-order term from a floor."""

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        points = f.manifold.sample(size, rng=rng).points
        return _errors(f, normal, points, min(size, _SCORED), neighbors=_NEIGHBORS)

    curves = run.replicate(name, measure, run.ladder(_FIRST_SIZE // 4, 5), _REPLICATES)
    area = _NEIGHBORS * f.manifold.volume
    return {what: curve.against(np.sqrt(area / (math.pi * curve.x))) for what, curve in curves.items()}


def _in_balls(run: Run, name: str, f: Function, normal: bool, radius: Schedule) -> dict[str, Curve]:
    """Measure the errors against ε. The centres stay the same, since a ball's error depends mostly on its place."""
    centres = f.manifold.sample(_CENTRES, rng=run.rng(f"centres {name}")).points

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        others = f.manifold.sample(size - _CENTRES, rng=rng).points
        return _errors(f, normal, np.vstack([centres, others]), _CENTRES, radius=radius)

    curves = run.replicate(name, measure, run.ladder(_FIRST_SIZE, 3), _REPLICATES)
    return {what: curve.against([radius(size) for size in curve.x]) for what, curve in curves.items()}


@claim(
    "The Hessian of the local quadratic fit, and its trace, converge with an error of O(ε), where ε is the "
    "radius of the neighbourhood.",
    formula=r"\Vert H h - H f \Vert = O(\epsilon), \qquad |\mathrm{tr}\, H h - \Delta f| = O(\epsilon)",
    title="the Hessian's first-order rate (eq. 14)",
    source="Kim et al., supplement, section 2, eq. 14 and 18",
    group="hessian",
    expected="confirmed",
    origin="paper",
    tests="both",
    assumptions=f"{ASSUMPTIONS} The statement is about the fit's Hessian itself, and so does not depend on eq. 3's "
    "factor. Footnote 4 extends the result to k neighbours. Estimated tangents go beyond the "
    "supplement, and the main paper's Proposition 1, which it proves, was not read.",
)
def hessian_rate(run: Run) -> Evidence:
    """With 20 neighbours, ε is the radius of a disc that holds so many points on average, and the Hessian's
    relative L2 error must fall with a slope in ε of at least 1, less a margin of 0.1. The trace's error, at most
    √2 times as large, is shown beside it. In balls that hold ever more points the cubic terms cancel, and the
    errors pass over from the sample's noise to a bias of order ε², so they have no one slope: there both errors
    over ε must fall. The torus of revolution has no normal coordinates in closed form, so the flat torus stands
    in for it there."""
    on_sphere = Sphere().function("x*y + z**3")
    cases = (
        ("S², normal coordinates", on_sphere, True),
        ("S², estimated tangents", on_sphere, False),
        ("flat torus, normal coordinates", FlatTorus().function("x1*x4 + x2"), True),
        ("torus, estimated tangents", Torus(2, 1).function("z*sin(x) + y"), False),
    )
    for kind in (f"{_NEIGHBORS} neighbours", *_BALLS):
        series = []
        for name, f, normal in cases:
            case = f"{name}, {kind}"
            if kind in _BALLS:
                curves = _in_balls(run, case, f, normal, _BALLS[kind])
                for what, curve in curves.items():
                    over_radius = Curve(curve.x, np.array(curve.replicates) / curve.x[:, None])
                    yield judge.falls(f"{case}: error of the {what} over ε", over_radius)
            else:
                curves = _with_neighbors(run, case, f, normal)
                yield judge.rate_bound(f"{case}: Hessian", curves["Hessian"], 1)
                yield judge.aside(judge.rate_bound(f"{case}: trace", curves["trace"], 1))
            series.append(curves["Hessian"].series(name))
        series.append(curves["Hessian"].guide("slope 1", 1))
        yield Panel(kind, "ε", "relative error of the Hessian", series)
    yield Gist(
        "The quadratic fit of Kim et al. tends to the Hessian, with an error of the order of its radius."
    )
