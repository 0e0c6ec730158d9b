"""Finds the repairs that remove an error, one after another, and describes what none of them removes."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.errors import InputError
from beltrami.convergence.check.bench import Bench
from beltrami.convergence.check.causes import experiments, repairs
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.check.causes.rows import Complaint, Proof, Row
from beltrami.convergence.check.causes.symptoms import JUDGING, Errors, Examination, Repaired, Symptom
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.check.laws import LAWS, Law
from beltrami.convergence.inference.consistency import Standard
from beltrami.convergence.inference.trend import FALLING, USEFUL
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.fields import far_apart
from beltrami.convergence.measure.quantity import lengths

_MOST_LEFT = 0.5  # of a symptom, which is a quarter of its square
_NEARLY_NONE = 0.2  # of a symptom. So little need not be seen to be on its way out
_REGIONS = 60  # into which a shape is cut, to say where an error lies


class Explanation(NamedTuple):
    """A repair that removes most of a symptom."""

    cause: str
    words: str
    subject: Repaired
    left: float  # the share of the symptom that it leaves


def of_the_error(
    evidence: Evidence,
    cases: list[Case],
    wrong: Mapping[Symptom, list[Case]],
    bench: Bench,
    standard: Standard,
) -> dict[str, str]:
    """Give the causes of the error with their words, in order. ``wrong`` has the cases of each symptom."""
    examination = Examination(evidence, cases)
    quantity = evidence.adapter.quantity
    subject = Repaired.of(evidence.probes)
    rows = repairs.table(quantity, cases[0].manifold.dim)
    causes: dict[str, str] = {}
    # Single clouds may fail to show what the many clouds of the check have shown.
    refuted = wrong[Symptom.ERROR]
    leading = examination.leading_symptom(refuted[0]) if refuted else Symptom.LARGEST
    complaints = _complaints(examination, bench, subject, wrong, standard.negligible) or [
        Complaint(examination, bench, subject, leading, wrong[leading])
    ]
    while complaints:
        untried = [row for row in rows if row.cause not in causes]
        found = next(filter(None, (_explanation(each, untried, standard) for each in complaints)), None)
        if found is None:
            return causes | {
                Cause.UNKNOWN: _described(complaints[0], untried, standard, is_rest=bool(causes))
            }
        causes[found.cause] = found.words
        # A repair is fitted only roughly, so what it leaves must be well above the tolerance to be a further fault.
        complaints = _complaints(examination, bench, found.subject, wrong, 2 * standard.tolerance, FALLING)
        # Once some errors have been forgiven or averaged, only the bias still means what it did.
        left = [Symptom.BIAS] if found.subject.of_errors else [Symptom.ERROR, Symptom.BIAS]
        complaints = [each for each in complaints if each.symptom in left]
    return causes


def of_the_laws(laws: Sequence[Law], bench: Bench) -> dict[str, str]:
    """Give the cause of the first broken law that counts. Digits that are lost to an offset have their own."""
    broken = [law for law in laws if law.counts and not law.holds]
    for law in sorted(broken, key=lambda law: LAWS[law.name].cause != Cause.STATE)[:1]:
        cause = LAWS[law.name].cause
        with suppress(InputError):
            if cause == Cause.FAR or bench.is_lost_in_the_offset(law.name):
                if experiments.is_single_precision(bench):
                    return {
                        Cause.PRECISION: f"it does not notice a change of 1e-9 in its input, and {law.message}"
                    }
                if LAWS[law.name].moves_the_points:
                    return {
                        Cause.FAR: f"{law.message}, while a small shift does not. Subtract a nearby point first"
                    }
        return {cause: law.message}
    return {}


def of_the_failures(evidence: Evidence, cases: list[Case]) -> dict[str, str]:
    """Say how the estimator first failed to answer, after which size, and where else."""
    faults = {case: problem for case in cases if (problem := evidence.problem(case)) and problem.is_a_fault}
    if not faults:
        return {}
    case, *others = faults
    size, failure = faults[case]
    words = f"on {size:,} points of the {case}, it {failure.words}"
    if earlier := [cell.size for cell in evidence.usable(case) if cell.size < size]:
        words += f". So it breaks between {earlier[-1]:,} and {size:,} points"
    if others:
        words += f". It also fails on the {', the '.join(map(str, others))}"
    return {Cause.NO_ANSWER: words}


def _complaints(
    examination: Examination,
    bench: Bench,
    subject: Repaired,
    wrong: Mapping[Symptom, list[Case]],
    least: float,
    slope: float = USEFUL,
) -> list[Complaint]:
    """Give each symptom that shows, with its cases."""
    complaints: list[Complaint] = []
    for symptom in Symptom:
        with suppress(InputError):
            cases = [
                case
                for case in wrong[symptom]
                if examination.shows(symptom, subject.errors, case, least, slope)
            ]
            cases.sort(key=functools.partial(examination.size_of, symptom, subject.errors), reverse=True)
            complaints += [Complaint(examination, bench, subject, symptom, cases)] if cases else []
    return complaints


def _explanation(complaint: Complaint, rows: list[Row], standard: Standard) -> Explanation | None:
    """Give the first cause whose repair works. Of neighbouring rows for one cause, the best is taken."""
    for _, alike in itertools.groupby(rows, key=lambda row: row.cause):
        if found := list(filter(None, (_tried(complaint, row, standard) for row in alike))):
            return min(found, key=lambda each: each.left)
    return None


def _tried(complaint: Complaint, row: Row, standard: Standard) -> Explanation | None:
    """Make a repair, and judge it on clouds that it was not fitted on. One that the estimator fails at is no repair."""
    examination, _, before, symptom, cases = complaint
    worst = examination.size_of(symptom, before.errors, cases[0])
    with suppress(InputError):
        if not (outcome := row.apply(complaint)):
            return None
        after, words = outcome
        if row.proof is Proof.NONE:
            return Explanation(row.cause, words, after, 0)
        changes_answer = after.of_answer != before.of_answer
        # An answer of zero has an error of 1, so merely shrinking a wild answer explains nothing.
        whole = min(worst, 1) if changes_answer and symptom is not Symptom.LARGEST else worst
        left = 0.0
        for case in dict.fromkeys([*cases, *(examination.cases if changes_answer else ())]):
            size = examination.size_of(symptom, after.errors, case)
            if case not in cases:  # which the repair must not spoil
                size = math.sqrt(max(size**2 - examination.size_of(symptom, before.errors, case) ** 2, 0))
            left = max(left, size / whole)
            if not left <= _MOST_LEFT:
                return None
        must_end = row.proof is Proof.END or (row.proof is Proof.CURE and left > _NEARLY_NONE)
        lasting = {symptom: standard.negligible, Symptom.BIAS: _NEARLY_NONE * whole}
        if must_end and any(
            examination.shows(kind, after.errors, case, least)
            for case in cases
            for kind, least in lasting.items()
        ):
            return None
        amounts = f"{standard.in_words(worst)} on the {cases[0]} to {standard.in_words(left * whole)}"
        return Explanation(row.cause, f"{words}. The repair takes the {symptom} from {amounts}", after, left)
    return None


def _described(complaint: Complaint, rows: list[Row], standard: Standard, is_rest: bool) -> str:
    """Say how large an unexplained error is, where it lies, how it moves with N and what was tried."""
    examination, _, subject, symptom, (case, *_) = complaint
    words = standard.in_words
    small, large = examination.sizes(case)
    before, last = (examination.size_of(Symptom.ERROR, subject.errors, case, step) for step in (0, -1))
    sizes = f"On the {case} it is {words(before)} at N = {small:,} and {words(last)} at N = {large:,}"
    if symptom is not Symptom.ERROR:
        sizes += f", and the {symptom} is about {words(examination.size_of(symptom, subject.errors, case))}"
    where = _whereabouts(subject.errors(case, large, JUDGING), standard)
    tried = ", ".join(dict.fromkeys(row.cause for row in rows))
    what = "the rest of the error" if is_rest else "the error"
    return f"no known cause explains {what}. {sizes}. {where}. Tried: {tried}"


def _whereabouts(errors: Errors, standard: Standard) -> str:
    points = errors.trial.sample.points
    misses = lengths(errors.signed)
    regions = np.unique(KDTree(far_apart(points, _REGIONS)).query(points)[1], return_inverse=True)[1]
    sizes = np.sqrt(np.bincount(regions, misses**2) / np.bincount(regions))
    if sizes.max() <= 2 * np.median(sizes):
        return "It is spread over the whole shape"
    worst = points[np.argmax(np.where(regions == sizes.argmax(), misses, -math.inf))]
    place = ", ".join(f"{coordinate:z.2f}" for coordinate in worst)
    typical = standard.in_words(float(np.median(sizes)))
    return f"It is {standard.in_words(sizes.max())} about the point ({place}), against {typical} on most of the shape"
