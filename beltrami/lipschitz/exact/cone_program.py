"""What the interior-point method asks of a problem."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array
from beltrami._core.machine import memory
from beltrami.lipschitz.problem import Problem

_PAIR = 110  # bytes, at the peak, for each pair of entries in one cone


class ConeProgram(ABC):
    """Minimise objective·x subject to loss(x) ≤ ε, or without an ε the loss, with Gx + offsets in the cones."""

    size: int
    objective: Array
    epsilon: float | None
    offsets: Array  # (q, cones). G has a row for each entry
    start: Array  # strictly feasible
    first_gap: float  # about the objective's distance from its optimum there
    exponential = False  # whether the loss is

    def __init__(self, problem: Problem, links: int) -> None:
        """Refuse, or announce, a problem with too many ``links`` between points for its outputs."""
        self.problem = problem
        self.outputs = problem.y.shape[1]
        several = f" with {self.outputs:,} outputs or classes" if self.outputs > 1 else ""
        self.task = f"the certified solver on {problem.graph.size:,} points{several}"
        self.remedy = "Fewer neighbours are cheaper, and solver='extension' far more so"
        memory.require(_PAIR * links * (2 * self.outputs + 1) ** 2, self.task, self.remedy)

    @abstractmethod
    def loss(self, x: Array) -> float:
        """Give the one convex function that is no cone."""

    @abstractmethod
    def loss_derivatives(self, x: Array) -> tuple[Array, sparse.csr_array]:
        """Give its gradient and its Hessian."""

    def trusted(self, x: Array, move: Array, length: float, allowance: float) -> float:
        """Give the part of a step along which the loss keeps near its quadratic model."""
        return length

    def pattern(self) -> sparse.csr_array:
        """Give the entries that the matrix of a Newton step can have."""
        return self._shape

    def slacks(self, x: Array) -> Array:
        """Gx, with a column for each cone."""
        return np.asarray(self._G @ x).reshape(self.offsets.shape)

    def forces(self, z: Array) -> Array:
        """Gᵀz."""
        return np.asarray(self._Gt @ z.ravel())

    def stiffness(self, blocks: Array) -> sparse.csr_array:
        """Gᵀ D G, for the blocks of D, (q, q, cones)."""
        entries = (self._assembly @ blocks.ravel(), self._shape.indices, self._shape.indptr)
        return sparse.csr_array(entries, self._shape.shape)

    def _plan_assembly(self, matrix: sparse.csr_array) -> None:
        """Take G. Gᵀ D G is linear in D, and each pair of G's entries in one cone adds to one entry of it."""
        self._G = matrix
        self._Gt = sparse.csr_array(matrix.T)
        (q, cones), entries = self.offsets.shape, sparse.coo_array(self._G)
        by_cone = np.argsort(entries.row % cones, kind="stable")
        (part, cone), column = np.divmod(entries.row[by_cone].astype(np.intp), cones), entries.col[by_cone]
        mates = sparse.csr_array((np.ones(len(cone), bool), cone, np.arange(len(cone) + 1)))
        first, second = sparse.coo_array(mates @ mates.T).coords
        keys, places = np.unique(
            column[first].astype(np.intp) * self.size + column[second], return_inverse=True
        )
        sources = (part[first] * q + part[second]) * cones + cone[first]
        factors = entries.data[by_cone][first] * entries.data[by_cone][second]
        self._assembly = sparse.csc_array((factors, (places, sources)), (len(keys), q * q * cones))
        self._shape = sparse.csr_array((np.ones(len(keys)), np.divmod(keys, self.size)), (self.size,) * 2)
