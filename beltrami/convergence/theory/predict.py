"""The error at each size, and the best width, from the bias and the variance."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import interpolate

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, NotKnownError, warn
from beltrami._core.formulas.parsing import Formula
from beltrami._core.limit import Limit
from beltrami._core.schedule import OfSize
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.theory import scope
from beltrami.convergence.theory.fit import FitModel
from beltrami.convergence.theory.gaussian import GaussianModel
from beltrami.convergence.theory.graph import GraphModel
from beltrami.convergence.theory.kernels import Ball, Fit, Gaussian, Kernel, kernel_of
from beltrami.convergence.theory.model import Model
from beltrami.convergence.theory.population import Population
from beltrami.convergence.theory.result import Theory
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function

MOST_POINTS = 10**15
_FINE = 5000  # widths, among which the best is found to 0.3%
_NUDGE = 1.05  # the factor on N over which a slope is taken


def theory(
    estimator: Any, function: Function, sizes: Sequence[int] = (1000, 4000, 16000), density: Formula = None
) -> Theory:
    """Predict the error that ``study`` would measure on independent samples, without drawing any.

    The bias is that of the same estimator on the manifold's quadrature, and the variance is that of one point's
    influence on it. What theory does not know at all raises ``NotKnownError``. At a size where it does not apply,
    the numbers are a guess, and a warning says why.

    Args:
        estimator: ``PointCloudLaplacian``, ``DiffusionLaplacian``, ``Richardson`` of either, ``GraphLaplacian`` with
            a radius and any profile, or ``LocalPolynomial`` with a radius or a number of neighbours. A kernel that
            would choose its own t is taken at the best t.
        function: A smooth test function on a closed manifold.
        sizes: Numbers of points, up to 10¹⁵.
        density: A smooth, positive formula; uniform by default.
    """
    if not isinstance(function, Function):
        raise InputError(
            f"theory needs a test function, as in Sphere().function('x*y'); got {function!r:.80}"
        )
    if np.ndim(sizes) != 1 or not len(sizes):
        raise InputError(f"sizes must be a list of numbers of points; got {sizes!r:.80}")
    counts = sorted({checks.integer(size, "a size", at_least=2, at_most=MOST_POINTS) for size in sizes})
    manifold = function.manifold
    kernel, schedule = kernel_of(estimator, manifold.dim)
    if isinstance(kernel, Fit) and schedule is None:
        raise NotKnownError("theory needs a fit's width: give LocalPolynomial neighbors= or radius=")
    law = manifold.density(density)
    curves = _curves(kernel, estimator.limit, function, law)
    best = np.array([curves.best(size) for size in counts])
    widths = best if schedule is None else np.array([schedule(size) for size in counts])
    bias, spread = np.transpose([curves.parts(*place) for place in zip(widths, counts, strict=True)])
    objections = [curves.model.objection(*place) for place in zip(widths, counts, strict=True)]
    notes = _at_sizes("theory does not apply", counts, objections)
    for note in notes:
        warn(note)
    if schedule is None:
        notes.append("the estimator chooses its own t from the cloud, so it is taken at the best t")
    else:
        doubts = [curves.model.objection(*place) for place in zip(best, counts, strict=True)]
        notes += _at_sizes(f"the best {kernel.width_name} is a guess", counts, doubts)
    return Theory(
        estimator=repr(estimator),
        manifold=str(manifold),
        function=str(function),
        density=str(law),
        expected=estimator.limit,
        sizes=counts,
        width_name=kernel.width_name,
        t=widths,
        errors=np.hypot(bias, spread),
        bias=bias,
        spread=spread,
        slopes=np.array([curves.slope(schedule, size) for size in counts]),
        best_t=best,
        best_errors=np.array([curves.error(*place) for place in zip(best, counts, strict=True)]),
        kernel_points=np.array(
            [curves.model.kernel_points(*place) for place in zip(widths, counts, strict=True)]
        ),
        applies=[not objection for objection in objections],
        notes=notes,
        subject=Subject.of(estimator, repr(estimator), manifold),
        problem=(kernel, function, law),
    )


class _Curves:
    """The relative bias and spread of one estimator on one problem, as functions of the width and of N."""

    def __init__(self, kernel: Kernel, limit: Limit, function: Function, density: Density) -> None:
        scope.require_smooth(function, density)
        population = Population(function, density)
        truth = function.apply_laplacian(limit, density)(population.targets.sample)
        self._scale = float(population.targets.masses @ truth**2)
        self._is_count = kernel.width_name == "neighbors"
        self.model: Model
        match kernel:
            case Gaussian():
                self.model = GaussianModel(kernel, population, truth, population.squared_size)
            case Ball():
                self.model = GraphModel(kernel, population, truth, population.squared_size)
            case Fit():
                self.model = FitModel(kernel, population)

    def parts(self, width: float, size: float) -> Array:
        """Give the relative bias and spread."""
        return np.asarray(np.sqrt(self.model.squares(width, size) / self._scale))

    def error(self, width: float, size: float) -> float:
        return float(np.linalg.norm(self.parts(width, size)))

    def best(self, size: float) -> float:
        """Find the width with the least error, by interpolating the bias and the spread apart."""
        widths = self.model.widths(size)
        squares = np.maximum([self.model.squares(width, size) for width in widths], np.finfo(float).tiny)
        logs = interpolate.PchipInterpolator(np.log(widths), np.log(squares))
        fine = widths if self._is_count else np.geomspace(widths[0], widths[-1], _FINE)
        return float(fine[np.argmin(np.exp(logs(np.log(fine))).sum(axis=1))])

    def slope(self, schedule: OfSize | None, size: int) -> float:
        """At the best width a small change of the width changes nothing, so it is then held."""
        larger = math.ceil(size * _NUDGE)
        widths = [self.best(size)] * 2 if schedule is None else [schedule(size), schedule(larger)]
        return math.log(self.error(widths[1], larger) / self.error(widths[0], size), larger / size)


_curves = functools.lru_cache(maxsize=8)(_Curves)


def _at_sizes(words: str, sizes: Sequence[int], reasons: Sequence[str]) -> list[str]:
    """Give a sentence for each reason, with the sizes that it holds at."""
    sentences = []
    for reason in filter(None, dict.fromkeys(reasons)):
        first, *others = (f"{size:,}" for size, own in zip(sizes, reasons, strict=True) if own == reason)
        sentences.append(f"{words} at N = {first}{f' to {others[-1]}' if others else ''}: {reason}")
    return sentences
