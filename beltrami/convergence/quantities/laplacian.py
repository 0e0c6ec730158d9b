"""The Laplace-Beltrami operator, or the weighted form of it that an estimator tends to."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import optimize

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami._core.limit import Limit
from beltrami.convergence.measure.adapter import declared_limit
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import WEAK_OF_FUNCTION, Metric, Quantity, Repair, Trial, rms
from beltrami.convergence.quantities.derivative import Derivative, scales, weights_of
from beltrami.convergence.quantities.eigenvectors import Eigenvectors
from beltrami.convergence.quantities.integrated import per_area
from beltrami.estimators.local.polynomial import LocalPolynomial
from beltrami.manifolds.function import Function
from beltrami.manifolds.sample import Sample

# Of the density. The search starts at the best, and stays within a step of it.
_POWERS = np.linspace(-3, 3, 13)


@dataclass(frozen=True)
class Laplacian(Derivative):
    """scale · p^power · (Δf + drift · ∇log p·∇f), with the three numbers of the ``limit``."""

    limit: Limit = field(default_factory=Limit)

    name = "laplacian"
    title = "Laplacian"
    methods = ("laplacian", "operator")
    length_power = -2
    convergence_modes = (Metric.ERROR.value, Metric.WEAK.value, Metric.EIGENVALUES.value)
    is_second_order = True

    def of(self, function: Function, sample: Sample) -> Array:
        if not sample.has_known_density and (self.limit.drift or self.limit.density_power):
            raise NotKnownError(f"{self.limit} depends on the density, which this mesh has no formula for")
        return function.apply_laplacian(self.limit, sample.density)(sample)

    def posed_on(self, case: Case, accepted: Collection[str]) -> Case:
        """A boundary condition is kept for the solutions and the stability that a check measures too."""
        return case

    def tending_to(self, limit: Limit) -> Quantity:
        return replace(self, limit=limit)

    def unit(self, length: float, dim: int) -> float:
        return float(length ** (self.length_power - dim * self.limit.density_power))

    def target(self, case: Case) -> str:
        return f"the operator {self.limit}"

    def checked_as(self, estimator: Any) -> Quantity:
        """An object that has a Laplacian's eigenvectors, and not the Laplacian, is checked by those."""

        def gives(quantity: Quantity) -> bool:
            return any(hasattr(estimator, method) for method in quantity.methods)

        return Eigenvectors() if gives(Eigenvectors()) and not gives(self) else self

    def repairs(self, dim: int) -> Iterator[Repair]:
        words = "it gives a multiple of Δf times each point's area. Return the pair (S, M), or divide by M"
        yield Repair("a forgotten mass matrix", words, per_area, start=(1,))
        words = "its mass matrix does not sum to the area of the shape"
        yield Repair("lost area", words, _with_the_whole_area, is_evident=True)

    def of_derivatives(self, gradients: Array, hessians: Array) -> Array:
        return np.asarray(np.linalg.trace(hessians))

    def caveats(self, estimator: Any, dim: int, components: int, has_boundary: bool) -> list[str]:
        caveats = ["each component adds a zero to the spectrum"] if components > 1 else []
        if (limit := declared_limit(estimator, dim)) != Limit():
            caveats.append(f"this estimator tends to {limit}, and the error is against Δ")
        if has_boundary and not isinstance(estimator, LocalPolynomial):
            caveats.append("of the usual Laplacians, only a local fit converges at a boundary")
        return caveats

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        sample = trial.sample
        functions = trial.case.test_functions
        density = sample.density(sample)[:, None]
        volumes = 1 / density[:, 0] if trial.mass is None else trial.mass
        values = np.column_stack([f(sample) for f in functions])
        centred = volumes[:, None] * (values - np.average(values, axis=0, weights=volumes))
        energies = np.vecdot(centred.T, trial.answer.T) / np.vecdot(centred.T, trial.truth.T)
        weak: dict[str, float] = {}
        if trial.case.counts_in_the_weak_sense:
            weak = {f"{WEAK_OF_FUNCTION} {number}": ratio - 1 for number, ratio in enumerate(energies)}
            weak[Metric.WEAK] = rms(energies - 1)
        if not trial.case.is_uneven:
            return weak | scales(trial, trial.truth)
        plain = np.column_stack([f.laplacian(sample) for f in functions])
        drifts = np.column_stack([f.weighted_laplacian(sample) for f in functions]) - plain
        power, drift = _power_and_drift(trial, plain, drifts, density[:, 0])
        # The level of the expected p^power is kept, so that a wrong power does not pass for a wrong scale.
        volume = sample.manifold.volume
        level = self.limit.scale / volume**self.limit.density_power
        model = level * (density * volume) ** power * (plain + drift * drifts)
        return weak | {Metric.POWER: power, Metric.DRIFT: drift} | scales(trial, model)


def _with_the_whole_area(trial: Trial) -> Array:
    """Give the answer as it would be if the masses summed to the manifold's volume."""
    return trial.answer * (1 if trial.mass is None else trial.mass.sum() / trial.case.manifold.volume)


def _power_and_drift(trial: Trial, plain: Array, drifts: Array, density: Array) -> tuple[float, float]:
    """Fit the answer for the slow functions by p^power · (a · plain + b · drifts), and give the power and b/a."""
    root = np.sqrt(weights_of(trial))[:, None]
    answer, *terms = (root * np.array_split(array, 2, axis=1)[0] for array in (trial.answer, plain, drifts))
    products = np.array([[np.vecdot(first, second) for second in terms] for first in terms])
    overlaps = np.array([np.vecdot(term, answer) for term in terms])
    logs = np.log(density / density.mean())

    def solve(power: float) -> tuple[float, Array]:
        """Give the squared misfit, but for a constant, and the coefficients."""
        factor = np.exp(power * logs)
        right_side = overlaps @ factor
        coefficients = np.linalg.solve(products @ factor**2, right_side)
        return -float(coefficients @ right_side), coefficients

    start = min(_POWERS, key=lambda power: solve(power)[0])
    step = _POWERS[1] - _POWERS[0]
    best = optimize.minimize_scalar(lambda power: solve(power)[0], bounds=(start - step, start + step))
    scale, drift = solve(best.x)[1]
    return (float(best.x), float(drift / scale)) if scale else (0.0, 0.0)
