"""Where the cells of a study run, and how finished ones outlive an interrupt."""

import dataclasses
import hashlib
import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from beltrami._core import checks, files
from beltrami._core.errors import InputError, MissingExtraError, warn
from beltrami._core.threads import thread_count


class Task(NamedTuple):
    run: Callable[[], Any]  # gives what JSON can hold, if it is to be saved
    name: tuple[object, ...]  # all that the result depends on
    size: int = 1  # its share of the work
    keep: Callable[[Any], bool] = bool  # whether a result is fit to be saved


@dataclass(frozen=True, kw_only=True)
class Runner:
    """No number depends on these settings beyond rounding.

    Args:
        jobs: Processes on this machine. They share its cores among their threads.
        scheduler: The address of a Dask scheduler, to use instead. Its workers need this version of beltrami.
        folder: Each finished cell is saved here, under a key made of its settings and the package's version.
        resume: Take the saved cells, and run only the others.
        label: Stands for your own code in the key. A change in that code cannot be seen, so without a label its
            cells are neither saved nor taken.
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
        if self.resume and self.folder is None:
            raise InputError("to resume, give the folder that the cells were saved in")

    def run(self, tasks: Sequence[Task]) -> list[Any]:
        """The results, in the order of the tasks."""
        results = {}
        for number, result in self.completed(tasks):
            results[number] = result
            if self.progress:
                self.progress(sum(tasks[n].size for n in results) / sum(task.size for task in tasks))
        return [results[number] for number in range(len(tasks))]

    def completed(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as soon as it is known."""
        paths = [self._path(task) for task in tasks]
        if self.resume and None in paths:
            warn("results of your own code are reused only under a label, so they are measured again")
        known = {n: cell for n, path in enumerate(paths) if self.resume and (cell := _load(path)) is not None}
        yield from known.items()
        for number, (result, said) in self._spread({n: t for n, t in enumerate(tasks) if n not in known}):
            if (path := paths[number]) is not None and tasks[number].keep(result):
                try:
                    files.write_atomically(path, json.dumps(result))
                except InputError as error:  # which must not cost the run itself
                    warn(f"{error}. No more cells are saved")
                    paths = [None] * len(paths)
            for message in said:
                warnings.warn(message, stacklevel=2)
            yield number, result

    def _path(self, task: Task) -> Path | None:
        if self.folder is None:
            return None
        own = not all(map(_is_ours, task.name))
        if own and self.label is None:
            return None
        words = [repr(part) if _is_ours(part) else self.label for part in task.name]
        key = json.dumps([metadata.version("beltrami"), *words])
        return files.writable_folder(self.folder) / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"

    def _spread(self, tasks: dict[int, Task]) -> Iterator[tuple[int, tuple[Any, list[Warning]]]]:
        """Results as they come, each with the warnings that another process has to pass on."""
        longest_first = sorted(tasks, key=lambda number: -tasks[number].size)
        if self.scheduler is not None and tasks:
            yield from _on_cluster(self.scheduler, {number: tasks[number] for number in longest_first})
        elif self.jobs > 1 and len(tasks) > 1:
            import joblib

            workers = min(self.jobs, len(tasks))
            with joblib.parallel_config("loky", inner_max_num_threads=max(1, thread_count() // workers)):
                pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
                yield from pool(joblib.delayed(_elsewhere)(n, tasks[n].run) for n in longest_first)
        else:
            yield from ((number, (task.run(), [])) for number, task in tasks.items())


def _on_cluster(address: str, tasks: dict[int, Task]) -> Iterator[tuple[int, tuple[Any, list[Warning]]]]:
    """The scheduler hands the cells of a worker that dies to the others."""
    try:
        import distributed
    except ImportError:
        raise MissingExtraError("a scheduler needs Dask: pip install 'beltrami[dask]'") from None
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        version = metadata.version("beltrami")
        futures = [client.submit(_elsewhere, n, task.run, version, pure=False) for n, task in tasks.items()]
        try:
            for _, result in distributed.as_completed(futures, loop=client.loop, with_results=True):
                yield result
        except distributed.KilledWorker:
            raise InputError(
                "one cell killed several workers in turn; they may have too little memory"
            ) from None


def _elsewhere(
    number: int, run: Callable[[], Any], version: str = ""
) -> tuple[int, tuple[Any, list[Warning]]]:
    if version and version != (here := metadata.version("beltrami")):
        raise InputError(f"a worker has beltrami {here}, but this is {version}")
    with warnings.catch_warnings(record=True) as said:
        result = run()
    return number, (result, [each.message for each in said if isinstance(each.message, Warning)])


def _load(path: Path | None) -> Any:
    """None if the cell was not saved, or is damaged and has to be run again."""
    try:
        return path and json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _is_ours(value: object) -> bool:
    """Whether its repr and the package's version say all about it."""
    if dataclasses.is_dataclass(value) and type(value).__module__.startswith("beltrami."):
        return all(_is_ours(getattr(value, part.name)) for part in dataclasses.fields(value))
    if isinstance(value, tuple | list):
        return all(map(_is_ours, value))
    return value is None or isinstance(value, str | int | float) or hasattr(value, "free_symbols")  # SymPy's
