"""The Dirichlet energy, weighted by the density as the estimator's limit says."""

import functools

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import NotKnownError
from beltrami._core.limit import Limit
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.quantities.laplacian import Laplacian
from beltrami.manifolds.density import Density
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample

_TOLERANCE = 1e-7  # of the integral, which is far below any estimator's error
_MOST_NODES = 300_000  # of a rule for many functions at once


class Energy(Laplacian):
    """One number for each function. A matrix L gives -fᵀLf/N, and a pair (S, M) gives fᵀSf/ΣM."""

    name = "energy"
    title = "energy"
    methods = ("energy", "operator")
    is_pointwise = False

    def of(self, function: Function, sample: Sample) -> Array:
        return np.array([self.limit.scale * _energy(function, sample.density, 1 + self.limit.density_power)])

    def ask(self, fit: Fit, inputs: Inputs, shape: tuple[int, ...]) -> Array:
        values = inputs["values"]
        if fit.matrix is None:
            return np.array([[fit.array((), values=column) for column in values.T]])
        densities = -(values - values.mean(axis=0)) * super().ask(fit, inputs, shape)
        return np.asarray(np.average(densities, axis=0, weights=fit.mass, keepdims=True))

    def factor(self, case: Case) -> Array:
        """Give a matrix F such that the exact energy of Σ cᵢ fᵢ is ‖Fc‖², for the functions of a case."""
        return _factor(tuple(case.test_functions), case.probe.density, self.limit)

    def target(self, case: Case) -> str:
        scale = f"{self.limit.scale:g} " if self.limit.scale != 1 else ""
        power = f"^{1 + self.limit.density_power:g}" if self.limit.density_power else ""
        return f"{scale}∫ ‖∇f‖² p{power} dV"


@functools.lru_cache(maxsize=32)
def _energy(function: Function[Manifold], density: Density, power: float) -> float:
    weight = (density.shape.expression / density.mass) ** power
    return function.manifold.integrate(function.dot_gradient(function).expression * weight, _TOLERANCE)


@functools.lru_cache(maxsize=8)
def _factor(functions: tuple[Function[Manifold], ...], density: Density, limit: Limit) -> Array:
    """Weigh the gradients at the nodes of a rule that is fine enough to give each function's own energy."""
    power = 1 + limit.density_power
    energies = np.array([_energy(function, density, power) for function in functions])
    manifold = density.manifold
    for order in (8, 16, 32, 64, 128, 256):
        if order**manifold.dim > _MOST_NODES:
            break
        nodes, volumes = manifold.quadrature(order)
        roots = np.sqrt(volumes * density(nodes) ** power)[:, None]
        factor = np.column_stack([(roots * function.gradient(nodes)).ravel() for function in functions])
        if np.allclose(np.sum(factor**2, axis=0), energies, rtol=10 * _TOLERANCE, atol=0) and limit.scale > 0:
            return np.asarray(np.sqrt(limit.scale) * np.linalg.qr(factor, mode="r"))
    raise NotKnownError(f"no product rule on {manifold} gives these energies as one positive quadratic form")
