"""The lowest eigenvalues of minus the Laplacian, and their eigenspaces."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg, sparse

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError, NotKnownError, silenced
from beltrami._core.machine import memory
from beltrami.convergence.measure.case import BOUNDARY_CONDITIONS, Case
from beltrami.convergence.measure.failures import Failure, Trouble, guard
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.quantity import Metric, Trial, rms
from beltrami.convergence.quantities.eigenvectors import SAME_EIGENVALUE
from beltrami.convergence.quantities.laplacian import Laplacian
from beltrami.estimators.spectra.solver import lowest_modes
from beltrami.manifolds.galerkin import Modes
from beltrami.manifolds.sample import Sample

LARGEST_SINE = "largest of eigenspaces"
# The parts of a mode's row
_VALUE = 0
_SPURIOUS = 1
_VECTOR = slice(2, None)
_SPARSE = 100  # entries a row, up to which a sparse solver is the quicker


@dataclass(frozen=True)
class Spectrum(Laplacian):
    """An answer has a row for each mode: its eigenvalue, whether it is marked as spurious, and its vector.

    A study is ``detailed``: it keeps each mode's numbers, and takes a spectrum that has no closed form.
    """

    modes: int = 9
    boundary: str = "neumann"
    detailed: bool = False

    title = "spectrum"
    methods = ("spectrum", "operator", "laplacian")  # type: ignore[assignment]
    error_name = "relative error"
    is_pointwise = False

    def exact(self, case: Case, count: int) -> Modes:
        """Give so many of the exact modes."""
        sample = case.probe
        depends_on_density = bool(self.limit.drift or self.limit.density_power)
        is_known = sample.has_known_density and (self.detailed or sample.density.is_uniform)
        if depends_on_density and not is_known:
            raise NotKnownError(
                f"the spectrum of {self.limit} has no closed form under the density {sample.density}"
            )
        if not self.detailed:
            case.manifold.eigenvalues(count)  # refuses what has no closed form
        return case.manifold.spectrum(count, self.limit, sample.density, self.boundary)

    def posed_on(self, case: Case, accepted: Collection[str]) -> Case:
        if case.boundary in BOUNDARY_CONDITIONS and case.boundary != self.boundary:
            raise InputError(
                f"the case has {case.boundary} data, and the spectrum is that for {self.boundary} data: pass the "
                "same boundary= to spectral_study"
            )
        return case

    def in_whole_spaces(self, case: Case) -> "Spectrum":
        """Raise the number of modes until it cuts no eigenspace in two."""
        modes = self.modes
        while math.isclose(*self.exact(case, modes + 1).values[-2:], rel_tol=SAME_EIGENVALUE):
            modes += 1
        return replace(self, modes=modes)

    def truth_at(self, sample: Sample, case: Case, rows: Indices | slice) -> Array:
        exact = self.exact(case, self.modes + self.detailed)  # one more is at hand from counting the modes
        rows_of_modes = np.column_stack([exact.values, np.zeros(len(exact.values)), exact.vectors(sample).T])
        return rows_of_modes[: self.modes]

    def inputs(self, sample: Sample, case: Case, rng: np.random.Generator) -> Inputs:
        return {}

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        matrix = fit.matrix
        if matrix is None and fit.method != "spectrum":  # its matrix is its answer to each unit vector
            memory.require(32 * fit.size**2, f"the matrix of a function on {fit.size:,} points")
            matrix = super().ask(fit, {"values": np.eye(fit.size)}, shape)
            matrix = sparse.csr_array(matrix) if np.count_nonzero(matrix) < _SPARSE * fit.size else matrix
        # Spurious modes are counted instead.
        with guard(fit.time_limit), silenced():
            modes = fit.call(k=self.modes) if matrix is None else _solve(matrix, inputs["points"], self.modes)
            values, vectors = (np.asarray(checks.plain(part, "the estimator's answer")) for part in modes)
        if (values.shape, vectors.shape) != (wanted := ((self.modes,), (fit.size, self.modes))):
            raise Failure(
                Trouble.WRONG_SHAPE, f"returned shapes {values.shape} and {vectors.shape}, and not {wanted}"
            )
        spurious = np.broadcast_to(getattr(modes, "spurious", False), values.shape)
        # The two members of a complex pair give two real vectors of their plane.
        rows = np.column_stack([values.real, spurious, (vectors.real + vectors.imag).T])
        return checks.finite(rows, "the estimator's modes")[np.argsort(np.abs(values), kind="stable")]

    def misses(self, answer: Array, truth: Array) -> Array:
        return np.abs(self.deviations(answer, truth))

    def in_words(self, error: float) -> str:
        return Laplacian().in_words(error)

    def deviations(self, answer: Array, truth: Array) -> Array:
        moving = truth[:, _VALUE] != 0
        return np.asarray(answer[moving, _VALUE] / truth[moving, _VALUE] - 1)

    def details(self, trial: Trial) -> dict[str, float]:
        """Any basis of an eigenspace is as good as another, so spaces are compared and not vectors."""
        spaces = spaces_of(trial.truth[:, _VALUE])
        angles = [
            linalg.subspace_angles(trial.answer[s, _VECTOR].T, trial.truth[s, _VECTOR].T) for s in spaces
        ]
        sines = np.sin(np.concatenate(angles))
        slow, fast = (
            trial.answer[s, _VALUE].mean() / trial.truth[s[0], _VALUE] for s in (spaces[0], spaces[-1])
        )
        apart = {value_key(mode): value for mode, value in enumerate(trial.answer[:, _VALUE])}
        for space, own in zip(spaces, angles, strict=True):
            apart[sine_key(space[0])] = rms(np.sin(own))
            apart[sine_key(space[0], largest=True)] = np.sin(own).max()
        return (apart if self.detailed else {}) | {
            Metric.EIGENVALUES: self.misses(trial.answer, trial.truth).mean(),
            Metric.EIGENSPACES: rms(sines),
            LARGEST_SINE: sines.max(),
            Metric.FLAGGED: np.mean(trial.answer[:, _SPURIOUS] != 0),
            Metric.SPECTRAL_SCALE: slow,
            Metric.SPECTRAL_SMOOTHING: 1 - fast / slow if slow else 0.0,
        }

    def target(self, case: Case) -> str:
        condition = "" if case.manifold.boundary is None else f", under {self.boundary.title()}'s condition"
        return f"the exact spectrum of {self.limit}{condition}"


def spaces_of(values: Array) -> list[Indices]:
    """Group the modes whose eigenvalue is not zero by their eigenspaces."""
    starts = 1 + np.flatnonzero(~np.isclose(values[1:], values[:-1], SAME_EIGENVALUE, atol=0))
    return [space for space in np.split(np.arange(len(values)), starts) if values[space[0]]]


def value_key(mode: int) -> str:
    """Name the metric that holds a mode's estimated eigenvalue."""
    return f"eigenvalue {mode}"


def sine_key(first_mode: int, largest: bool = False) -> str:
    """Name the metric that holds the error of the eigenspace which starts at a mode."""
    return f"{'largest' if largest else 'RMS'} sine from mode {first_mode}"


def _solve(matrix: Any, points: Array, count: int) -> tuple[Array, Array]:
    """Give the modes nearest to zero. With the wrong sign, the search would go to the far end of the spectrum."""
    wave = points[:, 0] - points[:, 0].mean()
    sign = np.sign(-wave @ (matrix @ wave)) or 1
    modes = lowest_modes(sign * matrix, count)
    return sign * modes.values, modes.vectors
