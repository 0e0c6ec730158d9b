"""From an interior point's multipliers to a flow that proves something."""

from functools import cached_property

import numpy as np

from beltrami._core.arrays import Array
from beltrami.lipschitz.exact.certificate import Forest
from beltrami.lipschitz.exact.interior_point import Iterate
from beltrami.lipschitz.exact.program import Program
from beltrami.lipschitz.losses import Absolute, Logistic


class FlowMender:
    """A flow must balance at unlabelled points, and its net flow must lie where the loss's conjugate is
    finite. Multipliers do so only in the limit, and what they miss by is carried along trees."""

    def __init__(self, program: Program) -> None:
        self._program, self._problem, self._graph = program, program.problem, program.problem.graph
        self._to_labels = Forest.spanning(self._graph, self._problem.roots)

    def __call__(self, state: Iterate) -> Array:
        program, problem, graph, loss = self._program, self._problem, self._graph, self._problem.loss_function
        edges, f = np.count_nonzero(program.active), program.values(state.x)[problem.labelled]
        flow = np.zeros((len(graph.edges), program.outputs))
        flow[program.active] = -state.z[1:, :edges].T / (state.mu * graph.lengths[program.active, None])
        if program.pinned:  # the bound holds in the limit of a small flow
            steepest = np.abs(loss.gradient(problem.flattest[problem.labelled], problem.y)).max()
            small = 1e-8 if program.target else 1e-20  # it has to outweigh the rounding of a positive ε
            flow *= small * steepest / np.abs(graph.outflow(flow)).max()
        wanted = (
            state.z[1:, edges:].T / state.mu if state.z.shape[1] > edges else -loss.gradient(f, problem.y)
        )
        self._carry(self._to_labels, wanted, flow)
        if isinstance(loss, Absolute):
            flow /= max(1, len(f) * np.linalg.norm(graph.outflow(flow), axis=1).max())
        if isinstance(loss, Logistic):
            implied = loss.logits(problem.y - len(f) * graph.outflow(flow)[problem.labelled])
            if program.outputs > 1:
                flow -= flow.mean(axis=1, keepdims=True)
            self._carry(self._to_components, -loss.gradient(self._recentred(implied), problem.y), flow)
        return flow

    def _carry(self, forest: Forest, wanted: Array, flow: Array) -> None:
        forest.carry(self._problem.on_labelled(wanted) - self._graph.outflow(flow), flow)

    @cached_property
    def _to_components(self) -> Forest:
        labelled = self._problem.labelled
        return Forest.spanning(self._graph, labelled[np.unique(self._graph.components[labelled], True)[1]])

    def _recentred(self, f: Array) -> Array:
        """Shifts each component by Newton's method until the loss's gradient sums to zero on it."""
        loss, groups = self._problem.loss_function, self._graph.components[self._problem.labelled]
        shape = (groups.max() + 1, f.shape[1])
        for _ in range(5):
            gradient, hessian = np.zeros(shape), np.zeros((*shape, shape[1]))
            np.add.at(gradient, groups, loss.gradient(f, self._problem.y))
            np.add.at(hessian, groups, loss.hessian(f))
            shift = np.linalg.solve(hessian + 1e-12 / len(f) * np.eye(shape[1]), gradient[:, :, None])
            f = f - np.clip(shift[groups, :, 0], -1, 1)
        return f
