"""A row of the table of causes, and the kinds of repair that a row can make."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import optimize

from beltrami._core.arrays import Array
from beltrami.convergence.check.bench import Bench
from beltrami.convergence.check.causes.symptoms import Errors, Examination, Repaired, Symptom
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Repair


class Complaint(NamedTuple):
    """What is to be explained: a symptom of an estimator as repaired so far, on some cases, the worst first."""

    examination: Examination
    bench: Bench
    subject: Repaired
    symptom: Symptom
    cases: list[Case]


Outcome: TypeAlias = (
    tuple[Repaired, str] | None
)  # the repaired estimator and the fault in words, if a row applies


class Proof(Enum):
    """What a repair has to do to the symptom, on the clouds that judge it."""

    CURE = "leave at most a fifth of it, or at most half if that is on its way out"
    HALVE = (
        "leave at most half of it"  # where other evidence points to the cause, or it only splits the error
    )
    END = "leave nothing that stays"  # where it takes something off almost any error
    NONE = "nothing more, since the row has measured that itself"


class Row(NamedTuple):
    """A cause, and the repair that tests it."""

    cause: str
    apply: Callable[[Complaint], Outcome]
    proof: Proof = Proof.CURE


def of_answer(repair: Repair) -> Row:
    """Make the row of a repair of the answer. Its amounts are fitted on all cases at once."""

    def apply(given: Complaint) -> Outcome:
        def repaired(amounts: Array) -> Repaired:
            return given.subject.then(lambda trial: repair.undo(trial, *amounts))

        def residuals(amounts: Array) -> Array:
            errors = repaired(amounts).errors
            return np.concatenate(
                [given.examination.residuals(given.symptom, errors, case) for case in given.cases]
            )

        amounts = np.array(repair.start, float)
        if repair.start:
            amounts = optimize.least_squares(residuals, amounts, method="lm", max_nfev=24, ftol=1e-3).x
        if repair.least and abs(amounts[-1]) < repair.least:
            return None
        return repaired(amounts), repair.words(*amounts) if callable(repair.words) else repair.words

    return Row(repair.cause, apply, Proof.HALVE if repair.is_evident else Proof.CURE)


def of_input(
    cause: str,
    words: str,
    change: Callable[[EstimatorProbe], EstimatorProbe],
    proof: Proof = Proof.CURE,
    only_if: Callable[[Complaint], bool] = lambda given: True,
) -> Row:
    """Make the row of a change to the input."""

    def apply(given: Complaint) -> Outcome:
        if not only_if(given):
            return None
        return with_probes(
            given, {case: change(given.subject.probes[case]) for case in given.examination.cases}, words
        )

    return Row(cause, apply, proof)


def of_case(cause: str, words: str, **settings: object) -> Row:
    """Make the row of a change to the settings of the cases."""
    return of_input(cause, words, lambda probe: probe.on(**settings))


def of_errors(
    cause: str,
    words: str,
    step: Callable[[Errors], Array],
    proof: Proof = Proof.CURE,
    only_if: Callable[[Complaint], bool] = lambda given: True,
) -> Row:
    """Make the row of a change to which errors count."""

    def apply(given: Complaint) -> Outcome:
        return (
            (replace(given.subject, of_errors=(*given.subject.of_errors, step)), words)
            if only_if(given)
            else None
        )

    return Row(cause, apply, proof)


def with_probes(given: Complaint, probes: dict[Case, EstimatorProbe], words: str) -> Outcome:
    if probes[given.cases[0]] is given.subject.probes[given.cases[0]]:
        return None
    return replace(given.subject, probes={**given.subject.probes, **probes}), words
