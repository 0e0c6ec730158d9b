"""Probability densities given by a formula, and exact sampling from them by rejection."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.manifolds.enclosures.extremes import extremes
from beltrami.manifolds.function import Function
from beltrami.manifolds.sample import Sample
from beltrami.manifolds.sampling import designs

if TYPE_CHECKING:
    from beltrami.manifolds.manifold import Manifold

_MAX_BATCH = 1 << 18
_LEAST_ACCEPTANCE = 1e-5


@dataclass(frozen=True, repr=False)
class Density:
    """The probability density, with respect to volume, that is proportional to ``shape``."""

    shape: Function
    known_positive: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        if self.known_positive:
            return
        try:
            least, greatest = _range(self.shape)
        except InputError:
            raise InputError(f"the density {self} is not real and finite on all of {self.manifold}") from None
        # A search ends a rounding error above a true zero, so a tiny minimum needs SymPy's word as well.
        if least <= 1e-12 * greatest and not (greatest > 0 and self.shape.expression.is_positive):
            raise InputError(
                f"the density {self} is not positive on {self.manifold}: it falls to {least:.3g}"
            )

    @property
    def manifold(self) -> Manifold:
        return self.shape.manifold

    @property
    def is_uniform(self) -> bool:
        return bool(self.shape.expression.is_number)

    @cached_property
    def mass(self) -> float:
        """The integral of ``shape``."""
        if self.is_uniform:
            return float(self.shape.expression) * self.manifold.volume
        return self.manifold.integrate(self.shape, tolerance=1e-6)

    def __call__(self, points: Sample | ArrayLike) -> Array:
        return self.shape(points) / self.mass

    def draw(self, count: int, rng: np.random.Generator, quasi: bool = False) -> Array:
        """Coordinates of ``count`` points: independent, or from a scrambled Sobol' sequence."""
        manifold, height = self.manifold, self._height
        even = height.expression.is_number
        if even and not quasi:
            return manifold._propose(count, rng)
        sequence = designs.sobol(manifold.dim + 1, rng) if quasi else None
        ceiling = _range(height)[1] * (1 + 1e-6)
        batches: list[Array] = []
        accepted = proposed = 0
        while accepted < count:
            size = min(int(1.1 * (count - accepted) * (proposed + 1) / (accepted + 1)) + 16, _MAX_BATCH)
            if sequence is None:
                proposals, levels = manifold._propose(size, rng), rng.random(size)
            else:
                cube = sequence(size)
                proposals, levels = manifold._from_cube(cube[:, :-1]), cube[:, -1] * (not even)
            heights = height.at_coordinates(proposals)
            if heights.min() < 0:
                raise InputError(f"the density {self} is not positive: it falls to {heights.min():.3g}")
            if heights.max() > ceiling:  # the search missed a peak, so the points so far are biased
                ceiling, batches, accepted, proposed = 2 * heights.max(), [], 0, 0
                continue
            batches.append(proposals[ceiling * levels < heights])
            accepted, proposed = accepted + len(batches[-1]), proposed + len(heights)
            if (accepted + 20) < _LEAST_ACCEPTANCE * proposed:
                raise InputError(f"the density {self} is too sharply peaked to sample by rejection")
        return np.concatenate(batches)[:count]

    @cached_property
    def _height(self) -> Function:
        """The density over the unit cube, but for a factor."""
        return Function(self.manifold, self.shape.expression * self.manifold._stretch)

    def __str__(self) -> str:
        return "uniform" if self.shape.expression == 1 else str(self.shape)

    def __repr__(self) -> str:
        return f"Density({self} on {self.manifold})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis and IPython show the call that makes it."""
        printer.text(f"{self.manifold}.density({'' if self.is_uniform else repr(str(self))})")


@lru_cache(maxsize=256)
def _range(function: Function) -> tuple[float, float]:
    def on_cube(cube: Array) -> Array:
        return function.at_coordinates(function.manifold._from_cube(cube))

    if function.expression.is_number:
        return (float(on_cube(np.full((1, function.manifold.dim), 0.5))[0]),) * 2
    return extremes(on_cube, function.manifold.dim)
