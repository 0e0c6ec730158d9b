"""The causes of a failed check, and the paragraph that sums a check up."""

from collections.abc import Mapping, Sequence

from beltrami.convergence.check.causes import diagnosis
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.check.judgement import Judgement
from beltrami.convergence.check.laws import LAWS, Bench, Law
from beltrami.convergence.check.modes import MODES, Sense
from beltrami.convergence.inference.consistency import Standard
from beltrami.convergence.inference.finding import Verdict
from beltrami.convergence.measure.loop import curves


def causes_of(judgement: Judgement, laws: Sequence[Law], bench: Bench) -> dict[str, str]:
    """Give the causes of what is wrong within the scope, with their words. This changes no verdict."""
    evidence = judgement.evidence
    of_laws = diagnosis.of_the_laws(sorted(laws, key=lambda law: LAWS[law.name].cause != Cause.STATE), bench)
    if Cause.STATE in of_laws:  # which would spoil every experiment
        return of_laws
    failures = diagnosis.of_the_failures(evidence, judgement.scope)
    refuted = judgement.refuted(judgement.scope)
    watches = {watch.metric: watch for watch in evidence.adapter.quantity.watches}
    wrong = [case for case, names in refuted.items() if set(names) - set(watches)]
    wrong += [
        case for case in judgement.undecided() if wrong and case not in wrong
    ]  # which may show it better
    of_error = (
        diagnosis.of_the_error(evidence, judgement.scope, wrong, bench, judgement.standard) if wrong else {}
    )
    unexplained = {Cause.UNKNOWN: of_error.pop(Cause.UNKNOWN)} if Cause.UNKNOWN in of_error else {}
    causes: dict[str, str] = failures | of_error
    for case, names in refuted.items() if not wrong else ():
        causes.setdefault(watches[names[0]].cause, f"on the {case}, the {names[0]} does not fall as N grows")
    for cause, words in ({} if failures else of_laws).items():  # a failure to answer would break the laws too
        causes.setdefault(cause, words)
    return causes | unexplained


def notes_of(judgement: Judgement, laws: Sequence[Law]) -> list[str]:
    """Say what is worth knowing and changes no verdict."""
    evidence = judgement.evidence
    remarks = [
        f"on the {case}, {remark}"
        for case in judgement.scope
        for remark in evidence.adapter.quantity.remarks(curves(evidence.usable(case)))
    ]
    advice = [
        LAWS[law.name].breach for law in laws if not law.holds and not law.counts and law.counterexample
    ]
    return [*evidence.cures(), *remarks[:1], *advice]


def of_a_pass(senses: Mapping[str, Sense], required: Sequence[str], standard: Standard) -> str:
    """Say what holds, with the bound on the error in the limit."""
    modes = [name for name in required if name in MODES]
    if not modes:
        return f"It meets what is required ({', '.join(required)}). Convergence was not asked for."
    numbers = [finding.numbers for name in modes for finding in senses[name].findings]
    bound = standard.in_words(max(each["high"] for each in numbers))
    if levels := [each["level"] for each in numbers if "level" in each]:
        return (
            f"Its error levels off at {standard.in_words(max(levels))}, which the tolerance of "
            f"{standard.in_words(standard.tolerance)} allows: in the limit the error is below {bound}."
        )
    return f"It converges ({', '.join(modes)}): in the limit the error is below {bound}."


def of_other_modes(senses: Mapping[str, Sense]) -> list[str]:
    """Say in which modes an estimator converges although it does not pointwise."""
    good = [name for name in MODES if senses[name].verdict is Verdict.CONFIRMED]
    if good and senses["pointwise"].verdict is Verdict.REFUTED:
        return [f"It converges in the {' and the '.join(good)} sense, but not pointwise."]
    return []
