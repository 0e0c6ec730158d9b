"""What is reported on: one check or validation, or several."""

from collections.abc import Mapping
from typing import TypeAlias

from beltrami._core.errors import InputError
from beltrami.convergence.check.compare import Comparison
from beltrami.convergence.check.result import Check
from beltrami.convergence.validation.result import Validation
from beltrami.convergence.validation.several import Validations

Single: TypeAlias = Check | Validation
Subject: TypeAlias = Single | Comparison | Validations

# The name of each kind's file and of its plot, without the suffix.
STEMS: dict[type[Subject], str] = {
    Check: "check",
    Comparison: "comparison",
    Validation: "validation",
    Validations: "validations",
}


def named_results(subject: Subject) -> Mapping[str, Single]:
    """Give each estimator's result under the name that its reader knows it by."""
    if isinstance(subject, Check | Validation):
        return {subject.estimator: subject}
    if isinstance(subject, Comparison):
        return subject.checks
    if isinstance(subject, Validations):
        return subject.validations
    raise InputError(f"give the result of check, compare or validate; got {subject!r:.80}")


def file_name(kind: type[Subject]) -> str:
    """Give the name of the file that a command saves this kind of result in."""
    return f"{STEMS[kind]}.json"
