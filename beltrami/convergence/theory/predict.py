"""The error at each size, and the best width, from the bias and the variance."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import interpolate

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, warn
from beltrami._core.limit import Limit
from beltrami._core.schedule import OfSize
from beltrami.convergence.results.captions import Subject
from beltrami.convergence.theory import scope, series
from beltrami.convergence.theory.ball import BallModel
from beltrami.convergence.theory.gaussian import GaussianModel
from beltrami.convergence.theory.kernels import Ball, Gaussian, kernel_of
from beltrami.convergence.theory.population import Population
from beltrami.convergence.theory.result import Theory
from beltrami.manifolds.density import Density
from beltrami.manifolds.formula import Formula
from beltrami.manifolds.function import Function

MOST_POINTS = 10**15
_FEWEST_IN_KERNEL = 10  # points. What theory leaves out is of relative size one over their number
_DOUBT = 0.03  # of the error. If a rougher series moves it by more, the series cannot be trusted
_WIDTHS = 90  # tried for the best one. They span 13 decades, which holds that of a curve at the largest N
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
        estimator: ``PointCloudLaplacian``, ``DiffusionLaplacian``, ``Richardson`` of either, or ``GraphLaplacian``
            with a radius. One that would choose its own t is taken at the best t.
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
    law = manifold.density(density)
    curves = _curves(kernel, estimator.limit, function, law)
    best = np.array([curves.best(size) for size in counts])
    widths = best if schedule is None else np.array([schedule(size) for size in counts])
    bias, spread = np.transpose([curves.parts(*place) for place in zip(widths, counts, strict=True)])
    objections = [curves.objection(*place) for place in zip(widths, counts, strict=True)]
    notes = _at_sizes("theory does not apply", counts, objections)
    for note in notes:
        warn(note)
    if schedule is None:
        notes.append("the estimator chooses its own t from the cloud, so it is taken at the best t")
    else:
        doubts = [curves.objection(*place) for place in zip(best, counts, strict=True)]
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
        kernel_points=np.array([curves.kernel_points(*place) for place in zip(widths, counts, strict=True)]),
        applies=[not objection for objection in objections],
        notes=notes,
        subject=Subject.of(estimator, repr(estimator), manifold),
        problem=(kernel, function, law),
    )


class _Curves:
    """The bias and the spread of one estimator on one problem, as functions of the width and of N."""

    def __init__(self, kernel: Gaussian | Ball, limit: Limit, function: Function, density: Density) -> None:
        scope.require_smooth(function, density)
        population = Population(function, density)
        targets = population.targets
        truth = function.apply_laplacian(limit, density)(targets.sample)
        self._kernel = kernel
        self._dim = function.manifold.dim
        self._least_density = float(density(targets.sample).min())
        self._scale = float(targets.masses @ truth**2)
        self._model: GaussianModel | BallModel
        if isinstance(kernel, Gaussian):
            self._model = GaussianModel(kernel, population, truth, population.squared_size)
        else:
            self._model = BallModel(kernel, population, truth, population.squared_size)
        widths = self._model.widest / series.STEP ** np.arange(_WIDTHS)[::-1]
        squares = np.maximum([np.square(self.parts(width, 1)) for width in widths], np.finfo(float).tiny)
        self._logs = interpolate.PchipInterpolator(np.log(widths), np.log(squares))
        self._fine = np.geomspace(widths[0], widths[-1], _FINE)
        self._fine_squares = np.exp(self._logs(np.log(self._fine)))

    def parts(self, width: float, size: float) -> Array:
        """Give the relative bias and spread."""
        squares = np.array([self._model.bias(width), self._model.variance(width) / size])
        return np.asarray(np.sqrt(squares / self._scale))

    def error(self, width: float, size: float) -> float:
        return float(np.linalg.norm(self.parts(width, size)))

    def best(self, size: float) -> float:
        return float(self._fine[np.argmin(self._fine_squares @ [1, 1 / size])])

    def slope(self, schedule: OfSize | None, size: int) -> float:
        """At the best width a small change of the width changes nothing, so it is then held."""
        larger = math.ceil(size * _NUDGE)
        widths = [self.best(size)] * 2 if schedule is None else [schedule(size), schedule(larger)]
        return math.log(self.error(widths[1], larger) / self.error(widths[0], size), larger / size)

    def kernel_points(self, width: float, size: float) -> float:
        return size * min(self._least_density * self._kernel.volume(width, self._dim), 1)

    def objection(self, width: float, size: float) -> str:
        """Say why the prediction cannot be trusted, if it cannot."""
        if self.kernel_points(width, size) < _FEWEST_IN_KERNEL:
            return f"there are too few points in the kernel, under {_FEWEST_IN_KERNEL} where the density is least"
        if isinstance(self._kernel, Ball) and width >= self._model.widest:
            return "the ball is too wide for the shape's curvature"
        bias, spread = self.parts(width, size)
        rough = math.hypot(math.sqrt(self._model.bias(width, is_rough=True) / self._scale), spread)
        if not abs(rough / math.hypot(bias, spread) - 1) <= _DOUBT:
            return "the series in the width is not accurate enough there"
        return ""


_curves = functools.lru_cache(maxsize=8)(_Curves)


def _at_sizes(words: str, sizes: Sequence[int], reasons: Sequence[str]) -> list[str]:
    """Give a sentence for each reason, with the sizes that it holds at."""
    sentences = []
    for reason in filter(None, dict.fromkeys(reasons)):
        first, *others = (f"{size:,}" for size, own in zip(sizes, reasons, strict=True) if own == reason)
        sentences.append(f"{words} at N = {first}{f' to {others[-1]}' if others else ''}: {reason}")
    return sentences
