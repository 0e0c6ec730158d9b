"""What the equations share whose solution is manufactured from a test function: their boundary data and solvers."""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.limit import Limit
from beltrami.convergence.measure.case import BOUNDARY_CONDITIONS, DIRICHLET, NEUMANN, Case
from beltrami.convergence.measure.failures import guard
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.quantity import Metric, Quantity, Trial, residual
from beltrami.convergence.quantities.laplacian import Laplacian
from beltrami.estimators.equations.system import Pencil, System
from beltrami.manifolds.function import Function
from beltrami.manifolds.sample import Sample

_ZERO = 1e-9  # of a function's size inside, below which its boundary data are rounding


@dataclass(frozen=True)
class Manufactured(Quantity):
    """The solution of an equation whose data are derived from each test function f, so that it is known.

    A solver gets one function's data at a time. Of a matrix, it is we who solve. The equation holds in the units that
    the estimator sees, with the ``limit`` for Δ, or with its opposite if that is the one that diffuses.
    """

    limit: Limit = field(default_factory=Limit)

    takes_functions = True
    takes_batches = False
    has_matrix = True
    is_local = False
    laws = ("repeatability", "no-memory", "rigid-motion", "permutation", "sorted-rows")

    @abstractmethod
    def data(self, values: Array, laplacians: Array, case: Case) -> Inputs:
        """Give the equation's ``arguments``, from the values of f and of Δf."""

    @abstractmethod
    def solve(self, system: System, inputs: Inputs, flux: Array) -> Array:
        """Solve with an estimator's matrix. ``flux`` is what the Neumann data add to its Laplacian."""

    @property
    def methods(self) -> tuple[str, ...]:
        return (self.name, "operator")

    def truth(self, sample: Sample, case: Case) -> Array:
        return np.column_stack([f(sample) for f in case.test_functions])

    def truth_at(self, sample: Sample, case: Case, rows: Indices | slice) -> Array:
        return self.truth(sample[rows], case)

    def tending_to(self, limit: Limit) -> Quantity:
        return replace(self, limit=limit)

    def posed_on(self, case: Case, accepted: Collection[str]) -> Case:
        manifold = case.manifold
        manifold.require_curvature(self.title)
        if np.isfinite(manifold.crease_distance(case.probe)).any():
            raise NotKnownError(
                f"no solution can be manufactured on {manifold}: Δf is not a function at its creases"
            )
        for function in case.test_functions:
            _require_no_kink(function)
        case = with_a_condition(case)
        if case.boundary and case.boundary not in accepted and not _has_zero_data(case):
            raise InputError(
                f"the {str(case.boundary).title()} data of f are not zero, and this estimator has no way to take them. "
                f"A solver takes them by a parameter called {case.boundary}, and an object takes Neumann data by a "
                "method boundary_operator. A bare matrix has only zero Neumann data, as its natural condition"
            )
        return case

    def inputs(self, sample: Sample, case: Case, rng: np.random.Generator) -> Inputs:
        laplacian = Laplacian(self.limit)
        unit = np.sign(self.limit.scale) * laplacian.unit(case.units, case.manifold.dim)
        values = np.column_stack([f(sample) for f in case.test_functions])
        data = self.data(values, unit * laplacian.truth(sample, case), case)
        if noise := case.value_noise_at(len(sample)):
            data["values"] = data["values"] + noise * rng.standard_normal(values.shape)
        return data | boundary_inputs(
            sample, case, _boundary_data(sample, case) if case.boundary else values[:0]
        )

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        if fit.matrix is None:
            names = (*self.arguments, *BOUNDARY_CONDITIONS)
            problems = [
                {name: _column(inputs[name], number) for name in names}
                for number in range(inputs["values"].shape[1])
            ]
            return np.column_stack([fit.array((fit.size,), **problem) for problem in problems])
        with guard(fit.time_limit):
            system, flux = system_of(fit, inputs, self.limit)
            return self.solve(system, inputs, flux)

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        return super().diagnostics(trial) | {Metric.SOLUTIONS: residual(trial.answer, trial.truth)}

    @property
    def weighting(self) -> str:
        """The operator in words, where it is not Δ."""
        return "" if self.limit == Limit() else f", with {self.limit} for Δ"


def with_a_condition(case: Case) -> Case:
    """Give a boundary Dirichlet's condition, unless the case names another."""
    is_posed = case.manifold.boundary is None or case.boundary in BOUNDARY_CONDITIONS
    return case if is_posed else replace(case, boundary=DIRICHLET)


def boundary_inputs(sample: Sample, case: Case, data: Array) -> Inputs:
    """Spread the data of the boundary points over all rows. NaN stands wherever a condition does not apply."""
    inputs: Inputs = {name: np.full((len(sample), data.shape[1]), np.nan) for name in BOUNDARY_CONDITIONS}
    if case.boundary:
        inputs[str(case.boundary)][sample.boundary] = data
        inputs["conormals"] = sample.conormals
    return inputs


def system_of(fit: Fit, inputs: Inputs, limit: Limit) -> tuple[System, Array]:
    """Give an estimator's matrix under the boundary conditions, and what the Neumann data add to its Laplacian."""
    operator = fit.matrix
    flux = np.nan_to_num(inputs[NEUMANN])
    weights = np.zeros(fit.size)
    if "conormals" in inputs and hasattr(fit.model, "boundary_operator"):
        operator, weights = fit.model.boundary_operator(
            inputs["conormals"] * ~np.isnan(inputs[NEUMANN][:, :1])
        )
    if limit.scale < 0:
        operator = Pencil(-operator.matrix, operator.mass) if isinstance(operator, Pencil) else -operator
        weights = -weights
    return System.of(operator, fixed=~np.isnan(inputs[DIRICHLET][:, 0])), weights[:, None] * flux


def _column(data: Any, number: int) -> Any:
    return data[:, number] if np.ndim(data) else data


def _boundary_data(sample: Sample, case: Case) -> Array:
    """Give f or its conormal derivative at the boundary points, with a column for each function."""
    rim = sample[sample.boundary]
    if case.boundary == DIRICHLET:
        return np.column_stack([f(rim) for f in case.test_functions])
    gradients = np.stack([f.gradient(rim) for f in case.test_functions], axis=1)
    return np.asarray(np.vecdot(gradients, np.asarray(rim.conormals)[:, None]) / case.units)


def _has_zero_data(case: Case) -> bool:
    sizes = np.array([np.abs(f(case.probe)).max() for f in case.test_functions])
    unit = 1 if case.boundary == DIRICHLET else 1 / (case.units * case.length)
    return bool((np.abs(_boundary_data(case.probe, case)) <= _ZERO * unit * sizes).all())


def _require_no_kink(function: Function) -> None:
    """At a kink Δf has a part that no point sees, so f would not solve the equation that is made from it."""
    function.require_continuous()
    manifold = function.manifold
    slanted = manifold.function(sum(x / (1 + number) for number, x in enumerate(manifold.symbols)))
    try:
        function.dot_gradient(slanted).require_continuous()
    except NotKnownError:
        raise NotKnownError(
            f"no solution can be manufactured from {function!s:.200}: its gradient is not continuous"
        ) from None
