"""Finds saved results of any kind that a report can be drawn from."""

import json
from pathlib import Path

from beltrami._core.errors import InputError
from beltrami.convergence.check.compare import Comparison
from beltrami.convergence.check.result import Check
from beltrami.convergence.validation.result import Validation
from beltrami.convergence.validation.several import Validations
from beltrami.reporting.checks.subject import STEMS, Subject, file_name
from beltrami.reporting.results import Results

_RESULTS = "results.json"
# The first of these keys that a file has tells its kind.
_BY_KEY: dict[str, type[Subject]] = {
    "checks": Comparison,
    "validations": Validations,
    "requirement": Validation,
    "estimator": Check,
}


def saved_file(path: Path) -> Path:
    """Give the file that a path stands for, which may be its folder."""
    if not path.is_dir():
        return path
    if (path / _RESULTS).exists():
        return path / _RESULTS
    names = [file_name(kind) for kind in STEMS]
    found = [name for name in names if (path / name).exists()]
    if not found:
        raise InputError(
            f"cannot read {path}: it holds no {_RESULTS}, {', '.join(names[:-1])} or {names[-1]}"
        )
    if len(found) > 1:
        raise InputError(f"{path} holds {' and '.join(found)} from different runs: name one of the files")
    return path / found[0]


def load(path: Path) -> Results | Subject:
    """Read a file by what it holds, since a baseline may have any name."""
    try:
        keys = json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, RecursionError, AttributeError):
        keys = ()  # the loader says what is wrong
    kinds = [kind for key, kind in _BY_KEY.items() if key in keys]
    kinds += [kind for kind in STEMS if path.name == file_name(kind)]
    return kinds[0].load(path) if kinds else Results.load(path)
