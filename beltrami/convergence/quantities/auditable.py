"""What a quantity has to say so that it can be audited on a cloud whose truth nobody knows."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.measure.quantity import Quantity, lengths


class Surface(NamedTuple):
    """The exact calculus of a fitted surface in R³, with a row for each point."""

    normals: Array
    tangents: Array  # (n, 2, 3)
    curvatures: Array  # the principal ones, ascending
    derivatives: Array  # of the functions, as ``of_derivatives`` gave them


class Auditable(Quantity):
    """A quantity that follows from the points near each point.

    Attributes:
        is_second_order: It takes second derivatives, which a crease does not have.
        is_oriented: Its sign refers to the outward normal.
        needs_a_hypersurface: It is audited only where D = d + 1.
    """

    is_second_order: ClassVar[bool] = False
    is_oriented: ClassVar[bool] = False
    needs_a_hypersurface: ClassVar[bool] = False

    @abstractmethod
    def on_surface(self, surface: Surface) -> Array:
        """Give the quantity on a fitted surface."""

    def of_derivatives(self, gradients: Array, hessians: Array) -> Array:
        """Keep what the quantity needs of some functions' derivatives along a surface."""
        return np.empty(gradients.shape[:2])

    def vanishes_on(self, surface: Surface, flat_share: float) -> bool:
        """Tell whether the quantity is zero but for the fit's own error, on a surface that is partly planes."""
        return False

    def of_fit(self, fit: Any, arguments: list[Array], outward: Array | None) -> Array:
        """Give the quantity from a fitted ``LocalPolynomial``, for these outward normals if there are any."""
        return np.asarray(getattr(fit, self.methods[0])(*arguments))

    def objection(self, dim: int, ambient_dim: int) -> str:
        """Say why a cloud of this dimension has no such quantity, or give ""."""
        if not self.takes_functions and dim == ambient_dim:
            return f"the points fill their space, and so have no {self.title}"
        if self.needs_a_hypersurface and dim != ambient_dim - 1:
            return f"the {self.title} are for hypersurfaces, and this has dimension {dim} in {ambient_dim}"
        return ""

    def caveats(self, estimator: Any, dim: int, components: int, has_boundary: bool) -> list[str]:
        """Give what the reader of an audit of this estimator should know."""
        return []


def typical_size(truth: Array) -> float:
    """Give the root mean square, with the largest 1% capped, lest they make every error look small."""
    squares = lengths(truth) ** 2
    return float(np.sqrt(np.mean(np.minimum(squares, np.quantile(squares, 0.99)))))
