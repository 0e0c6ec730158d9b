"""What the estimators have in common."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.estimators.targets import Targets


@dataclass(eq=False)
class Estimator:
    """Settings are dataclass fields. ``fit`` adds attributes that end in an underscore."""

    def _cloud(self) -> Array:
        points: Array | None = self.__dict__.get("points_")
        if points is None:
            raise InputError(f"this {type(self).__name__} has no points yet: call fit(points) first")
        return points

    def _question(
        self, values: ArrayLike, at: ArrayLike | None, at_values: ArrayLike | None
    ) -> tuple[Array, Targets, Any]:
        """The values as columns, the targets, and an index that takes the column axis away if none was given."""
        points = self._cloud()
        given = checks.as_values(values, len(points))
        columns = given.reshape(len(points), -1)
        return columns, Targets.resolve(points, columns, at, at_values), 0 if given.ndim == 1 else slice(None)
