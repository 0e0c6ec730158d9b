"""The problem of eq. 3, and its reverse, as a cone program."""

import numpy as np
from scipy import sparse

from beltrami._core.arrays import Array
from beltrami.lipschitz.exact.cone_program import ConeProgram
from beltrami.lipschitz.losses import Absolute, Logistic
from beltrami.lipschitz.problem import Problem


class Program(ConeProgram):
    """Given ε: the least L with loss ≤ ε. Given L: the least loss. Both subject to Gx + h lying in the cones.

    The unknowns x are f - flattest at the sites, output by output; for the absolute loss, a ceiling on each
    label's error; and L, unless it is given. Each edge has the cone (L, (f_i - f_j)/d), and each ceiling the
    cone (ceiling, f - y). Where ε leaves no room, the labelled sites are pinned and the loss drops out.
    """

    def __init__(self, problem: Problem, epsilon: float | None, lipschitz: float | None) -> None:
        graph, least, flat = problem.graph, problem.least_loss, problem.flattest
        super().__init__(problem, len(graph.edges))
        self.active = graph.lengths > 0
        if epsilon is not None and least > 0 and isinstance(problem.loss_function, Absolute):
            epsilon = max(epsilon, least * (1 + 1e-9))  # duplicates that disagree have many medians to pin to
        self.pinned = epsilon is not None and epsilon - least <= 1e-14 * problem.loss(flat)
        self.exponential = isinstance(problem.loss_function, Logistic)
        self.target = epsilon
        self.epsilon = None if self.pinned else epsilon
        self._base, self._spread = problem.closest if self.pinned else flat, problem.spread
        if self.pinned:
            self._spread = self._spread[:, np.setdiff1d(graph.sites, graph.sites[problem.labelled])]
        self._observe = sparse.kron(np.eye(self.outputs), self._spread[problem.labelled], "csr")
        self._observe.eliminate_zeros()
        self._values = self._observe.shape[1]
        self._ceilings = len(problem.y) * (isinstance(problem.loss_function, Absolute) and not self.pinned)
        self.size = self._values + self._ceilings + (lipschitz is None)
        self._observe.resize(self._observe.shape[0], self.size)
        self.objective = np.zeros(self.size)
        self.objective[-1] = lipschitz is None
        self._curvature: sparse.csr_array | None = None
        self._build_cones(lipschitz)
        self._choose_start(lipschitz)

    def _build_cones(self, lipschitz: float | None) -> None:
        problem, count = self.problem, self._ceilings
        slope = (
            sparse.diags_array(1 / problem.graph.lengths[self.active]) @ problem.graph.incidence[self.active]
        )
        edges, rows = slope.shape[0], problem.labelled[:count]
        tails = sparse.vstack([slope @ self._spread, self._spread[rows]])
        heads = [sparse.eye_array(edges + count, count, k=-edges)]
        heads += [sparse.csr_array(np.arange(edges + count)[:, None] < edges, dtype=float)] * (
            lipschitz is None
        )
        matrix = sparse.csr_array(sparse.block_diag([*[tails] * self.outputs, sparse.hstack(heads)], "csr"))
        constants = np.vstack([slope @ self._base, self._base[rows] - problem.y[:count]]).T
        self.offsets = np.vstack([np.repeat([lipschitz or 0.0, 0.0], [edges, count]), constants])
        heads_first = np.roll(np.arange(matrix.shape[0]), edges + count)
        self._plan_assembly(matrix[heads_first])

    def _choose_start(self, lipschitz: float | None) -> None:
        """Strictly feasible, and with nothing in it that has a unit."""
        problem, self.start = self.problem, np.zeros(self.size)
        if self.epsilon is not None:
            values = problem.blend((problem.least_loss + self.epsilon) / 2) - self._base
            self.start[: self._values] = (
                self._spread.T @ values / self._spread.sum(axis=0)[:, None]
            ).T.ravel()
        norms = np.linalg.norm((self.slacks(self.start) + self.offsets)[1:], axis=0)
        edges, loss = len(norms) - self._ceilings, problem.loss(self.values(self.start))
        spare = loss if self.epsilon is None else (self.epsilon - loss) / 2
        self.start[self._values : self._values + self._ceilings] = norms[edges:] + spare
        self.first_gap = loss
        if lipschitz is None:
            self.start[-1] = self.first_gap = 2 * norms[:edges].max()

    def values(self, x: Array) -> Array:
        return np.asarray(self._base + self._spread @ x[: self._values].reshape(self.outputs, -1).T)

    def pattern(self) -> sparse.csr_array:
        together = sparse.kron(np.ones((1, self.outputs)), sparse.eye_array(len(self.problem.y)))
        labels = together @ self._observe
        return sparse.csr_array(self._shape + labels.T @ labels)

    def loss(self, x: Array) -> float:
        if self._ceilings:
            return float(x[self._values : self._values + self._ceilings].mean())
        return self.problem.loss(self.values(x))

    def loss_derivatives(self, x: Array) -> tuple[Array, sparse.csr_array]:
        if self.pinned or self._ceilings:
            gradient = np.zeros(self.size)
            gradient[self._values : self._values + self._ceilings] = 1 / len(self.problem.y)
            return gradient, sparse.csr_array((self.size, self.size))
        loss, f = self.problem.loss_function, self.values(x)[self.problem.labelled]
        if self.exponential or self._curvature is None:  # the squared loss's never changes
            blocks = [[sparse.diags_array(d) for d in row] for row in loss.hessian(f).transpose(1, 2, 0)]
            self._curvature = sparse.csr_array(self._observe.T @ sparse.block_array(blocks) @ self._observe)
        return loss.gradient(f, self.problem.y).T.ravel() @ self._observe, self._curvature

    def trusted(self, x: Array, move: Array, length: float, allowance: float) -> float:
        """Shortens a step until the loss is still near its quadratic model, which an exponential soon leaves."""
        if self.exponential:
            (gradient, curvature), before = self.loss_derivatives(x), self.loss(x)
            slope, bend = gradient @ move, move @ (curvature @ move) / 2
            while self.loss(x + length * move) > before + allowance + length * slope + 2 * length**2 * bend:
                length *= 0.7
        return length
