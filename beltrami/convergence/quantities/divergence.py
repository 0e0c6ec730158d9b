"""The divergence of a tangent vector field."""

from beltrami.convergence.quantities.vector_derivative import VectorDerivative


class Divergence(VectorDerivative):
    """div X, the trace of the covariant derivative."""

    name = "divergence"
    length_power = -1
