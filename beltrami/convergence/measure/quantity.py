"""What is estimated: its inputs, its truth, its error, and how it scales and turns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami._core.limit import Limit
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure.case import BOUNDARY_CONDITIONS, Case
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.manifolds.sample import Sample


class Metric(StrEnum):
    """The numbers that a cell can hold, by their keys in a saved check."""

    ERROR = "pointwise"
    LARGEST = "largest"
    TYPICAL = "median"
    FLAGGED = "flagged"  # the share of the scored points that have no estimate
    POINTS = "points"  # a mesh may not have just as many as were asked for
    SECONDS = "seconds"
    CPU_SECONDS = "cpu seconds"
    HEAT_TIME = (
        "t"  # with the next two, the width that an estimator used, or zero if it has none of that kind
    )
    RADIUS = "radius"
    NEIGHBORS = "neighbors"
    AREA = "area"  # the sum of the masses, over the manifold's volume
    SCALE = "scale"  # the multiple of the truth that fits the answer best
    RESIDUAL = "residual"  # what that multiple leaves unexplained
    SMOOTHING = "smoothing"  # how much more a fast function is shrunk than a slow one
    POWER = "density_power"
    DRIFT = "drift"
    WEAK = "weak"
    EIGENVALUES = "spectral"
    EIGENSPACES = "eigenspaces"
    SPECTRAL_SCALE = "spectral scale"
    SPECTRAL_SMOOTHING = "spectral smoothing"
    SOLUTIONS = "solutions"  # the error in solving Poisson's equation
    RIGHTMOST = "rightmost eigenvalue"  # its real part
    TIME_STEP = "time step"  # the longest with which Euler's explicit method is stable


WIDTHS = (Metric.HEAT_TIME, Metric.RADIUS, Metric.NEIGHBORS)
FLIPPED = "flipped"  # the detail that holds the share of the normals that point inwards
WEAK_OF_FUNCTION = "weak, function"  # with a number: the signed relative error of that function's energy


class Trial(NamedTuple):
    """An answer beside its truth, at the points that are scored, in the manifold's own units."""

    case: Case
    sample: Sample
    answer: Array
    truth: Array
    mass: Array | None


class Watch(NamedTuple):
    """An error at special places, which adds too little to a norm to show there. Above its allowance it must fall."""

    metric: str
    allowance: float
    cause: str = ""  # of a check that it fails


class Repair(NamedTuple):
    """A way to undo one fault in an answer. If most of the error then goes, that fault is named as its ``cause``.

    ``undo(trial, *amounts)`` gives the answer without the fault. The amounts are fitted, from their ``start``, on
    other clouds than those that judge the repair. ``words`` describe the fault, and may be a function of them.
    """

    cause: str
    words: str | Callable[..., str]
    undo: Callable[..., Array]
    start: tuple[float, ...] = ()
    least: float = 0  # of the last amount. With less, the fault is not of this kind
    is_evident: bool = False  # ``undo`` acts only on an answer that bears the mark of this fault


class Quantity(ABC):
    """Subclass this with a ``name`` and a ``truth``, and pass an instance as ``quantity=``.

    Attributes:
        name: An object gives the quantity by the method of this name, with underscores for hyphens.
        axes: Those of one point's answer: "d" for the manifold's dimension, "D" for that of the space, or a
            number. An axis "D" turns with the points.
        length_power: The quantity scales as length to this power.
        error_name: What ``misses`` gives, if that is not to be divided by the size of the truth.
        arguments: The ``inputs`` that follow the points in a call.
        floor: An error this small need not fall. It may be all rounding, or the tolerance of a fast sum.
        scatter: By how much two sound answers may differ, however close one of them is to the truth by luck.
        tolerance: The most that a check lets remain of the error in the limit, by default.
        reads_functions: A test function that is passed to a study reaches ``truth`` and ``inputs`` in
            ``case.functions``. A quantity that has no use for one sets this to False, and then refuses it.
        takes_functions: The estimator gets the functions' values, and its answer has an axis for the functions.
        takes_batches: An estimator that can is then given several functions at once.
        takes_fields: It gets the vectors of the case's test fields instead, and its answer has an axis for those.
        convergence_modes: Those in which a check judges it.
        advice: The ``laws`` whose breach fails no check unless they are named.
        limit: What a weighted operator tends to, for a quantity that takes ``expected=``.
    """

    name: ClassVar[str]
    axes: ClassVar[tuple[str | int, ...]] = ()
    length_power: ClassVar[float] = 0
    error_name: ClassVar[str] = ""
    arguments: ClassVar[tuple[str, ...]] = ()
    floor: ClassVar[float] = 1e-6
    scatter: ClassVar[float] = 0
    tolerance: ClassVar[float] = 0.03
    convergence_modes: ClassVar[tuple[str, ...]] = (Metric.ERROR.value,)
    advice: ClassVar[tuple[str, ...]] = ()
    watches: ClassVar[tuple[Watch, ...]] = ()
    limit: Limit | None = None
    may_know_the_dimension: ClassVar[bool] = True  # a command may tell it to the estimator
    reads_functions: ClassVar[bool] = True
    takes_functions: ClassVar[bool] = False
    takes_batches: ClassVar[bool] = True
    takes_fields: ClassVar[bool] = False
    has_matrix: ClassVar[bool] = False
    is_pointwise: ClassVar[bool] = True
    is_a_span: ClassVar[bool] = False  # any number of columns may stand for the truth's
    is_local: ClassVar[bool] = True  # an estimate at a point needs only the points near it
    laws: ClassVar[tuple[str, ...]] = (
        "repeatability",
        "no-memory",
        "rigid-motion",
        "far-from-origin",
        "permutation",
        "sorted-rows",
        "no-epsilon",
        "flat-faces",
        "grids",
        "lattices",
        "scaling",
        "duplicates",
    )

    @abstractmethod
    def truth(self, sample: Sample, case: Case) -> Array:
        """Give the exact values, with a row for each point, or raise ``NotKnownError``."""

    def truth_at(self, sample: Sample, case: Case, rows: Indices | slice) -> Array:
        """Give the exact values at some rows."""
        return np.asarray(self.truth(sample, case))[rows]

    def tested_on(self, case: Case) -> str:
        """Name the test functions or fields, or refuse a case that gives any for which the quantity has no use."""
        if case.fields and not self.takes_fields:
            raise InputError(
                f"the {self.title} is not taken of a vector field, as 'divergence', 'bochner-laplacian' and "
                "'hodge-laplacian' are"
            )
        if self.takes_fields and case.functions:
            raise InputError(
                f"the {self.title} is taken of a vector field: use manifold.field, fields= or --field"
            )
        if self.takes_fields:
            return "; ".join(map(str, case.test_fields))
        if (case.value_noise and not self.takes_functions) or (case.functions and not self.reads_functions):
            raise InputError(f"functions= and value_noise= do not apply to the {self.title}")
        return "; ".join(map(str, case.test_functions if self.takes_functions else case.functions))

    def inputs(self, sample: Sample, case: Case, rng: np.random.Generator) -> Inputs:
        """Give what the estimator gets besides the points."""
        return {}

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        """Get the answer from an estimator. ``shape`` is that of one point's."""
        return fit.array((fit.size, *shape), **{name: inputs[name] for name in self.arguments})

    def misses(self, answer: Array, truth: Array) -> Array:
        """Give the error at each point."""
        return lengths(answer - truth)

    def deviations(self, answer: Array, truth: Array) -> Array:
        """Give the errors with their signs, which can be averaged over clouds. Each is about as long as its miss."""
        return answer - truth

    def in_words(self, error: float) -> str:
        """Write an error with its unit."""
        return rounded(error) if self.error_name else f"{rounded(100 * error)}%"

    def seen_from_behind(self, answer: Array, dim: int) -> Array | None:
        """Give the answer as it would be for the opposite normal, or None if that is the same."""
        return None

    def details(self, trial: Trial) -> dict[str, float]:
        """Give the numbers that are reported beside the error."""
        return {}

    def diagnostics(self, trial: Trial) -> dict[str, float]:
        """Give the numbers from which a check finds the limit, and the cause of a failure."""
        if self.error_name:
            return {}
        scale = np.vdot(trial.answer, trial.truth) / np.vdot(trial.truth, trial.truth)
        return {Metric.SCALE: float(scale), Metric.RESIDUAL: residual(trial.answer, scale * trial.truth)}

    def remarks(self, curves: Mapping[str, Curve]) -> Iterator[str]:
        """Say what the ``details`` of one case show."""
        yield from ()

    def repairs(self, dim: int) -> Iterator[Repair]:
        """Give the repairs of the faults that are this quantity's own, the most specific first."""
        yield from ()

    def of_a_patch(self, answer: Array, share: float) -> Array:
        """Convert the answer on a patch, which holds this share of the points, to that on the whole cloud."""
        return answer

    def checked_as(self, estimator: Any) -> "Quantity":
        """Give the quantity by which an estimator is checked when this one is asked for."""
        return self

    def posed_on(self, case: Case, accepted: Collection[str]) -> Case:
        """Complete a case, or refuse it. ``accepted`` names the boundary data that the estimator can take."""
        if case.boundary in BOUNDARY_CONDITIONS:
            raise InputError(
                f"the {self.title} has no boundary condition. For points on the boundary alone, pass boundary=True"
            )
        return case

    def in_battery(self, case: Case) -> Case:
        """Give a case of the battery as it tests this quantity best, or raise ``NotKnownError`` to skip it."""
        return case

    def unit(self, length: float, dim: int) -> float:
        """Give the factor on the quantity when every length is multiplied by ``length``."""
        return float(length**self.length_power)

    def tending_to(self, limit: Limit) -> "Quantity":
        """Give the quantity as an estimator with this limit sees it."""
        if limit != Limit():
            raise InputError(f"the {self.title} is measured against the exact one; expected= does not apply")
        return self

    def target(self, case: Case) -> str:
        """Say what the estimate is measured against."""
        return f"the exact {self.title}"

    @property
    def title(self) -> str:
        """The name, as it stands in a sentence."""
        return self.name.replace("-", " ")

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods by which an object can give the quantity, best first."""
        return (self.name.replace("-", "_"),)


def rounded(number: float) -> str:
    """Write a number with two digits, and with an exponent only if it is tiny."""
    return f"{float(f'{number:.2g}'):,.10g}" if abs(number) >= 1e-4 else f"{number:.1g}"


def lengths(array: Array) -> Array:
    """Give the Euclidean length of each row, over all its axes."""
    return np.asarray(np.linalg.norm(array.reshape(len(array), -1), axis=1))


def rms(array: Array) -> float:
    return float(np.sqrt(np.mean(array**2)))


def residual(answer: Array, model: Array) -> float:
    """Give the distance of an answer from a model of it, over the model's size."""
    return float(np.linalg.norm(answer - model) / (np.linalg.norm(model) or 1))
