"""What a quantity does on every cloud, whatever the manifold."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from beltrami._core.saving.records import Record
from beltrami.convergence.check import changes
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.check.changes import Changer
from beltrami.convergence.measure.adapter import Adapter

if TYPE_CHECKING:
    from beltrami.convergence.check.bench import Bench

DEFECT = 1e-3  # relative; fast sums and iterative solvers are allowed their tolerances


class Breach(NamedTuple):
    """By how much an answer misses the expected one. With no answer, the ``defect`` is infinite."""

    defect: float
    words: str
    size: int
    example: dict[str, Any] | None = None


class Rule(NamedTuple):
    """A law: a change to the input with the answer that it should give, or else a ``search`` for a breach."""

    breach: str  # in words
    change: Changer | None = None
    search: "Callable[[Bench], Breach | None] | None" = None
    cause: str = Cause.LAW
    allowed: float = DEFECT
    is_binding: bool = True
    is_extreme: bool = False  # its change goes so far that a small breach is harmless
    mild: Changer | None = None  # the same change with a small offset, which costs no digit
    given: Changer | None = None  # it is asked only of an estimator that follows this change
    moves_the_points: bool = False


LAWS = {
    "repeatability": Rule("the same input gives another answer", changes.nothing),
    "no-memory": Rule(
        "the answer on a cloud is worse after a call on another of the same size",
        search=lambda bench: bench.after_another_cloud(),
        cause=Cause.STATE,
    ),
    "constants": Rule(
        "adding a constant to the values changes the answer",
        changes.add_constant,
        mild=functools.partial(changes.add_constant, shift=3),
    ),
    "linearity": Rule("the answer for a sum of functions is not the sum of the answers", changes.combine),
    "rigid-motion": Rule(
        "turning and moving the points changes the answer",
        changes.move,
        mild=functools.partial(changes.move, shift=3),
        moves_the_points=True,
    ),
    "far-from-origin": Rule(
        "moving the points by 10⁷, as in survey coordinates, changes the answer",
        changes.survey,
        cause=Cause.FAR,
        is_extreme=True,
        moves_the_points=True,
    ),
    "permutation": Rule("the order of the rows changes the answer", changes.shuffle),
    "sorted-rows": Rule("sorting the rows by a coordinate, as scanners do, changes the answer", changes.sort),
    "no-epsilon": Rule(
        "the answer follows a larger shape, but not one that is 1,000 times smaller",
        functools.partial(changes.rescale, factor=2**-10),
        cause=Cause.EPSILON,
        is_extreme=True,
        given=functools.partial(changes.rescale, factor=2**5),
    ),
    "flat-faces": Rule(
        "on flat faces along the axes, the answer is not that on a turned copy",
        search=lambda bench: bench.on_a_box("independent", 4000),
        cause=Cause.FLAT,
    ),
    "grids": Rule(
        "on a regular grid, the answer is not that on a jittered copy",
        search=lambda bench: bench.on_a_box("grid", 4000),
        cause=Cause.FLAT,
    ),
    "lattices": Rule(
        "on a lattice whose sums are exact, as those of whole numbers are, the answer is not that on a jittered copy",
        search=lambda bench: bench.on_a_box("grid", 6 * 24**2, unit=2**-10),  # points that are 1/16 apart
        cause=Cause.FLAT,
    ),
    # A schedule with a unit of length breaks this, many sound estimators the next, and both still converge.
    "scaling": Rule(
        "a change of units does not scale the answer as it should, so some setting has a unit of length",
        functools.partial(changes.rescale, factor=1 / 4),
        is_binding=False,
    ),
    "duplicates": Rule(
        "repeating a few points upsets the answer", changes.repeat_rows, allowed=0.5, is_binding=False
    ),
}
BINDING = tuple(name for name, rule in LAWS.items() if rule.is_binding)


@dataclass(frozen=True, repr=False)
class Law(Record):
    """The outcome of one law.

    A counterexample holds the inputs, such as ``points``, the ``changed_points``, and what was ``expected`` and
    ``found`` on those.
    """

    name: str
    holds: bool
    counts: bool  # towards ``passed``
    message: str = ""
    counterexample: dict[str, Any] | None = None

    def __repr__(self) -> str:
        return f"{self.name}: {'holds' if self.holds else self.message}"


def laws_of(adapter: Adapter) -> list[str]:
    """Give the laws that apply. On a mesh, a repeated point would belong to no face."""
    names = [name for name in LAWS if name in adapter.quantity.laws]
    return [name for name in names if name != "duplicates" or "faces" not in adapter.extras]
