"""The phrases in which a figure or a table says what was measured."""

import dataclasses
import numbers
import re
from collections.abc import Mapping
from typing import Any

from beltrami._core.saving.records import Record
from beltrami._core.schedule import Schedule
from beltrami.manifolds.manifold import Manifold
from beltrami.plotting.caption import Caption
from beltrami.plotting.text import readable


@dataclasses.dataclass(frozen=True)
class Subject(Record):
    """An estimator and a shape, in words that read well in a title."""

    estimator: str = ""
    shape: str = ""
    settings: dict[str, str] = dataclasses.field(default_factory=dict)  # the estimator's

    @classmethod
    def of(cls, estimator: Any, name: str, manifold: Manifold) -> "Subject":
        """Describe an estimator that is known by this ``name``."""
        settings = _settings(estimator)
        name = "an unnamed function" if name == "<lambda>" else name
        return cls(name.split("(")[0] if settings else name, _shape(manifold), settings)

    def caption(self, function: str, density: str, conditions: Mapping[str, str], target: str) -> Caption:
        """Give the phrases of a result about this subject."""
        facts = {"estimator": self.estimator, "shape": f"on {self.shape}"}
        if function:
            facts["function"] = f"f = {readable(function)}"
        if density != "uniform":
            facts["density"] = f"p ∝ {readable(density)}"
        facts |= {name: f"{name.replace('_', ' ')} {value}" for name, value in conditions.items()}
        facts["target"] = f"against {target}"
        return Caption(facts, {name: f"{name} {value}" for name, value in self.settings.items()})


def _settings(estimator: Any) -> dict[str, str]:
    """Give an object's plain settings, and those of an estimator that it wraps."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        return {}
    settings = {}
    for name, value in getattr(estimator, "__dict__", {}).items():
        if name.startswith("_") or name.endswith("_"):
            continue
        if isinstance(value, Schedule):
            settings[name] = f"{value.coefficient:.3g} N^{value.exponent:.3g}"
        elif isinstance(value, numbers.Real) and not isinstance(value, bool):
            settings[name] = f"{value:g}"
        elif isinstance(value, str | bool | None):
            settings[name] = "default" if value is None else str(value)
        else:
            settings |= _settings(value)
    return settings


def _shape(manifold: Manifold) -> str:
    """Name a shape of the catalogue by its kind, and the numbers in which it differs from the usual one."""
    parts = [part for part in dataclasses.fields(manifold) if part.repr]
    if not all(isinstance(getattr(manifold, part.name), numbers.Real) for part in parts):
        return str(manifold)
    kind = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(manifold).__name__).lower()
    values = {part.name: getattr(manifold, part.name) for part in parts}
    changed = [f"{part.name} = {values[part.name]:g}" for part in parts if values[part.name] != part.default]
    return f"the {kind} ({', '.join(changed)})" if changed else f"the {kind}"
