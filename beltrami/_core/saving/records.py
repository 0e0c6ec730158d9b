"""Results as plain data."""

import dataclasses
import enum
import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def optional(default: Any) -> Any:
    """Declare a field that older files lack. It is saved only where it differs from its default."""
    if isinstance(default, list | dict):
        return dataclasses.field(default_factory=default.copy, metadata={"optional": default})
    return dataclasses.field(default=default, metadata={"optional": default})


class Record:
    """The base of the dataclasses that hold results, which gives them ``to_dict``."""

    def to_dict(self) -> dict[str, Any]:
        """The result in strict JSON types. NaN and infinity become None."""
        return dict(_plain(self))


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = [field for field in dataclasses.fields(value) if _is_saved(value, field)]
        return {field.name: _plain(getattr(value, field.name)) for field in fields}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def _is_saved(record: Any, field: dataclasses.Field[Any]) -> bool:
    if "optional" in field.metadata:
        return bool(getattr(record, field.name) != field.metadata["optional"])
    return bool(field.metadata.get("plain", True))
