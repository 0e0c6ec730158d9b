"""Results in JSON files, under a format number."""

import contextlib
import dataclasses
import enum
import json
import math
import types
import typing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami._core.saving import files
from beltrami._core.saving.records import Record

R = TypeVar("R", bound=Record)


def save(result: Record, path: str | Path) -> None:
    """Write a result as JSON."""
    files.writable_folder(Path(path).parent)
    text = json.dumps(result.to_dict(), ensure_ascii=False, allow_nan=False) + "\n"
    files.write_atomically(Path(path), text.encode(errors="backslashreplace"))  # which is JSON's own escape


def load(kind: type[R], path: str | Path, newest: int, maker: str) -> R:
    """Read a result that ``maker`` saved, in a format whose number is at most ``newest``."""
    try:
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    version = data.get("format") if isinstance(data, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is not a results file of {maker}: it names no format")
    if version > newest:
        raise InputError(f"{path} has format {version}; this version reads {newest}. Upgrade beltrami")
    try:
        return typing.cast(R, restored(kind, data))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged, or no results file of {maker}: {cause}") from None


def require_savable(result: Record) -> None:
    """Refuse a result that JSON cannot hold, so that a user's claim cannot spoil the file of all the results."""
    try:
        restored(type(result), json.loads(json.dumps(result.to_dict())))
    except (TypeError, ValueError) as error:
        raise InputError(f"a {type(result).__name__} can hold only text and plain numbers: {error}") from None


def restored(kind: Any, data: Any) -> Any:
    """Rebuild a value of this type from what ``to_dict`` made of it, by the annotations of its fields."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        if data is None and types.NoneType in parts:
            return None
        *others, last = (part for part in parts if part is not types.NoneType)
        for part in others:
            with contextlib.suppress(ValueError):
                return restored(part, data)
        return restored(last, data)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        names = [
            part.name
            for part in dataclasses.fields(kind)
            if part.metadata.get("plain", True) and (part.name in data or "optional" not in part.metadata)
        ]
        return kind(**{name: restored(hints[name], data[name]) for name in names})
    if kind == Array:
        return np.array(data, dtype=float)
    if origin is dict:
        return {parts[0](key): restored(parts[1], item) for key, item in data.items()}
    if origin is list and isinstance(data, list):
        return [restored(parts[0], item) for item in data]
    if kind is float and data is None:
        return math.nan
    if isinstance(kind, enum.EnumType):
        return kind(data)
    if origin is list or (
        kind in (str, int, bool, float) and not isinstance(data, (kind, int) if kind is float else kind)
    ):
        raise TypeError(f"{data!r:.40} is no {kind.__name__}")
    return data
