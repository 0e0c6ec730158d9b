"""The exceptions and the warning that the package raises on purpose."""

import difflib
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """The input cannot be used. The message names the cause."""


class NotKnownError(InputError):
    """A manifold cannot give the quantity asked for exactly."""


class DivergedError(InputError):
    """Training left the finite numbers, and has no result."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is needed. The message says what to install."""


class ReliabilityWarning(UserWarning):
    """Part of a result should not be trusted. The message says which part, and why."""


def warn(message: str) -> None:
    warnings.warn(message, ReliabilityWarning, stacklevel=3)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    known = list(known)
    close = difflib.get_close_matches(str(name), known, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"unknown {kind} {name!r}.{guess} Choose from: {', '.join(known)}")
