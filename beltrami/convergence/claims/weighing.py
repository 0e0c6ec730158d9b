"""How much a claim's findings show: whether they prove it, and how small a fault they would have noticed."""

from collections.abc import Iterator, Mapping, Sequence

from beltrami.convergence.claims.statement import Basis
from beltrami.convergence.inference.finding import (
    Fault,
    Finding,
    Role,
    Verdict,
    verdict_of,
    verdicts_by_reading,
)

# A measured confirmation in the catalogue must notice a fault of this relative size.
MUST_NOTICE = {Fault.VALUE: 0.05, Fault.RATE: 0.25}


def basis(findings: Sequence[Finding]) -> Basis:
    """Call a verdict proved if the proof alone gives it, with any reading that has no proof left open."""
    proof = [finding for finding in findings if finding.role is Role.PROOF]
    unproved = verdicts_by_reading(findings).keys() - verdicts_by_reading(proof).keys()
    alone = verdict_of(proof + [Finding("", Verdict.INCONCLUSIVE, "", "", reading=name) for name in unproved])
    return Basis.PROVED if alone is verdict_of(findings) is not Verdict.INCONCLUSIVE else Basis.MEASURED


def smallest_faults(findings: Sequence[Finding]) -> dict[str, float]:
    """Give, for each kind of fault, the size that even the least sensitive case would have noticed."""
    readings = verdicts_by_reading(findings)
    counted = [
        finding.numbers
        for finding in findings
        if finding.role is Role.CASE and readings.get(finding.reading, Verdict.CONFIRMED) is Verdict.CONFIRMED
    ]
    sizes = {kind.value: [numbers[kind.key] for numbers in counted if kind.key in numbers] for kind in Fault}
    return {kind: max(own) for kind, own in sizes.items() if own}


def too_blunt(notices: Mapping[str, float]) -> Iterator[Finding]:
    """Yield a finding for each kind of fault that the cases would have let through at the required size."""
    reason = "the cases agree, but would also agree with a statement that is slightly wrong"
    for kind, required in MUST_NOTICE.items():
        if notices.get(kind, 0) > required:
            case = f"the smallest fault in a {kind} that every case would notice"
            yield Finding(
                case, Verdict.INCONCLUSIVE, f"{notices[kind]:.1%}", f"at most {required:.0%}", reason
            )
