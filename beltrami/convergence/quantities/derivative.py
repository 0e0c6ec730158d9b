"""What the derivatives of a test function share, and the two that need no more: the gradient and the Hessian."""

from collections.abc import Iterator

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import guard
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.quantity import Metric, Repair, Trial, residual
from beltrami.convergence.quantities.auditable import Auditable, Surface
from beltrami.manifolds.function import Function
from beltrami.manifolds.sample import Sample

_NOT_TANGENT = "not tangent"


class Derivative(Auditable):
    """An estimator gets the values of a case's test functions. Answers have an axis for those after the point's."""

    arguments = ("values",)
    takes_functions = True
    has_matrix = True
    advice = ("far-from-origin",)  # a second difference has too few digits left there
    laws = (*Auditable.laws, "constants", "linearity")

    def of(self, function: Function, sample: Sample) -> Array:
        """Give the exact derivative of one function."""
        function.require_continuous()
        return np.asarray(getattr(function, self.name)(sample))

    def truth(self, sample: Sample, case: Case) -> Array:
        if self.is_second_order and self.is_pointwise:
            case.manifold.require_curvature(self.title)
        return np.stack([self.of(function, sample) for function in case.test_functions], axis=1)

    def truth_at(self, sample: Sample, case: Case, rows: Indices | slice) -> Array:
        return self.truth(sample[rows], case)

    def inputs(self, sample: Sample, case: Case, rng: np.random.Generator) -> Inputs:
        noise = case.value_noise_at(len(sample))
        return {"values": np.column_stack([f.observe(sample, noise, rng) for f in case.test_functions])}

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        values = inputs["values"]
        if fit.matrix is not None:  # whose rows run point by point
            with guard(fit.time_limit):
                return np.moveaxis(np.asarray(fit.matrix @ values).reshape(fit.size, *shape, -1), -1, 1)
        if fit.batches:
            return fit.array((fit.size, values.shape[1], *shape), values=values)
        return np.stack([fit.array((fit.size, *shape), values=column) for column in values.T], axis=1)

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        return scales(trial, trial.truth)

    def target(self, case: Case) -> str:
        return f"the exact {self.title} of f"

    def on_surface(self, surface: Surface) -> Array:
        return surface.derivatives


class Gradient(Derivative):
    name = "gradient"
    axes = ("D",)
    length_power = -1

    def repairs(self, dim: int) -> Iterator[Repair]:
        words = "it is right but for a part along the normal"
        yield Repair(_NOT_TANGENT, words, lambda trial: trial.answer @ _projectors(trial))

    def of_derivatives(self, gradients: Array, hessians: Array) -> Array:
        return gradients


class Hessian(Derivative):
    name = "hessian"
    title = "Hessian"
    axes = ("D", "D")
    length_power = -2
    is_second_order = True

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield Repair(_NOT_TANGENT, "it is right but for its parts along the normal", _tangential)
        words = "its trace is right and the rest is not, as when the cross term has a wrong factor"
        yield Repair("a wrong term in the fit", words, _right_but_for_the_trace)

    def of_derivatives(self, gradients: Array, hessians: Array) -> Array:
        return hessians


def _projectors(trial: Trial) -> Array:
    return trial.case.manifold.projector(trial.sample)


def _tangential(trial: Trial) -> Array:
    projectors = _projectors(trial)[:, None]
    return np.asarray(projectors @ trial.answer @ projectors)


def _right_but_for_the_trace(trial: Trial) -> Array:
    """Keep the error's trace and its parts along the normal."""
    tangential = _tangential(trial)
    excess = np.linalg.trace(tangential - trial.truth)[..., None, None] / trial.case.manifold.dim
    return np.asarray(trial.truth + excess * _projectors(trial)[:, None] + trial.answer - tangential)


def weights_of(trial: Trial) -> Array:
    """Weigh the points evenly, or by the mass matrix, in whose inner product an estimator is meant to be right."""
    return (
        np.ones(len(trial.sample))
        if trial.mass is None
        else np.abs(trial.mass * trial.sample.density(trial.sample))
    )


def scales(trial: Trial, model: Array) -> dict[str, float]:
    """Fit the answer by a multiple of the model, on the slow half of the functions and on the fast half.

    A black box does not say its bandwidth. But how much more it shrinks the fast half is proportional to it.
    """
    root = np.sqrt(weights_of(trial)).reshape(-1, *[1] * (model.ndim - 1))
    if not trial.case.has_slow_and_fast_functions:
        scale = float(np.vdot(root * trial.answer, root * model) / np.vdot(root * model, root * model))
        return {Metric.SCALE: scale, Metric.RESIDUAL: residual(trial.answer, scale * model)}
    halves = zip(np.split(root * trial.answer, 2, axis=1), np.split(root * model, 2, axis=1), strict=True)
    slow, fast = (float(np.vdot(answer, wanted) / np.vdot(wanted, wanted)) for answer, wanted in halves)
    slow_half, fast_half = np.split(model, 2, axis=1)
    return {
        Metric.SCALE: slow,
        Metric.SMOOTHING: 1 - fast / slow if slow else 0.0,
        Metric.RESIDUAL: residual(trial.answer, np.concatenate([slow * slow_half, fast * fast_half], axis=1)),
    }
