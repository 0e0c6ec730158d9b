"""The solution of the heat equation, after the time in which it halves."""

import math
from dataclasses import dataclass

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.quantities.manufactured import Manufactured
from beltrami.estimators.equations import solutions
from beltrami.estimators.equations.system import System
from beltrami.manifolds.sample import Sample


@dataclass(frozen=True)
class Heat(Manufactured):
    """u = 2^(-t/T) f solves u' = Δu + 2^(-t/T) q, for q = -f ln 2 / T - Δf. Boundary data decay by the same factor.

    The ``values`` are f, the ``forcing`` is q and the ``time`` is T. The answer is u at that time.
    """

    name = "heat"
    title = "solution of the heat equation"
    arguments = ("values", "forcing", "time")

    def truth(self, sample: Sample, case: Case) -> Array:
        return super().truth(sample, case) / 2

    def data(self, values: Array, laplacians: Array, case: Case) -> Inputs:
        time = half_life(case) * case.units**2
        return {"values": values, "forcing": -values * math.log(2) / time - laplacians, "time": time}

    def solve(self, system: System, inputs: Inputs, flux: Array) -> Array:
        return solutions.heat(system, inputs["values"], inputs["forcing"] + flux, inputs["time"])

    def target(self, case: Case) -> str:
        return f"the solution f/2 of the heat equation at t = {half_life(case):g}{self.weighting}"


def half_life(case: Case) -> float:
    """Give ln 2 over the Rayleigh quotient ∫‖∇f‖² / ∫(f - mean)², to two digits.

    That is about the time in which unforced heat flow halves the variation of f. A constant takes the shape's own.
    """
    nodes = case.manifold.sample(len(case.probe), rng=0, sampling="quasi-random")
    energy = sum(np.sum(f.gradient(nodes) ** 2) for f in case.test_functions)
    variation = sum(len(nodes) * f(nodes).var() for f in case.test_functions)
    quotient = energy / variation if energy and variation else case.length**-2
    return float(f"{math.log(2) / quotient:.2g}")
