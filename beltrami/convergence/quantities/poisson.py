"""The solution of the screened Poisson equation u - Δu = g, which is unique under either boundary condition."""

from dataclasses import dataclass

from beltrami._core.arrays import Array
from beltrami.convergence.measure.case import DIRICHLET, Case
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.quantities.manufactured import Manufactured
from beltrami.estimators.equations import solutions
from beltrami.estimators.equations.system import System


@dataclass(frozen=True)
class Poisson(Manufactured):
    """The ``values`` are g = f - Δf, and so the solution is f."""

    name = "poisson"
    title = "solution of Poisson's equation"
    arguments = ("values",)

    def data(self, values: Array, laplacians: Array, case: Case) -> Inputs:
        return {"values": values - laplacians}

    def solve(self, system: System, inputs: Inputs, flux: Array) -> Array:
        return solutions.poisson(system, inputs["values"] + flux, inputs[DIRICHLET])

    def target(self, case: Case) -> str:
        return f"the solution f of u - Δu = g{self.weighting}"
