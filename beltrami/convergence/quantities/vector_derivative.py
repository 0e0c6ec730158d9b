"""What the derivatives of a tangent vector field share."""

from collections.abc import Callable, Iterator

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.failures import guard
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.quantity import Quantity, Repair, Trial
from beltrami.convergence.quantities.derivative import Derivative, Gradient, scales
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.vector_field import VectorField

Operator = Callable[[VectorField, Sample], Array]


class VectorDerivative(Quantity):
    """An estimator gets a case's test fields, one at a time. Answers have an axis for those after the point's.

    A matrix acts on ``vectors.ravel()``, so its columns run point by point, as its rows do.
    """

    arguments = ("vectors",)
    reads_functions = False
    takes_fields = True
    has_matrix = True
    advice = Derivative.advice
    laws = (*Quantity.laws, "linearity")  # a constant vector is not tangent, so none is added

    def truth(self, sample: Sample, case: Case) -> Array:
        for field in case.test_fields:
            field.require_continuous()
        return _of_each_field(getattr(VectorField, self.methods[0]), sample, case)

    def truth_at(self, sample: Sample, case: Case, rows: Indices | slice) -> Array:
        return self.truth(sample[rows], case)

    def inputs(self, sample: Sample, case: Case, rng: np.random.Generator) -> Inputs:
        noise = case.value_noise_at(len(sample))
        return {"vectors": _of_each_field(lambda field, at: field.observe(at, noise, rng), sample, case)}

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        def answer(vectors: Array) -> Array:
            if fit.matrix is None:
                return fit.array((fit.size, *shape), vectors=vectors)
            with guard(fit.time_limit):
                return np.asarray(fit.matrix @ vectors.flatten()).reshape(fit.size, *shape)

        return np.stack([answer(vectors) for vectors in inputs["vectors"].swapaxes(0, 1)], axis=1)

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        return scales(trial, trial.truth)

    def target(self, case: Case) -> str:
        return f"the exact {self.title} of the field"


class VectorLaplacian(VectorDerivative):
    """One of the Laplacians of a field, which differ by terms in the curvature."""

    axes = ("D",)
    length_power = -2

    def truth(self, sample: Sample, case: Case) -> Array:
        case.manifold.require_curvature(self.title)
        return super().truth(sample, case)

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield from Gradient().repairs(dim)
        words = "it applies Δ to each ambient component, which leaves out a term in the curvature"
        yield mistaken_for(VectorField.projected_laplacian, words)


def mistaken_for(other: Operator, words: str) -> Repair:
    """Give the repair of an answer whose tangential part estimates another Laplacian."""

    def undo(trial: Trial) -> Array:
        tangential = trial.answer @ trial.case.manifold.projector(trial.sample)
        return np.asarray(tangential + trial.truth - _of_each_field(other, trial.sample, trial.case))

    return Repair("another operator", words, undo)


def _of_each_field(operator: Operator, sample: Sample, case: Case) -> Array:
    return np.stack([operator(field, sample) for field in case.test_fields], axis=1)
