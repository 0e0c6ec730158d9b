"""The ways in which an estimator fails to answer, and the guard that catches them."""

import contextlib
import traceback
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

import numpy as np

from beltrami._core.errors import InputError, UnsolvedError, silenced
from beltrami.convergence.measure.deadline import Deadline, TimeIsUp, alarm, backstop

_SAID = 300  # characters of an exception's message
_FRAMES = 20  # of a traceback, counted from where it raised
_PACKAGE = Path(__file__).parents[1]


class Trouble(StrEnum):
    RAISED = "raised"
    WRONG_SHAPE = "wrong shape"
    ALTERED_INPUT = "altered input"
    NOT_FINITE = "not finite"
    OUT_OF_REACH = "out of reach"  # of the time or the memory, which says nothing against the method
    DECLINED = "declined"  # it is not meant for such a cloud
    TOO_FEW = "too few points"  # it answers on a larger cloud
    UNSOLVABLE = "unsolvable"  # its matrix is singular, unstable or not finite
    UNSOLVED = "unsolved"  # by our iteration, which may be no fault of the matrix


class Failure(InputError):
    """An estimator gave no usable answer. ``words`` say how, and continue a sentence about it."""

    def __init__(self, trouble: Trouble, words: str, traceback: str = "") -> None:
        super().__init__(trouble, words, traceback)
        self.traceback = traceback
        self.trouble = Trouble(trouble)
        self.words = words

    def __str__(self) -> str:
        return f"the estimator {self.words}"


def too_slow(time_limit: float) -> Failure:
    """Give the failure of a call that ran out of time."""
    limits = f"{time_limit:g} s of CPU time, or {backstop(time_limit):g} s by the clock"
    return Failure(Trouble.OUT_OF_REACH, f"is too slow: one call took over {limits}")


@contextlib.contextmanager
def guard(time_limit: float | None) -> Iterator[None]:
    """Turn whatever goes wrong in the user's code into a ``Failure``. With no time limit, leave it alone."""
    if time_limit is None:
        yield
        return
    deadline = Deadline(time_limit)
    try:
        with silenced(Warning), np.errstate(all="ignore"), alarm(time_limit):
            yield
    except (Failure, UnsolvedError):
        raise
    except (TimeIsUp, TimeoutError):
        raise too_slow(time_limit) from None
    except ImportError as error:
        raise InputError(f"the estimator cannot run here, since an import failed: {error}") from error
    except NotImplementedError as error:
        raise Failure(Trouble.DECLINED, f"declined: {str(error)[:_SAID] or 'not implemented'}") from None
    except MemoryError:
        raise Failure(Trouble.OUT_OF_REACH, "ran out of memory") from None
    except (Exception, SystemExit) as error:
        words = f"raised {type(error).__name__}: {str(error)[:_SAID]}"
        raise Failure(Trouble.RAISED, words, _traceback_of(error)) from None
    if deadline.has_passed():
        raise too_slow(time_limit)


def _traceback_of(error: BaseException) -> str:
    """Give the traceback from where the user's code begins. A program has none."""
    report = traceback.TracebackException.from_exception(error, limit=-_FRAMES)
    while report.stack and _is_ours(report.stack[0].filename):
        del report.stack[0]
    return "".join(report.format()) if report.stack else ""


def _is_ours(filename: str) -> bool:
    return Path(filename).is_relative_to(_PACKAGE) or filename == contextlib.__file__
