"""The measuring loop: each probe, at each size, in each replicate."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from beltrami._core.jobs.runner import Runner, Task
from beltrami._core.saving import saved
from beltrami.convergence.inference.bias import SignedErrors
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.failures import Failure
from beltrami.convergence.measure.portrait import Portrait

Key = TypeVar("Key")


class Probe(Protocol):
    """Something that can be measured on a random cloud of any size."""

    def read(self, size: int, number: int) -> dict[str, Any]:
        """Measure one cloud, and give the fields of its ``Cell`` as data that JSON can hold."""

    @property
    def key(self) -> tuple[object, ...]:
        """All else that a reading depends on, by which a saved one is known again."""


class Cell(NamedTuple):
    """The numbers of one cloud, or the reason why it has none. A cloud with a few NaN has both."""

    size: Any  # a number of points, or for some claims a width
    metrics: dict[str, float]
    failure: Failure | None = None
    portrait: Portrait | None = None
    parts: Sequence[Sequence[float]] = ()  # of its signed error, as ``Field.split`` gives them
    distribution: Sequence[float] = ()  # the share of its points whose error is within each of some levels


def measure(
    probes: Mapping[Key, Probe], plan: seeds.Plan, runner: Runner | None = None
) -> dict[Key, list[Cell]]:
    """Read each probe on every cloud of the plan, and give its cells in the plan's order."""
    places = [(name, size, number) for name in probes for size, number in plan]
    tasks = [
        Task(
            functools.partial(probes[name].read, size, number),
            (*probes[name].key, size, number),
            size,
            _keeps,
        )
        for name, size, number in places
    ]
    cells: dict[Key, list[Cell]] = {name: [] for name in probes}
    for (name, _, _), reading in zip(places, (runner or Runner()).run(tasks), strict=True):
        failure = Failure(*reading["failure"]) if "failure" in reading else None
        portrait = saved.restored(Portrait | None, reading.get("portrait"))
        cells[name].append(Cell(**reading | {"failure": failure, "portrait": portrait}))
    return cells


def curves(cells: Iterable[Cell]) -> dict[str, Curve]:
    """Give a curve over the sizes for each metric, from the cells that hold it.

    The metric "flagged" is the share of the points that have no estimate, and is every curve's ``missing``.
    """
    numbers: dict[str, dict[float, list[float]]] = {}
    for cell in sorted(cells, key=lambda cell: cell.size):
        for name, value in cell.metrics.items():
            numbers.setdefault(name, {}).setdefault(cell.size, []).append(value)
    flagged = numbers.get("flagged", {})
    return {
        name: Curve(list(rows), rows.values(), missing=[np.mean(flagged.get(size, 0)) for size in rows])
        for name, rows in numbers.items()
    }


def signed_errors(cells: Iterable[Cell]) -> list[SignedErrors]:
    """Give each part of the signed errors, from the cells that hold them."""
    held = [cell for cell in cells if cell.parts]
    sizes = [cell.size for cell in held]
    return [SignedErrors(sizes, part) for part in zip(*(cell.parts for cell in held), strict=True)]


class FunctionProbe(NamedTuple):
    """A function of the size and a generator, which names the numbers that it measures."""

    function: Callable[[int, np.random.Generator], Mapping[str, float]]
    seed: int
    key: tuple[object, ...] = ()

    def read(self, size: int, number: int) -> dict[str, Any]:
        metrics = self.function(size, seeds.generator(self.seed, size, number))
        return {"size": size, "metrics": {name: float(value) for name, value in metrics.items()}}


def _keeps(reading: dict[str, Any]) -> bool:
    """Tell whether a reading is saved. A failure may be the machine's, when it is short of memory."""
    return "failure" not in reading
