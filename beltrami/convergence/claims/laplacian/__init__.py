"""Claims about the point-cloud Laplacian of Cerviño et al., Definition 2."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from beltrami._core.schedule import OfSize
from beltrami.convergence.inference.curve import Curve
from beltrami.estimators.kernel.point_cloud import PointCloudLaplacian
from beltrami.plotting.panel import Panel, Series

# Laplace's method expands a Gaussian integral over a closed, smooth manifold in whole powers of t. On the paper's
# schedule for a surface with α = 1, the term 1/(Nt) from a finite sample is t⁴, and so a whole power too.
WHOLE_POWERS = 1
CLOSED_AND_SMOOTH = (
    "Proposition 3 asks for a compact manifold, a density bounded above and below with two bounded derivatives, "
    "and f with three. Every case is smooth, and has no boundary."
)


def definition_2(t: float | OfSize) -> PointCloudLaplacian:
    """The tolerance is a worst case. On samples like the claims' the error is below 1e-4, as a test holds."""
    return PointCloudLaplacian(t, tolerance=1e-2)


def extrapolation(
    title: str, y_label: str, curves: Mapping[str, Curve], target: float, x_label: str = "t"
) -> Panel:
    """The parabolas by which ``tends_to`` goes to zero."""
    series = []
    for label, curve in curves.items():
        x = np.linspace(0, curve.x[0], 20)
        parabola = np.polyval(np.polyfit(curve.x, curve.means, 2), x)
        series += [curve.series(label, "points"), Series("", x, parabola, style="fit")]
    claimed = Series("claimed limit", x[[0, -1]], [target] * 2, style="guide")
    return Panel(title, x_label, y_label, [*series, claimed], log_x=False, log_y=False)


def sphere_eigenvalue(degree: int, t: float) -> float:
    """Of the paper's L with infinitely many uniform points of S², by the Funk-Hecke theorem."""
    return float(1 - special.ive(degree + 0.5, 1 / (2 * t)) / special.ive(0.5, 1 / (2 * t))) / t
