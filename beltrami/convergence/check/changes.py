"""The changes to a cloud that the laws try, each with the answer that it should give."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.stats import special_ortho_group

from beltrami._core.arrays import Array, Indices
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.fit import Inputs
from beltrami.convergence.measure.pose import rotated, turned

DIM = 2  # of every cloud that a law is tried on
_FAR = 10_000  # an offset that costs double precision nothing, and single precision over half its digits
_SURVEY = 1e7  # metres, which a northing reaches. Double precision keeps nine digits there, and a square none
_REPEATED = 0.02  # of the points
_ROW_NUMBERS = ("source", "faces")  # every other array has a row for each point


class Base(NamedTuple):
    """An estimator's answer on the cloud as it was."""

    adapter: Adapter
    inputs: Inputs
    answer: Array
    seed: int


class Change(NamedTuple):
    """Some changed inputs, and the answer that they should give."""

    inputs: Inputs
    expected: Array


Changer: TypeAlias = Callable[[Base], Change]


def nothing(base: Base) -> Change:
    return Change({}, base.answer)


def add_constant(base: Base, shift: float = _FAR) -> Change:
    return Change({"values": base.inputs["values"] + shift}, base.answer)


def combine(base: Base) -> Change:
    name, other = "values", np.cos(2 * base.inputs["points"][:, 1:2])
    if "vectors" in base.inputs:  # a multiple of a tangent field is one too
        name, other = "vectors", other[:, :, None] * base.inputs["vectors"]
    other_answer = base.adapter.answer(base.inputs | {name: other}, DIM)
    return Change({name: 100 * other - 30 * base.inputs[name]}, 100 * other_answer - 30 * base.answer)


def move(base: Base, shift: float = _FAR) -> Change:
    rotation = rotation_of(base.seed)
    inputs = rotated(base.inputs, rotation)
    inputs["points"] += shift
    return Change(inputs, turned(base.adapter.quantity, base.answer, rotation))


def turn(base: Base) -> Change:
    return move(base, shift=0)


def survey(base: Base) -> Change:
    return Change({"points": base.inputs["points"] + _SURVEY}, base.answer)


def rescale(base: Base, factor: float) -> Change:
    """A power of two adds no rounding."""
    unit = base.adapter.quantity.unit(factor, DIM)
    return Change({"points": factor * base.inputs["points"]}, unit * base.answer)


def shuffle(base: Base) -> Change:
    return _reordered(base, np.random.default_rng(base.seed).permutation(len(base.answer)))


def sort(base: Base) -> Change:
    return _reordered(base, np.argsort(base.inputs["points"][:, 0]))


def _reordered(base: Base, order: Indices) -> Change:
    return Change(_taken(base.inputs, order, np.argsort(order)), base.answer[order])


def repeat_rows(base: Base) -> Change:
    count = len(base.answer)
    rows = np.append(np.arange(count), np.arange(1 + int(_REPEATED * count)))
    return Change(_taken(base.inputs, rows, rows), base.answer[rows])


def in_general_position(inputs: Inputs, seed: int) -> Inputs:
    """Turn a cloud and jitter it, which breaks ties and exact flatness and moves no sound answer."""
    moved = inputs | rotated(inputs, rotation_of(seed))
    moved["points"] += 1e-6 * np.random.default_rng(seed).standard_normal(moved["points"].shape)
    return moved


def subset(inputs: Inputs, rows: Indices) -> Inputs:
    """Give the inputs of some of the points, with the faces that lie wholly among them."""
    new_numbers = np.full(len(inputs["points"]), -1)
    new_numbers[rows] = np.arange(len(rows))
    taken = _taken(inputs, rows, new_numbers)
    return taken | ({"faces": taken["faces"][(taken["faces"] >= 0).all(axis=1)]} if "faces" in taken else {})


def rotation_of(seed: int) -> Array:
    return np.asarray(special_ortho_group.rvs(DIM + 1, random_state=np.random.default_rng(seed)))


def _taken(inputs: Inputs, rows: Indices, new_numbers: Indices) -> Inputs:
    """Give the inputs of the cloud that is made of these rows."""
    return {
        name: new_numbers[given] if name in _ROW_NUMBERS else given[rows] if np.ndim(given) else given
        for name, given in inputs.items()
    }
