"""Several estimators or settings against one requirement."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from beltrami._core import checks
from beltrami._core.errors import InputError
from beltrami._core.saving import saved
from beltrami._core.saving.records import Record
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.results.requirement import Requirement, Statistic, percentage
from beltrami.convergence.validation.result import FORMAT, Validation, distributions, table_of
from beltrami.plotting.panel import Panel, Series
from beltrami.plotting.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Validations(Record):
    """The validations of several estimators on the same clouds. ``result[name]`` gives one."""

    format: int = field(default=FORMAT, kw_only=True)
    validations: dict[str, Validation]

    def __post_init__(self) -> None:
        if not self.validations:
            raise InputError("there must be at least one estimator to validate")

    def __getitem__(self, name: object) -> Validation:
        return self.validations[checks.choice(str(name), "estimator", self.validations)]

    @property
    def requirement(self) -> Requirement:
        """What all of them were held to."""
        return next(iter(self.validations.values())).requirement

    @property
    def verdict(self) -> Verdict:
        """The verdict that every estimator meets the requirement."""
        return Verdict.of_all(result.verdict for result in self.validations.values())

    @property
    def passed(self) -> bool:
        """Whether every estimator passed."""
        return self.verdict is Verdict.CONFIRMED

    @property
    def passing(self) -> list[str]:
        """The names of those that passed, the cheapest first."""
        names = [name for name, result in self.validations.items() if result.passed]
        return sorted(names, key=lambda name: sum(case.seconds for case in self[name].cases))

    def table(self) -> Table:
        """Give a row for each estimator and case."""
        rows = [(name, case) for name, result in self.validations.items() for case in result.cases]
        return table_of(rows, self.requirement)

    def summary(self) -> list[dict[str, str]]:
        """Give a row of words for each estimator, on its worst case."""
        requirement = self.requirement
        is_share = requirement.statistic is Statistic.SHARE
        write = percentage if is_share else requirement.in_words
        rows = []
        for name, result in self.validations.items():
            case = result.worst
            margin = (
                f"{100 * case.margin:+.2f} points" if is_share else f"{case.margin:+.3g}{requirement.unit}"
            )
            figures = {
                "share" if is_share else requirement.error_name: write(case.value),
                "95% interval": f"{write(case.low)} to {write(case.high)}",
                "margin": margin,
                "CPU seconds": f"{case.seconds:.2g}",
            }
            figures = figures if np.isfinite(case.value) else dict.fromkeys(figures, "-")
            worst = {"worst case": case.name} if len(result.cases) > 1 else {}
            rows.append({"estimator": name, "outcome": result.outcome} | figures | worst)
        return rows

    def panels(self) -> list[Panel]:
        """Give the distribution of each estimator's error on its worst case, and its accuracy against its cost."""
        requirement = self.requirement
        cases = {name: result.worst for name, result in self.validations.items() if result.worst.clouds}
        is_share = requirement.statistic is Statistic.SHARE
        factor = 100 if is_share else 1
        series = []
        for name, case in cases.items():
            value, low, high = factor * np.array([[case.value], [case.low], [case.high]])
            series.append(Series(name, [case.seconds], value, low, high, "points"))
        if cases:
            longest = max(case.seconds for case in cases.values())
            required = 100 * requirement.share if is_share else requirement.tolerance
            series.append(Series("required", [0, 1.1 * longest], [required] * 2, style="guide"))
        label = f"points within {requirement.in_words(requirement.tolerance)} (%)"
        if not is_share:
            label = requirement.error_name + (f" ({requirement.unit})" if requirement.unit else "")
        return [
            distributions(cases, requirement, "The error on the worst case"),
            Panel("Accuracy and cost", "CPU seconds a cloud", label, series, log_x=False, log_y=False),
        ]

    def plot(self, path: str | Path | None = None) -> "Figure":
        """Draw the panels, and save them if there is a path."""
        from beltrami.plotting import figures  # Matplotlib is slow to import

        return figures.saved_figure_of(self.panels(), path)

    def save(self, path: str | Path) -> None:
        """Write all the validations to one JSON file."""
        saved.save(self, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what ``save`` wrote."""
        return saved.load(cls, path, FORMAT, "`validate` for several estimators")

    def __repr__(self) -> str:
        rows = self.summary()
        cells = [list(rows[0]), *(list(row.values()) for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return "\n".join([f"Required: {self.requirement}", *lines])
