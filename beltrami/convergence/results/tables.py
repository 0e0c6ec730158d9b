"""Results as tables and files."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from beltrami._core import checks
from beltrami._core.saving import saved
from beltrami._core.saving.records import Record
from beltrami.plotting.caption import labelled, names_apart, shared_caption
from beltrami.plotting.panel import Drawable
from beltrami.plotting.table import SUFFIXES, Table

FORMAT = 1
SIZE_LABEL = "number of points N"


@dataclass(frozen=True, eq=False, repr=False)
class Tabular(Record, Drawable):
    """Gives a result over sizes its ``save`` and ``load``."""

    format: int = field(default=FORMAT, kw_only=True)
    maker: ClassVar[str]  # the function that makes such results

    @abstractmethod
    def table(self) -> Table:
        """Give columns that ``pandas.DataFrame`` takes."""

    def save(self, path: str | Path) -> None:
        """Write the table as .csv or .tex, or the whole result as .json."""
        if kind_of_file(path) == ".json":
            saved.save(self, path)
        else:
            self.table().save(path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read the JSON that ``save`` wrote."""
        return saved.load(cls, path, FORMAT, f"`{cls.maker}`")


@dataclass(frozen=True, eq=False, repr=False)
class BySize(Tabular):
    """A result with one error at each size, which can stand beside others in a table."""

    @abstractmethod
    def _column(self) -> tuple[Mapping[int, float], Any]:
        """Give the error at each size, and the cell that states its slope."""


def kind_of_file(path: str | Path) -> str:
    """Give the suffix of a file that a result can be saved in."""
    return checks.choice(Path(path).suffix.lower(), "kind of file", (*SUFFIXES, ".json"))


def table(results: Mapping[str, BySize] | Sequence[BySize]) -> Table:
    """Put the errors of several studies or predictions side by side, with a row for each size.

    They are given as for ``plot``. In LaTeX a last row has each slope, with the half-width of its 95% interval.
    """
    named = labelled(results, BySize)
    captions = [result.panel().caption for _, result in named]
    columns: dict[str, Any] = {"N": sorted({size for _, result in named for size in result._column()[0]})}
    labels = []
    for (label, result), name, caption in zip(named, names_apart(captions), captions, strict=True):
        own = " ".join(filter(None, [name, caption.kind])) or "error"
        heading = "; ".join(filter(None, [own if label is None else label, caption.caveat]))
        heading += " " * (heading in columns)  # a result called N keeps its column
        columns[heading] = [result._column()[0].get(size, math.nan) for size in columns["N"]]
        labels += [] if label is None else [heading]
    slopes = ["slope", *(result._column()[1] for _, result in named)]
    error_names = dict.fromkeys(result.panel().y_label for _, result in named)
    return Table(columns, [slopes], [shared_caption(captions).title, *error_names], labels)
