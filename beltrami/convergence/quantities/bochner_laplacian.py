"""The Bochner Laplacian of a tangent vector field."""

from collections.abc import Iterator

from beltrami.convergence.measure.quantity import Repair
from beltrami.convergence.quantities.vector_derivative import VectorLaplacian, mistaken_for
from beltrami.manifolds.vector_field import VectorField


class BochnerLaplacian(VectorLaplacian):
    """The trace of the second covariant derivative, which is -∇*∇X."""

    name = "bochner-laplacian"
    title = "Bochner Laplacian"

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield from super().repairs(dim)
        yield mistaken_for(VectorField.hodge_laplacian, "it estimates the Hodge Laplacian. Add Ric X to it")
