"""The function on which an estimator errs most, on one cloud."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Metric, Trial
from beltrami.convergence.measure.scoring import is_known
from beltrami.convergence.measure.span import largest_ratio, whitening
from beltrami.convergence.quantities.energy import Energy

COEFFICIENT = "coefficient"  # with a number: the worst function's factor on that function of the case
IS_LINEAR = "is linear"
LEFT_OUT = "left out"  # the dimension of the functions whose truth is zero
ON_LEFT_OUT = "on those left out"  # the largest answer on them, over the least truth of the others
LEAST = "least"  # and
GREATEST = "greatest"  # of the energy's signed errors

_AMPLITUDES = (1, -1e3, 1e-3)  # at which linearity is tested
_LINEAR = 1e-3  # of the worst error. A smaller departure from linearity does not change its first digits
_SEARCH = 6  # calls of a nonlinear estimator for each dimension of the space, which allow about five steps


@dataclass(frozen=True, eq=False)
class WorstCaseProbe:
    """Reads the clouds of a study, and finds the worst function in the span of its case's functions."""

    probe: EstimatorProbe

    @property
    def key(self) -> tuple[object, ...]:
        return (*self.probe.key, "worst case")

    def read(self, size: int, number: int) -> dict[str, Any]:
        return {"size": size, "metrics": self.metrics(size, seeds.generator(self.probe.seed, size, number))}

    def metrics(self, size: int, rng: np.random.Generator) -> dict[str, float]:
        """Draw a cloud, and give a study's numbers for its worst function, with that function's coefficients."""
        cloud = _Cloud(self.probe, size, rng)
        worst, metrics = _worst_energy(cloud) if cloud.is_energy else _worst_derivative(cloud, rng)
        metrics[Metric.POINTS] = len(cloud.values)
        metrics |= {f"{COEFFICIENT} {number}": factor for number, factor in enumerate(cloud.basis @ worst)}
        return {str(name): float(value) for name, value in metrics.items()}


class _Cloud:
    """An estimator that is fitted to one cloud, and a basis of the functions that is orthonormal on that cloud.

    A function is given by its coefficients in that basis, so their length is its root mean square.
    """

    def __init__(self, probe: EstimatorProbe, size: int, rng: np.random.Generator) -> None:
        self.probe = probe
        self.quantity = probe.adapter.quantity
        self.is_energy = isinstance(self.quantity, Energy)
        case = probe.case
        sample = case.draw(size, rng)
        self._inputs = probe.adapter.inputs(sample, case, rng)
        rows = probe.scoring.rows(self.quantity, case, sample, rng)
        self._rows = slice(None) if rows is None else rows
        self.sample = sample[self._rows]
        given = self._inputs["values"]
        if len(self.sample) <= given.shape[1]:
            raise InputError(
                f"{len(self.sample):,} scored points cannot tell {given.shape[1]} functions apart"
            )
        units = np.linalg.norm(given, axis=0)
        units[units == 0] = 1
        self.basis = whitening(given / units) / units[:, None] * np.sqrt(len(given))
        self.values = given @ self.basis
        first, self._fit = probe.adapter.run(
            self._inputs | {"values": self.values[:, :1]}, case.manifold.dim, rows
        )
        self._shape = first.shape[2:]

    def answers(self, functions: Array) -> Array:
        """Apply the estimator to each column of coefficients. The functions are along the last axis of the result."""
        case = self.probe.case
        answer = self.quantity.ask(self._fit, self._inputs | {"values": self.values @ functions}, self._shape)
        answer = answer[self._rows] if self._fit.size == len(self.values) else answer
        return np.moveaxis(answer, 1, -1) / self.quantity.unit(case.units, case.manifold.dim)

    @functools.cached_property
    def truths(self) -> Array:
        """The exact values for the basis, likewise."""
        return np.asarray(np.moveaxis(self.quantity.truth(self.sample, self.probe.case), 1, -1) @ self.basis)

    def scored(self, function: Array) -> dict[str, float]:
        """Give a study's numbers for one function, once that is scaled to a root mean square of 1."""
        column = function[:, None] / np.linalg.norm(function)
        answer, truth = (np.moveaxis(each, -1, 1) for each in (self.answers(column), self.truths @ column))
        trial = Trial(self.probe.case, self.sample, answer, truth, None)
        return self.probe.scoring.metrics(self.quantity, trial, is_absolute=False)


def _worst_derivative(cloud: _Cloud, rng: np.random.Generator) -> tuple[Array, dict[str, float]]:
    """Solve the singular value problem. Unless the estimator proves to be linear, search on from its solution."""
    identity = np.eye(cloud.basis.shape[1])
    answers = cloud.answers(identity)
    known = is_known(answers)
    if not known.any():
        raise InputError("the estimator returned NaN at every point, as when the sample is too small")
    truths = cloud.truths[known].reshape(-1, len(identity))
    errors = answers[known].reshape(truths.shape) - truths
    sizes = identity * np.sqrt(known.sum()) if cloud.probe.scoring.absolute else truths
    error, worst = largest_ratio(errors, sizes)
    space = np.linalg.qr(whitening(sizes))[0]  # of the functions that have a size

    tests = np.column_stack([worst, space @ rng.standard_normal((space.shape[1], len(_AMPLITUDES) - 1))])
    tests *= _AMPLITUDES / np.linalg.norm(tests, axis=0)
    departures = (cloud.answers(tests) - answers @ tests)[known].reshape(len(truths), -1)
    allowed = _LINEAR * error * np.linalg.norm(sizes @ tests, axis=0)
    allowed += cloud.quantity.floor * np.linalg.norm(truths @ tests, axis=0)
    is_linear = bool((np.linalg.norm(departures, axis=0) <= allowed).all())
    if not is_linear:
        worst = _searched(cloud, space, [worst, -worst, *space.T])

    least_truth = np.linalg.norm(truths @ space, -2) or 1
    numbers = {IS_LINEAR: is_linear, LEFT_OUT: len(identity) - space.shape[1]}
    numbers[ON_LEFT_OUT] = np.linalg.norm(errors - errors @ space @ space.T, 2) / least_truth
    return worst / np.linalg.norm(worst), cloud.scored(worst) | numbers


def _searched(cloud: _Cloud, space: Array, starts: list[Array]) -> Array:
    """Climb from the worst of some functions by a quasi-Newton method, and give the worst function that was met."""
    met: dict[float, Array] = {}

    def loss(place: Array) -> float:
        error = cloud.scored(space @ place)[Metric.ERROR]
        met[error] = space @ place
        return -float(np.log(error + np.finfo(float).tiny))

    start = min((space.T @ each / np.linalg.norm(each) for each in starts), key=loss)
    optimize.minimize(
        loss, start, method="L-BFGS-B", options={"maxfun": _SEARCH * len(start), "eps": _LINEAR}
    )
    return met[max(met)]


def _worst_energy(cloud: _Cloud) -> tuple[Array, dict[str, float]]:
    """Solve the eigenvalue problem of the error's quadratic form, which polarisation gives."""
    assert isinstance(cloud.quantity, Energy)
    gradients = cloud.quantity.factor(cloud.probe.case) @ cloud.basis
    count = gradients.shape[1]
    space = np.eye(count) if cloud.probe.scoring.absolute else whitening(gradients)

    def errors(functions: Array) -> Array:
        """Give the signed error for each column, from a call at a root mean square of 1."""
        lengths = np.linalg.norm(functions, axis=0)
        return np.asarray(
            cloud.answers(functions / lengths).ravel() * lengths**2
            - np.sum((gradients @ functions) ** 2, axis=0)
        )

    form = np.diag(errors(space))
    for i in range(1, len(form)):
        sums = errors(space[:, :i] + space[:, [i]])
        form[i, :i] = (sums - form.diagonal()[:i] - form[i, i]) / 2
    predicted, directions = np.linalg.eigh(form)
    tried = space @ directions
    found = errors(tried)
    worst = tried[:, np.argmax(np.abs(found))]
    error = np.abs(found).max()
    is_quadratic = np.abs(found - predicted).max() <= _LINEAR * error + cloud.quantity.floor
    numbers = {Metric.ERROR: error, Metric.LARGEST: error, LEAST: found.min(), GREATEST: found.max()}
    return worst / np.linalg.norm(worst), numbers | {IS_LINEAR: is_quadratic, LEFT_OUT: count - len(form)}
