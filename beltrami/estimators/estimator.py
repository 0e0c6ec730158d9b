"""What the estimators have in common."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.limit import Limit
from beltrami.estimators.parameters import Parameters
from beltrami.estimators.spectra.spectrum import Spectrum
from beltrami.estimators.targets import Targets

SOLUTIONS = ("poisson", "heat")  # the quantities that are solved for with an estimator's matrix

Fit = TypeVar("Fit", bound=Callable[..., Any])


def all_or_nothing(fit: Fit) -> Fit:
    """Leave an estimator as it was if its ``fit`` raises or is interrupted, and not half-way between two clouds."""

    @functools.wraps(fit)
    def guarded(self: object, *arguments: Any, **keywords: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *arguments, **keywords)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Fit, guarded)


@dataclass(eq=False, repr=False)
class Estimator(Parameters):
    """Settings are dataclass fields. ``fit`` adds attributes that end in an underscore."""

    def __repr__(self) -> str:
        """The call that makes it, without the settings left at their defaults."""
        given = [part.name for part in fields(self) if getattr(self, part.name) != part.default]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"

    def unfitted(self) -> Self:
        """Give an estimator with the same settings and no points."""
        settings = self.get_params(deep=False).items()
        return replace(
            self, **{name: part.unfitted() for name, part in settings if isinstance(part, Estimator)}
        )

    def __sklearn_tags__(self) -> Any:
        """Tell scikit-learn that this estimator takes no target. Only scikit-learn calls it."""
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def _cloud(self) -> Array:
        points: Array | None = self.__dict__.get("points_")
        if points is None:
            raise InputError(f"this {type(self).__name__} has no points yet: call fit(points) first")
        return points

    def _question(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> tuple[Array, Targets, Any]:
        """The values as columns, the targets, and an index that takes the column axis away if none was given."""
        points = self._cloud()
        given = checks.as_values(values, len(points))
        columns = given.reshape(len(points), -1)
        return columns, Targets.resolve(points, columns, at, at_values), 0 if given.ndim == 1 else slice(None)


@dataclass(eq=False, repr=False)
class Laplacian(Estimator, ABC):
    """An estimator of div grad, or of the weighted form of it that ``limit`` declares."""

    @property
    def limit(self) -> Limit:
        """What the estimate tends to."""
        return Limit()

    @abstractmethod
    def fit(self, points: ArrayLike, *, values: ArrayLike | None = None) -> Self:
        """Settings that were not given are chosen to suit ``values``, or else any smooth function."""

    @abstractmethod
    def laplacian(
        self, values: ArrayLike, at: ArrayLike | None = None, at_values: ArrayLike | None = None
    ) -> Array:
        """The estimate for values of shape (N,) or (N, m), at every sample or ``at`` some row numbers."""

    def operator(self) -> Any:
        """``laplacian`` at the samples, as an N × N operator."""
        return as_operator(self.laplacian, len(self._cloud()))

    def spectrum(self, k: int) -> Spectrum:
        """The k lowest eigenvalues of minus the estimate, ascending, and their eigenvectors.

        It unpacks as ``values, vectors``. Modes that belong to the method and not to the manifold are marked
        in ``spurious``, with a warning.
        """
        return Spectrum.of(self.operator(), self._cloud(), k).reported()


def as_operator(linear: Callable[[Array], Any], size: int) -> LinearOperator:
    """Wrap a linear map of real vectors and columns as a square operator, which takes complex ones too."""

    def apply(values: Array) -> Any:
        if np.iscomplexobj(values):
            return linear(values.real) + 1j * linear(values.imag)
        return linear(values)

    return LinearOperator((size, size), matvec=apply, matmat=apply, dtype=np.float64)
