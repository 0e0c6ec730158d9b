"""The Hodge Laplacian of a tangent vector field."""

from collections.abc import Iterator

from beltrami.convergence.measure.quantity import Repair
from beltrami.convergence.quantities.vector_derivative import VectorLaplacian, mistaken_for
from beltrami.manifolds.vector_field import VectorField


class HodgeLaplacian(VectorLaplacian):
    """-(dδ + δd) X, which is the Bochner Laplacian less Ric X."""

    name = "hodge-laplacian"
    title = "Hodge Laplacian"

    def repairs(self, dim: int) -> Iterator[Repair]:
        yield from super().repairs(dim)
        words = "it estimates the Bochner Laplacian. Subtract Ric X from it"
        yield mistaken_for(VectorField.bochner_laplacian, words)
