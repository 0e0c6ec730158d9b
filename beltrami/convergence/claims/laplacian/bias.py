"""How large is the bias, exactly?"""

import math

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.limit import Limit
from beltrami.convergence.claims.claim import Evidence, Gist, Run, claim
from beltrami.convergence.claims.laplacian import WHOLE_POWERS, definition_2
from beltrami.convergence.claims.proofs import limits
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.sphere import Sphere
from beltrami.manifolds.shapes.torus import Torus
from beltrami.plotting.panel import Panel

_POINTS = 2**18
_LONGEST = 0.16
_SHRINKS = (3, 4, 6, 9)  # at a smaller t, the sample's own term in 1/(Nt) would show beside the bias
_TURN = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RING = np.column_stack([np.zeros_like(_TURN), np.cos(_TURN), np.sin(_TURN)])  # the kink of |x|³


def _biases(run: Run, manifold: Manifold, formula: str, density: str | None, kink: Array) -> dict[str, Curve]:
    """Measure the bias at each t. It is that of infinitely many points, for which quasi-random ones stand in."""
    f = manifold.function(formula)
    cube = manifold.function("abs(x)**3")
    g = f.apply_laplacian(Limit(drift=1), density)

    def measure(shrink: int, rng: np.random.Generator) -> dict[str, float]:
        sample = manifold.sample(_POINTS, density, rng, sampling="quasi-random")
        cloud = definition_2(_LONGEST / shrink).fit(sample)
        truth = g(sample)
        smooth = 1 - truth @ cloud.laplacian(f(sample)) / (truth @ truth)
        rough = cloud.laplacian(cube(sample), at=kink, at_values=cube(kink)).mean()  # where Δ|x|³ = 0
        return {"smooth": smooth, "rough": rough, "ratio": rough / (8 * math.sqrt(cloud.t_ / math.pi))}

    curves = run.replicate(f"bias {manifold}", measure, _SHRINKS, 4)
    return {name: curve.against(_LONGEST / curve.x) for name, curve in curves.items()}


@claim(
    "For smooth f and p the bias is of order t. For |x|³ it is 8√(t/π) at the kink, so the order √t is sharp "
    "in the paper's class of functions.",
    formula=r"\mathrm{bias} = \Theta(t), \qquad -L^t |x|^3 \sim 8 \sqrt{t/\pi} \ \ \mathrm{at}\ x = 0",
    source="Ours; it sharpens Cerviño et al., Lemma 8",
    title="the exact order of the bias",
    assumptions="Closed, smooth shapes and densities. The third derivative of |x|³ is bounded, as Proposition 3 asks.",
    proof=limits.bias_order,
    group="laplacian",
    origin="ours",
    tests="both",
    expected="confirmed",
)
def laplacian_sharp_rate(run: Run) -> Evidence:
    """On 262,144 quasi-random points, the signed bias along the exact Laplacian must have slope 1 ± 0.1 in t, while
    the same rule refutes slopes 0.5 and 1.5. At the kink the slope must be 0.5 ± 0.1, and the ratio to
    8√(t/π) must tend to 1 ± 0.1."""
    smooth, rough = [], []
    cases = (
        ("S²", Sphere(), "x*y + z**3", None, _RING),
        ("torus", Torus(1.5, 0.75), "z**2 + x/2", "4 + x", 0.75 * _RING + [0, 1.5, 0]),
    )
    for name, manifold, formula, density, kink in cases:
        curves = _biases(run, manifold, formula, density, kink)
        yield judge.sharp_rate(
            f"{name}, f = {formula}, p ∝ {density or 1}", curves["smooth"], 1, next_order=WHOLE_POWERS
        )
        for wrong in (0.5, 1.5):
            yield judge.control(
                judge.sharp_rate(f"{name}, order {wrong}", curves["smooth"], wrong, next_order=WHOLE_POWERS)
            )
        yield judge.sharp_rate(f"{name}, f = |x|³", curves["rough"], 0.5, next_order=WHOLE_POWERS)
        yield judge.tends_to(
            f"{name}, bias of |x|³ over 8√(t/π)", curves["ratio"], 1, 0.1, order=WHOLE_POWERS
        )
        smooth.append(curves["smooth"].series(name))
        rough.append(curves["rough"].series(name))
    yield Panel("A smooth function", "t", "relative bias", [*smooth, curves["smooth"].guide("slope 1", 1)])
    yield Gist("For smooth f, that Laplacian's bias is of order t, the kernel's squared width.")
    exact = curves["rough"].guide("8√(t/π)", 0.5, 1 / curves["ratio"].means[0])
    yield Panel("|x|³ at its kink", "t", "bias", [*rough, exact])
