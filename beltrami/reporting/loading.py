"""Finds saved results of any kind that a report can be drawn from."""

import json
from pathlib import Path

from beltrami._core.errors import InputError
from beltrami.convergence.check.compare import Comparison
from beltrami.convergence.check.result import Check
from beltrami.reporting.checks.folder import CHECK, COMPARISON
from beltrami.reporting.results import Results

_RESULTS = "results.json"


def saved_file(path: Path) -> Path:
    """Give the file that a path stands for, which may be its folder."""
    if not path.is_dir():
        return path
    if (path / _RESULTS).exists():
        return path / _RESULTS
    found = [path / name for name in (CHECK, COMPARISON) if (path / name).exists()]
    if not found:
        raise InputError(f"cannot read {path}: it holds no {_RESULTS}, {CHECK} or {COMPARISON}")
    if len(found) > 1:
        raise InputError(f"{path} holds {CHECK} and {COMPARISON} from different runs: name one of the files")
    return found[0]


def load(path: Path) -> Results | Check | Comparison:
    """Read a file by what it holds, since a baseline may have any name."""
    try:
        keys = json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, RecursionError, AttributeError):
        keys = ()  # the loader says what is wrong
    if "checks" in keys or path.name == COMPARISON:
        return Comparison.load(path)
    if "estimator" in keys or path.name == CHECK:
        return Check.load(path)
    return Results.load(path)
