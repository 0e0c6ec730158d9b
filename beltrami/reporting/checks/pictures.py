"""The pictures on the page of a check or a validation."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from matplotlib.figure import Figure

from beltrami.convergence.check.conditions import Condition
from beltrami.convergence.check.modes import MODES
from beltrami.convergence.check.result import Check
from beltrami.convergence.check.stability import STABILITY
from beltrami.convergence.measure.portrait import Portrait
from beltrami.convergence.results.requirement import Requirement
from beltrami.convergence.validation.result import Validation, distributions
from beltrami.plotting import error_map, figures
from beltrami.plotting.panel import Panel, Series
from beltrami.reporting.rendering import data_address

_TITLES = {"solutions": "The error of the solutions", STABILITY: "The spectrum"}
_DPI = 130  # sharp at the width that the page gives a picture
_SMALL = (4.0, 3.4)  # inches, at which words can be read where three pictures share a row
_WIDE = 20  # levels that span this factor get a logarithmic axis
_ABOVE = 2  # a level without an answer is marked at this many times the largest error


@dataclass(frozen=True)
class Picture:
    """An embedded picture, and what it shows in words."""

    address: str
    words: str

    @classmethod
    def of(cls, figure: Figure, words: str) -> Self:
        """Embed a figure."""
        return cls(data_address("png", figures.rendered(figure, "png", _DPI)), words)

    @classmethod
    def of_panel(cls, panel: Panel, size: tuple[float, float] | None = None) -> Self:
        """Embed one panel. On a narrow screen, pictures of one panel each can stand below one another."""
        figure = figures.figure_of([panel], size)
        return cls.of(figure, f"{panel.title}, against {panel.x_label}")


@dataclass(frozen=True)
class Pictures:
    """All pictures of one check or validation. What has nothing to show is left out."""

    curves: list[Picture]
    shapes: dict[str, Picture]  # by case
    conditions: dict[str, Picture]
    distributions: dict[str, Picture] = field(default_factory=dict)  # by case

    @classmethod
    def of(cls, result: Check | Validation) -> Self:
        """Draw them."""
        return cls._of_check(result) if isinstance(result, Check) else cls._of_validation(result)

    @classmethod
    def _of_validation(cls, validation: Validation) -> Self:
        requirement = validation.requirement
        measured = [case for case in validation.cases if case.distribution]
        panels = {
            case.name: distributions({"measured": case}, requirement, "The distribution of the error")
            for case in measured
        }
        shapes = {case.name: _misses(case.portrait, requirement) for case in measured if case.portrait}
        return cls([], shapes, {}, {name: Picture.of_panel(panel) for name, panel in panels.items()})

    @classmethod
    def _of_check(cls, check: Check) -> Self:
        titled = [
            replace(panel, title=_TITLES.get(sense, f"The {sense} error"))
            for sense, panel in curves(check).items()
        ]
        return cls(
            [Picture.of_panel(panel, _SMALL) for panel in titled],
            {case: drawn for case, portrait in check.portraits.items() if (drawn := _shape(portrait))},
            {name: _condition(name, each) for name, each in check.conditions.items() if each.levels},
        )


def curves(check: Check) -> dict[str, Panel]:
    """Give the error against N for each sense that was measured, and the spectrum if that was."""
    return {
        sense: panel
        for sense in check.senses
        if sense in (*MODES, STABILITY) and (panel := check.panel(sense)).series
    }


def _shape(portrait: Portrait) -> Picture | None:
    points = np.array(portrait.points, float, ndmin=2)
    placed = np.isfinite(points).all(axis=1)
    if not points[placed].size:
        return None
    errors = np.array(portrait.errors, float)[placed]
    known = np.isfinite(errors)
    sentences = [f"At N = {portrait.size:,}, with {len(errors):,} points drawn."]
    if known.any():
        sentences.append(f"The largest error is {errors[known].max():.3g}.")
    if not known.all():
        sentences.append(f"No estimate at {np.sum(~known):,} of those drawn.")
    if points.shape[1] > error_map.DRAWN_COORDINATES:
        sentences.append(f"Projected from {points.shape[1]} coordinates onto three principal axes.")
    return Picture.of(error_map.figure_of(points[placed], errors), " ".join(sentences))


def _misses(portrait: Portrait, requirement: Requirement) -> Picture:
    label = "error" + (f" ({requirement.unit})" if requirement.unit else "")
    figure = error_map.misses_of(
        np.array(portrait.points), np.array(portrait.errors), requirement.tolerance, label
    )
    words = (
        f"{len(portrait.errors):,} of the {portrait.size:,} points that count in one cloud, with the worst among them. "
        f"Those within {requirement.in_words(requirement.tolerance)} are grey."
    )
    return Picture.of(figure, words)


def _condition(name: str, condition: Condition) -> Picture:
    levels = np.array(condition.levels, float)
    errors = np.array(condition.errors, float)
    known = np.isfinite(errors)
    series = [Series("error", levels, np.where(known, errors, math.nan))]
    heights = [height for height in (*errors, condition.bearable) if 0 < height < math.inf] or [1]
    if not known.all():
        marks = np.full(np.sum(~known), _ABOVE * max(heights))
        series.append(Series("no answer", levels[~known], marks, style="points"))
    ends = [levels.min(), levels.max()]
    bearable = [condition.bearable, condition.bearable]
    series.append(Series(f"most allowed: {condition.bearable:.2g}", ends, bearable, style="guide"))
    is_wide = bool(0 < _WIDE * levels.min() <= levels.max())
    panel = Panel("", condition.unit, "error", series, log_x=is_wide, log_y=bool(np.all(errors[known] > 0)))
    figure = figures.figure_of([panel], _SMALL)
    return Picture.of(figure, f"The error at each level of {name}, and the most that is allowed")
