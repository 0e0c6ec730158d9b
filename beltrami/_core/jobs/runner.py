"""The runner, which runs tasks here, in other processes or on a cluster, and saves their results."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from beltrami._core import checks
from beltrami._core.errors import InputError, WorkersLostError, collected, warn
from beltrami._core.jobs import cluster, processes
from beltrami._core.jobs.fingerprint import Fingerprint, fingerprint
from beltrami._core.jobs.store import Store


class Task(NamedTuple):
    """One call to make, such as the measurement of a cell."""

    run: Callable[[], Any]  # gives what JSON can hold, if it is to be saved
    name: tuple[object, ...]  # all that the result depends on
    size: int = 1  # its share of the work
    keep: Callable[[Any], bool] = bool  # whether a result is fit to be saved


@dataclass(frozen=True, kw_only=True)
class Runner:
    """Where the cells of a study run, and where they are saved. No number depends on this beyond rounding.

    Args:
        jobs: Processes on this machine. They share its cores among their threads.
        scheduler: The address of a Dask scheduler, to use instead. Its workers need the same source of beltrami.
        folder: Each finished cell is saved here, under a key made of its settings and the code that runs.
        resume: Take the saved cells, and run only the others.
        label: Names this version of your own code, and is added to the key. The key holds what can be seen of
            that code, but not the files that it reads, so without a label its cells are neither saved nor taken.
        progress: Is called with the fraction done.
    """

    jobs: int = 1
    scheduler: str | None = None
    folder: str | Path | None = None
    resume: bool = False
    label: str | None = None
    progress: Callable[[float], None] | None = None

    def __post_init__(self) -> None:
        checks.integer(self.jobs, "jobs")
        if not isinstance(self.label, str | None):
            raise InputError(f"label must be text; got {self.label!r:.80}")
        if self.resume and self.folder is None:
            raise InputError("to resume, give the folder that the cells were saved in")

    def snapshot(self, *values: object) -> Fingerprint | None:
        """Give a fingerprint of values as they are now, for the names of many tasks. None if no cells are saved."""
        return None if self.folder is None else fingerprint(values)

    def run(self, tasks: Sequence[Task]) -> list[Any]:
        """Run the tasks, and give their results in the same order."""
        results = {}
        for number, result in self.completed(tasks):
            results[number] = result
            if self.progress:
                self.progress(sum(tasks[n].size for n in results) / sum(task.size for task in tasks))
        return [results[number] for number in range(len(tasks))]

    def completed(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Yield each task's number and result, as soon as it is known."""
        store = None
        if self.folder is not None:
            store = Store(self.folder, [task.name for task in tasks], self.label, self.resume)
        pending = {}
        for number, task in enumerate(tasks):
            if store and self.resume and (result := store.load(number)) is not None:
                yield number, result
            else:
                pending[number] = task
        for number, (result, warnings) in self._spread(pending):
            if store and tasks[number].keep(result):
                store.save(number, result)
            for warning in warnings:
                warn(str(warning), type(warning))
            yield number, result

    def _spread(self, tasks: dict[int, Task]) -> Iterator[tuple[int, tuple[Any, list[Warning]]]]:
        """Give results as they come, each with the warnings that another process has to pass on."""
        largest_first = sorted(tasks, key=lambda number: -tasks[number].size)
        calls = {number: functools.partial(_with_warnings, tasks[number].run) for number in largest_first}
        try:
            if self.scheduler is not None and tasks:
                yield from cluster.run(self.scheduler, calls)
            elif self.jobs > 1 and len(tasks) > 1:
                yield from processes.run(self.jobs, calls)
            else:
                yield from ((number, (task.run(), [])) for number, task in tasks.items())
        except WorkersLostError as error:
            raise WorkersLostError(f"{error}. {self._way_to_resume()}") from error.__cause__

    def _way_to_resume(self) -> str:
        if self.folder is None:
            return (
                "With a folder for the cells, a run like this can go on from where it stopped, by resume=True"
            )
        return (
            f"Finished cells are in {self.folder}: run it again with --resume, or resume=True, to go on from there. "
            "Those of your own code are kept only under a label"
        )


def _with_warnings(call: Callable[[], Any]) -> tuple[Any, list[Warning]]:
    """Make a call in a worker, and give its result with our warnings, for the user's process to show."""
    with collected() as warnings:
        return call(), warnings


def portion(runner: Runner, start: float, end: float) -> Runner:
    """Give a runner for one part of the work, whose progress is told as going from ``start`` to ``end``."""
    if (progress := runner.progress) is None:
        return runner
    return replace(runner, progress=lambda fraction: progress(start + fraction * (end - start)))
