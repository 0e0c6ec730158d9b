"""What a plot shows, as plain data: its curves, its words and its scales."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.saving.records import Record
from beltrami.plotting.caption import Caption

SIZES = {"column": (3.4, 2.6), "page": (7.0, 3.2)}  # in inches, for a journal with two columns
Guides: TypeAlias = bool | float | Sequence[float] | Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Series:
    """One curve. The styles ``data``, ``bars``, ``points`` and ``line`` take a new colour, and all but the last
    have markers. In the last colour, ``fit`` is a thin line, ``theory`` a dashed one and ``crosses`` are unjoined
    marks. ``guide`` is a black line with dots. ``low`` and ``high`` bound the error bars of ``bars`` and ``points``,
    and otherwise a band."""

    label: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    style: Literal["data", "bars", "points", "line", "fit", "theory", "guide", "crosses"] = "data"

    def __post_init__(self) -> None:
        checks.choice(self.style, "style", get_args(Series.__annotations__["style"]))
        shapes = []
        for name in ("x", "y", "low", "high"):
            if name in ("x", "y") or getattr(self, name) is not None:
                # A plain copy can be saved, and stays as it is when the caller uses the array again.
                part = checks.as_real(getattr(self, name), f"the series {self.label!r}").copy()
                object.__setattr__(self, name, part)
                shapes.append(part.shape)
        if len(set(shapes)) > 1 or len(shapes[0]) != 1:
            raise InputError(f"the series {self.label!r} needs lists of one length; got shapes {shapes}")


@dataclass(frozen=True, eq=False)
class Contents(Record):
    """The fields of a ``Panel``, which are all that it takes to draw one."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = True
    log_y: bool = True
    sizes: Sequence[float] = field(default=(), kw_only=True, metadata={"plain": False})
    caption: Caption | None = field(default=None, kw_only=True, metadata={"plain": False})


@dataclass(frozen=True, eq=False)
class Layer:
    """One of the panels on a pair of axes, with the caller's label and line settings for it."""

    panel: Contents
    label: str | None = None
    guides: bool = True
    look: dict[str, Any] = field(default_factory=dict)

    @property
    def caption(self) -> Caption:
        return self.panel.caption or Caption({"title": self.panel.title})


@dataclass(frozen=True)
class Slope:
    """A power law that the caller asks for, to compare curves with by eye."""

    value: float
    label: str | None
    is_triangle: bool

    @classmethod
    def all_of(cls, guides: Guides, style: str) -> list[Self]:
        """Read the arguments ``guides`` and ``guide_style``. True and False name no slope."""
        is_triangle = checks.choice(style, "guide_style", ("line", "triangle")) == "triangle"
        if isinstance(guides, bool | np.bool_ | None):
            return []
        values = list(guides.values() if isinstance(guides, Mapping) else np.array(guides, object, ndmin=1))
        if not all(isinstance(value, numbers.Real) and math.isfinite(value) for value in values):
            raise InputError(
                f"guides must be True, False, a list of slopes, or a mapping from labels to slopes; got {guides!r:.80}"
            )
        labels = list(map(str, guides)) if isinstance(guides, Mapping) else [None for _ in values]
        return [cls(float(value), label, is_triangle) for value, label in zip(values, labels, strict=True)]
