"""Several estimators side by side."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from beltrami._core.errors import InputError, unknown_name
from beltrami._core.saving import saved
from beltrami._core.saving.records import Record
from beltrami.convergence.check.check import check
from beltrami.convergence.check.result import FORMAT, Check, axis_label
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure import seeds
from beltrami.plotting.panel import Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Comparison(Record):
    """The checks of several estimators on the same clouds, by name."""

    format: int = field(default=FORMAT, kw_only=True)  # that of the checks it holds
    checks: dict[str, Check]

    def __post_init__(self) -> None:
        if not self.checks:
            raise InputError("a comparison needs at least one check")

    def panels(self, case: str | None = None, sense: str = "pointwise") -> list[Panel]:
        """Give the error against N, and against the time to build the estimator and apply it.

        The bars are one standard deviation over the clouds. The case is by default the first one on which
        any of the estimators was measured.
        """
        known = dict.fromkeys(name for result in self.checks.values() for name in result.cells)
        if case is None:
            case = next((name for name in known if self._measured(name, sense)), "")
        elif case not in known:
            raise unknown_name("case", case, known)
        by_size = []
        by_time = []
        for name, result in self._measured(case, sense).items():
            errors = result.trend(case, sense)
            times = result.trend(case, "seconds")
            quickest = [min(times.values[times.sizes == size], default=math.nan) for size in errors.steps]
            clouds = [errors.values[errors.sizes == size] for size in errors.steps]
            by_size.append(Curve(errors.steps, clouds).series(name, "bars"))
            by_time.append(replace(by_size[-1], x=quickest))
        title = f"On the {case}" if case else "No error was measured"
        label = axis_label(next(iter(self.checks.values())), sense)
        sizes = sorted({size for series in by_size for size in np.asarray(series.x)})
        return [
            Panel(title, "number of points N", label, by_size, sizes=sizes),
            Panel(title, "seconds", label, by_time),
        ]

    def _measured(self, case: str, sense: str) -> dict[str, Check]:
        return {
            name: result
            for name, result in self.checks.items()
            if case in result.cells and len(result.trend(case, sense).sizes)
        }

    def plot(
        self, path: str | Path | None = None, case: str | None = None, sense: str = "pointwise"
    ) -> "Figure":
        """Draw the panels, and save them if there is a path."""
        from beltrami.plotting import figures  # Matplotlib is slow to import

        return figures.saved_figure_of(self.panels(case, sense), path)

    def save(self, path: str | Path) -> None:
        """Write all the checks to one JSON file."""
        saved.save(self, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what ``save`` wrote."""
        return saved.load(cls, path, FORMAT, "`compare`")

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{result}" for name, result in self.checks.items())


def compare(estimators: Mapping[str, Any], **settings: Any) -> Comparison:
    """Check each of the named estimators on the same clouds. The settings are those of ``check``."""
    if not isinstance(estimators, Mapping) or not estimators:
        raise InputError("estimators must map a name to each estimator")
    settings["rng"] = seeds.root_seed(settings.get("rng", 0))
    return Comparison({str(name): check(estimator, **settings) for name, estimator in estimators.items()})
