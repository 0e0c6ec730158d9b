"""The exceptions and the warning that the package raises on purpose."""

import contextlib
import contextvars
import difflib
import inspect
import itertools
import traceback
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1])
_SILENCED = contextvars.ContextVar[tuple[type[Warning], ...]]("silenced", default=())
_COLLECTED = contextvars.ContextVar[list[Warning] | None]("collected", default=None)


class InputError(ValueError):
    """The input cannot be used. The message names the cause."""


class NotKnownError(InputError):
    """A manifold cannot give the quantity asked for exactly."""


class DivergedError(InputError):
    """Training left the finite numbers, and has no result."""


class UnsolvedError(InputError):
    """An equation could not be solved with a matrix. ``words`` say why, and continue a sentence about the estimator.

    Unless that ``is_proved``, it may be the solver that fell short.
    """

    def __init__(self, words: str, is_proved: bool = True) -> None:
        super().__init__(words, is_proved)
        self.words = words
        self.is_proved = is_proved

    def __str__(self) -> str:
        return f"the estimator {self.words}"


class WorkersLostError(InputError):
    """A worker or a scheduler went away before the run was done. The message says how to go on."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is needed. The message says what to install."""


class ReliabilityWarning(UserWarning):
    """Part of a result should not be trusted. The message says which part, and why."""


class CostWarning(UserWarning):
    """A job is about to take minutes or gigabytes. The message says how many, and what would be cheaper."""


def warn(message: str, category: type[Warning] = ReliabilityWarning) -> None:
    """Give a warning, at the nearest line of the caller's own code."""
    if issubclass(category, _SILENCED.get()):
        return
    if (collection := _COLLECTED.get()) is not None:
        collection.append(category(message))
        return
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(inspect.currentframe()))
    depth = sum(1 for _ in itertools.takewhile(lambda name: name.startswith(_PACKAGE), files))
    warnings.warn(message, category, stacklevel=depth + 1)


@contextlib.contextmanager
def silenced(category: type[Warning] = ReliabilityWarning) -> Iterator[None]:
    """Keep this package's warnings of one kind from being given, in this thread alone.

    Python's own filters are one list for the whole process, which two threads cannot safely change and restore.
    """
    token = _SILENCED.set((*_SILENCED.get(), category))
    try:
        yield
    finally:
        _SILENCED.reset(token)


@contextlib.contextmanager
def collected() -> Iterator[list[Warning]]:
    """Gather this package's warnings in a list instead of giving them, in this thread alone."""
    collection: list[Warning] = []
    token = _COLLECTED.set(collection)
    try:
        yield collection
    finally:
        _COLLECTED.reset(token)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    known = list(known)
    close = difflib.get_close_matches(str(name), known, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"unknown {kind} {name!r}.{guess} Choose from: {', '.join(known)}")
