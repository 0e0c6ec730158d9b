"""Holds our means against those of a published table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from beltrami.convergence.claims.claim import Evidence, Run
from beltrami.convergence.inference import judge
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Fault
from beltrami.plotting.panel import Panel, Series

Table = Mapping[str, list[tuple[float, float]]]  # by column, the mean and one trial's deviation at each size

SIZES = (4096, 8192, 16384, 32768)
_THEIR_TRIALS = 100
_OUR_TRIALS = (12, 8, 4, 3)
_ERRORS = 3  # standard errors of a difference
_BY_CHANCE = 1  # entries of a table that may lie beyond them


def compared(
    run: Run, name: str, measure: Callable[[int, np.random.Generator], dict[str, float]], table: Table
) -> Evidence:
    """Measure the two smallest sizes, or all in a full run. The control is their row for twice or half the points."""
    count = len(SIZES) if run.full else 2
    curves = run.replicate(name, measure, SIZES[:count], _OUR_TRIALS[:count])
    beyond = wrong_beyond = 0
    allowed = []  # shifts of our means, relative to theirs
    for column, rows in table.items():
        ours = curves[column]
        for row in range(count):
            distance = _distance(ours, row, *rows[row])
            allowed.append((_ERRORS + abs(distance)) * _error(ours, row, rows[row][1]) / rows[row][0])
            beyond += abs(distance) > _ERRORS
            wrong_beyond += abs(_distance(ours, row, *rows[row ^ 1])) > _ERRORS
            finding = judge.agrees(f"{column}, n = {SIZES[row]:,}", distance, 0, _ERRORS)
            words = f"ours {ours.means[row]:.4f}, theirs {rows[row][0]:.4f}: {distance:+.1f} standard errors"
            numbers = {"ours": float(ours.means[row]), "theirs": rows[row][0], "standard_errors": distance}
            yield judge.aside(replace(finding, measured=words, numbers=numbers))
        theirs = Series("published", SIZES, [mean for mean, _ in rows], style="guide")
        yield Panel(column, "n", "error", [ours.series("ours"), theirs])
    entries = count * len(table)
    agreement = judge.at_least(f"means of {entries} that agree", entries - beyond, entries - _BY_CHANCE)
    yield replace(agreement, numbers=agreement.numbers | {Fault.VALUE.key: sorted(allowed)[_BY_CHANCE]})
    yield judge.control(
        judge.at_least("against the next size's row", entries - wrong_beyond, entries - _BY_CHANCE)
    )


def _distance(ours: Curve, row: int, mean: float, deviation: float) -> float:
    return float(ours.means[row] - mean) / _error(ours, row, deviation)


def _error(ours: Curve, row: int, deviation: float) -> float:
    """Give the standard error of a difference. Their hundred trials give the better figure for one's deviation."""
    return deviation * math.sqrt(1 / _THEIR_TRIALS + 1 / ours.counts[row])
