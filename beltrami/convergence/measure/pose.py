"""Rigid motions of an estimator's inputs, and of its answer."""

from typing import NamedTuple, Self

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.measure.quantity import Quantity


class Pose(NamedTuple):
    """A rotation about the origin, and then a shift."""

    rotation: Array
    shift: Array

    @classmethod
    def random(cls, width: int, length: float, rng: np.random.Generator) -> Self:
        """Draw a uniform rotation of a space of so many dimensions, and a Gaussian shift of about this length."""
        from scipy.stats import special_ortho_group  # slow to import

        rotation = special_ortho_group.rvs(width, random_state=rng) if width > 1 else np.eye(1)
        return cls(rotation, length * rng.standard_normal(width) / np.sqrt(width))

    def applied(self, inputs: Inputs) -> Inputs:
        """Give the inputs of the cloud in this pose."""
        moved = inputs | rotated(inputs, self.rotation)
        return moved | {"points": moved["points"] + self.shift}

    def undone(self, quantity: Quantity, answer: Array) -> Array:
        """Turn an answer back to the shape's own axes."""
        with np.errstate(invalid="ignore", over="ignore"):  # what is not finite stays so
            return turned(quantity, answer, self.rotation.T)


def rotated(inputs: Inputs, rotation: Array) -> Inputs:
    """Give the inputs that a rotation changes."""
    return {
        name: inputs[name] @ rotation
        for name in ("points", "normals", "conormals", "vectors")
        if name in inputs
    }


def turned(quantity: Quantity, answer: Array, rotation: Array) -> Array:
    """Rotate each axis of an answer that lies in space."""
    for place, kind in enumerate(quantity.axes, start=-len(quantity.axes)):
        if kind == "D":
            answer = np.moveaxis(np.moveaxis(answer, place, -1) @ rotation, -1, place)
    return answer
