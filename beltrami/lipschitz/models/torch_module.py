"""Any torch module, on the device and in the precision that it already has."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.lipschitz.models.learner import MOMENTA, Learner, Model, Rows
from beltrami.lipschitz.problem import Problem


@dataclass
class TorchModule(Model):
    """A copy is trained, in evaluation mode: dropout or batch statistics would make it no function of a point."""

    module: Any

    def learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        return _TorchLearner(copy.deepcopy(self.module).eval(), points, problem.y.shape[1])

    def plain_learner(self, points: Array, problem: Problem, rng: np.random.Generator) -> Learner:
        return _TorchLearner(copy.deepcopy(self.module).eval(), points, problem.y.shape[1], plain=True)

    def __call__(self, points: Array) -> Array:
        with torch.no_grad():
            return _to_numpy(self.module(_like(next(self.module.parameters()), points)))


class _TorchLearner:
    rate = 0.01

    def __init__(self, module: Any, points: Array, outputs: int, plain: bool = False) -> None:
        self._module, self._parameters = module, [p for p in module.parameters() if p.requires_grad]
        if not self._parameters:
            raise InputError("the torch module has no parameter to train")
        self._points = _like(self._parameters[0], points)
        try:
            shape = tuple(module(self._points[:2]).shape)
        except RuntimeError as error:
            raise InputError(
                f"the torch module cannot take points of {points.shape[1]} columns: {error}"
            ) from None
        if shape not in ((2, outputs), (2,) * (outputs == 1)):
            raise InputError(
                f"the torch module must give {outputs} value(s) a point; for 2 points it gave {shape}"
            )
        self._optimizer = (
            torch.optim.SGD(self._parameters)
            if plain
            else torch.optim.Adam(self._parameters, betas=MOMENTA, eps=1e-12)
        )
        self._weights = [p for p in self._parameters if p.ndim > 1]

    def forward(self, rows: Rows) -> Array:
        self._output = self._module(self._points[rows])
        return _to_numpy(self._output)

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        objective = (self._output * _like(self._output, gradient).reshape(self._output.shape)).sum()
        if decay:
            objective = objective + decay * sum(w.square().sum() for w in self._weights)
        self._optimizer.zero_grad()
        objective.backward()
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()

    def size(self) -> float:
        return sum(float(w.detach().square().sum()) for w in self._weights)

    def freeze(self) -> TorchModule:
        return TorchModule(copy.deepcopy(self._module))


def _like(model: Any, array: Array) -> Any:
    return torch.tensor(array, dtype=model.dtype, device=model.device)


def _to_numpy(tensor: Any) -> Array:
    return np.asarray(tensor.detach().cpu().double().numpy()).reshape(len(tensor), -1)
