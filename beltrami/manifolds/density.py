"""Probability densities that are given by a formula."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Generic

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.manifolds.function import Function, ManifoldT
from beltrami.manifolds.submanifold import Points
from beltrami.manifolds.unit_cube.search import extremes


@dataclass(frozen=True, repr=False)
class Density(Generic[ManifoldT]):
    """The probability density, with respect to volume, that is proportional to ``shape``."""

    shape: Function[ManifoldT]
    known_positive: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        if self.known_positive:
            return
        try:
            least, greatest = value_range(self.shape)
        except InputError:
            raise InputError(f"the density {self} is not real and finite on all of {self.manifold}") from None
        # A search ends a rounding error above a true zero, so a tiny minimum needs SymPy's word as well.
        if least <= 1e-12 * greatest and not (greatest > 0 and self.shape.expression.is_positive):
            raise InputError(
                f"the density {self} is not positive on {self.manifold}: it falls to {least:.3g}"
            )

    @property
    def manifold(self) -> ManifoldT:
        return self.shape.manifold

    @property
    def is_uniform(self) -> bool:
        return bool(self.shape.expression.is_number)

    @cached_property
    def mass(self) -> float:
        """The integral of ``shape``."""
        if self.is_uniform:
            return float(self.shape.expression) * self.manifold.volume
        return self.shape._integral(tolerance=1e-6)

    def __call__(self, points: Points) -> Array:
        return self.shape(points) / self.mass

    @cached_property
    def _over_cube(self) -> Function:
        """The density with respect to the volume of the unit cube, up to a constant factor."""
        return Function(self.manifold, self.shape.expression * self.manifold._stretch)

    def __str__(self) -> str:
        return "uniform" if self.shape.expression == 1 else str(self.shape)

    def __repr__(self) -> str:
        return f"Density({self} on {self.manifold})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Print the call that makes this density, for Hypothesis and IPython."""
        printer.text(f"{self.manifold}.density({'' if self.is_uniform else repr(str(self))})")


@lru_cache(maxsize=256)
def value_range(function: Function) -> tuple[float, float]:
    """The least and the greatest value of a function on its manifold, as a search finds them."""

    def on_cube(cube: Array) -> Array:
        return function.at_coordinates(function.manifold._from_cube(cube))

    if function.expression.is_number:
        return (float(on_cube(np.full((1, function.manifold.dim), 0.5))[0]),) * 2
    return extremes(on_cube, function.manifold.dim)
