"""How large is the bias, exactly?"""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami._core.schedule import Schedule
from beltrami.convergence import judge
from beltrami.convergence.claim import Evidence, Run, claim
from beltrami.convergence.claims.laplacian import definition_2
from beltrami.convergence.curve import Curve
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sphere import Sphere
from beltrami.manifolds.torus import Torus
from beltrami.plotting.panel import Panel

_SCHEDULE = Schedule(0.6, -1 / 3)  # steeper than the paper's, since a slope needs a wide range of t
_TURN = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RING = np.column_stack([np.zeros_like(_TURN), np.cos(_TURN), np.sin(_TURN)])  # the kink of |x|³


def _biases(run: Run, manifold: Manifold, formula: str, density: str | None, kink: Array) -> dict[str, Curve]:
    f, cube = manifold.function(formula), manifold.function("abs(x)**3")
    g = f.apply_laplacian(Limit(drift=1), density)
    by_parts = g.dot_gradient(f)

    def measure(size: int, rng: np.random.Generator) -> dict[str, float]:
        sample = manifold.sample(size, density, rng)
        cloud, truth = definition_2(_SCHEDULE).fit(sample), g(sample)
        # By Green's identity the sum of ∇g·∇f stands for that of -g², and unlike it shares the estimate's noise.
        smooth = -(truth @ cloud.laplacian(f(sample)) + by_parts(sample).sum()) / (truth @ truth)
        rough = cloud.laplacian(cube(sample), at=kink, at_values=cube(kink)).mean()  # where Δ|x|³ = 0
        return {"smooth": smooth, "rough": rough, "ratio": rough / (8 * math.sqrt(cloud.t_ / math.pi))}

    sizes = run.ladder(4000, 4)
    curves = run.replicate(
        f"bias {manifold}", measure, sizes, [max(6, 4000 // math.isqrt(size)) for size in sizes]
    )
    return {name: curve.against([_SCHEDULE(size) for size in sizes]) for name, curve in curves.items()}


@claim(
    "For smooth f and p the bias is of order t. For |x|³ it is 8√(t/π) at the kink, so the order √t is sharp "
    "in the paper's class of functions.",
    formula=r"\mathrm{bias} = \Theta(t), \qquad -L^t |x|^3 \sim 8 \sqrt{t/\pi} \ \ \mathrm{at}\ x = 0",
    source="Ours; it sharpens Cerviño et al., Lemma 8",
    group="laplacian",
    expected="confirmed",
)
def laplacian_sharp_rate(run: Run) -> Evidence:
    """With t = 0.6 N^(-1/3), the signed bias along the exact Laplacian must have slope 1 ± 0.1 in t, while
    the same rule refutes slopes 0.5 and 1.5. At the kink the slope must be 0.5 ± 0.1, and the ratio to
    8√(t/π) must tend to 1 ± 0.1."""
    smooth, rough = [], []
    cases = (
        ("S²", Sphere(), "x*y + z**3", None, _RING),
        ("torus", Torus(1.5, 0.75), "z**2", "6 + x", 0.75 * _RING + [0, 1.5, 0]),
    )
    for name, manifold, formula, density, kink in cases:
        curves = _biases(run, manifold, formula, density, kink)
        yield judge.sharp_rate(f"{name}, f = {formula}, p ∝ {density or 1}", curves["smooth"], 1)
        for wrong in (0.5, 1.5):
            yield judge.control(
                judge.sharp_rate(f"{name}, order {wrong}", curves["smooth"], wrong, next_order=1)
            )
        yield judge.sharp_rate(f"{name}, f = |x|³", curves["rough"], 0.5, next_order=1)
        yield judge.tends_to(f"{name}, bias of |x|³ over 8√(t/π)", curves["ratio"], 1, 0.1)
        smooth.append(curves["smooth"].series(name))
        rough.append(curves["rough"].series(name))
    yield Panel("A smooth function", "t", "relative bias", [*smooth, curves["smooth"].guide("slope 1", 1)])
    exact = curves["rough"].guide("8√(t/π)", 0.5, 1 / curves["ratio"].means[0])
    yield Panel("|x|³ at its kink", "t", "bias", [*rough, exact])
