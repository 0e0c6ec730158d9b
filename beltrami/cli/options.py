"""Turns the text of options into the library's objects."""

import dataclasses
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

import beltrami
from beltrami._core import checks, loading
from beltrami._core.checks import number as number
from beltrami._core.errors import InputError
from beltrami._core.limit import Limit
from beltrami._core.schedule import OfSize, Schedule
from beltrami.estimators.estimator import Laplacian
from beltrami.estimators.kernel.richardson import Richardson

if TYPE_CHECKING:
    from beltrami.convergence.measure.quantity import Quantity

_SCHEDULED = ("t", "neighbors", "radius")  # the settings that may change with N


def estimator(name: str, *, richardson: int | None, **flags: Any) -> Laplacian:
    """Make one of our estimators from its flags, among which None stands for one that was not given."""
    kind = _estimator_class(name)
    settings = {flag: value for flag, value in flags.items() if value is not None}
    for flag in settings.keys() - {field.name for field in dataclasses.fields(kind)}:
        raise InputError(f"--{flag} is not a setting of {name}")
    settings |= {flag: schedule(settings[flag], flag) for flag in _SCHEDULED if flag in settings}
    made: Any = kind(**settings)
    return made if richardson is None else Richardson(made, richardson)


def any_estimator(name: str | None, command: str | None, default: str, dim: int | None, **flags: Any) -> Any:
    """Give one of our estimators, the user's own as MODULE:NAME, or a program. Only ours take the flags."""
    checks.at_most_one(**{"--estimator": name, "--command": command})
    if command is None and ":" not in (name or default):
        return estimator(name or default, dim=dim, **flags)
    for flag in (flag for flag, value in flags.items() if value is not None):
        raise InputError(f"--{flag} is a setting of beltrami's estimators, and does not apply to your own")
    return own(name or default) if command is None else beltrami.Program(command)


def maker(
    name: str | None, command: str | None, default: str, dim: int | None, vary: str | None, **flags: Any
) -> Callable[[float], Any]:
    """Give the function that makes an estimator from a width. Ours take it as the setting ``vary``."""
    if command is None and ":" not in (name or default):
        is_kernel = hasattr(_estimator_class(name or default), "t")
        vary = checks.choice(vary or ("t" if is_kernel else "neighbors"), "setting to vary", _SCHEDULED)
        if flags[vary] is not None:
            raise InputError(f"give --{vary} or --widths, not both")
        flags["dim"] = dim
        return lambda width: estimator(name or default, **dict[str, Any](flags, **{vary: str(width)}))
    given = any_estimator(name, command, default, dim, vary=vary, **flags)
    if command is None:
        return cast(Callable[[float], Any], given)
    if "{width}" not in command:
        raise InputError("with --widths, the command needs {width} where the width goes")
    return lambda width: beltrami.Program(command.replace("{width}", str(width)))


def own(target: str, kind: str = "an estimator") -> Any:
    """Load what MODULE:NAME or FILE.py:NAME stands for. Whatever its code prints goes to standard error."""
    source, _, name = target.rpartition(":")
    if not source:
        raise InputError(f"name {kind} as MODULE:NAME or FILE.py:NAME; got {target!r}")
    with redirect_stdout(sys.stderr):
        names = {key: value for key, value in loading.names_in(source).items() if not key.startswith("__")}
    return names[checks.choice(name, f"name in {source}", names)]


def quantity(text: str) -> "Quantity":
    """Give a quantity by its name, or the user's own as MODULE:NAME."""
    from beltrami.convergence import quantities

    return quantities.named(own(text, "a quantity") if ":" in text else text)


def requirement(path: Path | None, **amounts: str | None) -> dict[str, Any]:
    """Give the settings of a requirement's file, with those of the flags --within, --share, --rms and --largest."""
    from beltrami.convergence.validation.settings_file import read_requirement

    settings = {} if path is None else read_requirement(path)
    given = {name: amount for name, amount in amounts.items() if amount is not None}
    if given.keys() - {"share"}:  # a bound replaces the file's, of whichever kind that is
        kept = {"share"} if "within" in given else set()
        settings = {name: value for name, value in settings.items() if name not in amounts.keys() - kept}
    return settings | given


def limit(text: str | None) -> Limit | None:
    """Read a limit's scale, density power and drift, between commas."""
    if text is None:
        return None
    if text.count(",") >= len(dataclasses.fields(Limit)):
        raise InputError(f"--expected takes up to three numbers; got {text!r}")
    return Limit(*(number(word, "--expected") for word in text.split(",")))


def direction(text: str) -> str | list[float]:
    """Read the direction of noise: a word, or the coordinates of a viewpoint between commas."""
    return [number(word, "a viewpoint's coordinate") for word in text.split(",")] if "," in text else text


def prepare_pictures(paths: list[Path] | None) -> None:
    for path in paths or []:
        from beltrami.plotting import figures  # Matplotlib is slow to import

        figures.prepare(path)


def schedule(text: str, name: str) -> float | OfSize:
    """Read a number, a power law such as ``0.2*N^-0.2``, or any formula in N, such as ``(log(N)/N)^(1/4)``."""
    bare = "".join(text.split())
    if not re.search(r"\bN\b", bare, re.IGNORECASE):
        return number(text, name)
    if law := re.fullmatch(
        r"(?:([-+.\de/]+)\*)?N(?:\^|\*\*)(?:\(([-+.\de/]+)\)|([-+.\de/]+))", bare, re.IGNORECASE
    ):
        return Schedule(number(law[1] or "1", name), number(law[2] or law[3], name))
    return _Formula(bare)


@dataclasses.dataclass(frozen=True)
class _Formula:
    text: str

    def __call__(self, size: int) -> float:
        from beltrami._core.formulas.parsing import evaluate

        return float(evaluate(re.sub(r"\b[Nn]\b", "x", self.text), np.array([[size]], float))[0])

    def __repr__(self) -> str:
        return self.text


def sizes(text: str) -> list[int]:
    """Read numbers of points, such as ``1000,4k,1e6``."""
    words = [word.strip().lower() for word in text.split(",") if word.strip()]
    if any(word.startswith("00") for word in words):
        raise InputError(f"commas separate the sizes, so write 16000 or 16k for 16,000; got {text!r}")
    return [
        checks.integer(number(w.replace("k", "e3").replace("m", "e6"), "a size"), "a size") for w in words
    ]


def _estimator_class(name: str) -> Any:
    return loading.public_class(name, "estimator", Laplacian, but=Richardson)
