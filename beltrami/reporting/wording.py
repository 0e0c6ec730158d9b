"""The words for a claim's details, which the pages and the terminal share."""

import math
from dataclasses import dataclass

from beltrami.convergence.claims.statement import Basis, ClaimStatus, Origin, Outcome, Subject
from beltrami.convergence.inference.finding import Finding, Role, Verdict
from beltrami.reporting.outline import Part, Topic

_SUBJECTS = {
    Subject.MATHEMATICS: "the mathematics, apart from the shipped code",
    Subject.CODE: "the shipped code",
    Subject.BOTH: "the mathematics, by running the shipped code",
}
READING_VERBS = {
    Verdict.CONFIRMED: "holds",
    Verdict.REFUTED: "fails",
    Verdict.INCONCLUSIVE: "is not settled",
}


def name(claim: Outcome) -> str:
    """Give a noun phrase for the claim."""
    return claim.title or f"the claim {claim.id}"


def capitalised(words: str) -> str:
    """Start a phrase with a capital, unless it starts with a symbol."""
    return words[:1].upper() + words[1:] if words[:1].isascii() else words


def place(claim: Outcome) -> str:
    """Say where a statement is printed."""
    return claim.source.removesuffix(", as printed") or claim.id


def standing(claim: Outcome) -> str:
    """Give one word for a verdict and what it rests on."""
    if claim.label == Verdict.CONFIRMED and claim.evidence:
        return claim.evidence
    return "disproved" if claim.label == Verdict.REFUTED and claim.evidence is Basis.PROVED else claim.label


def evidence(claim: Outcome) -> str:
    """Say what a verdict rests on: a proof, or a measurement and the smallest fault that it would have noticed."""
    words = [str(claim.evidence)] if claim.evidence else []
    if claim.evidence is Basis.MEASURED and claim.notices:
        words.append(f"would notice {_faults(claim)}")
    own = readings(claim)
    if 0 < (holding := list(own.values()).count(Verdict.CONFIRMED)) < len(own):
        words.append(f"holds under {holding} of {len(own)} readings")
    return "; ".join(words)


def _faults(claim: Outcome) -> str:
    """Sizes are rounded up, to a tenth of a percent."""
    return " and ".join(
        f"a {kind} off by {math.ceil(1000 * size) / 10:g}%" if size else f"any shortfall in a {kind}"
        for kind, size in claim.notices.items()
    )


def readings(claim: Outcome) -> dict[str, Verdict]:
    """Give each reading's verdict. A claim that stopped half way has none, since cases may be missing."""
    return claim.readings if claim.status is ClaimStatus.MEASURED else {}


def surprise(claim: Outcome) -> str:
    """Say what was expected, if the claim came out otherwise."""
    return f"expected to be {claim.expected}" if claim.exit_status and claim.expected else ""


@dataclass(frozen=True)
class Row:
    """A claim in its place in a table."""

    claim: Outcome
    whose: str
    is_amendment: bool


def rows(part: Part, topic: Topic) -> list[Row]:
    """Give the row of each claim, followed by those of its amendments."""
    origins = {Origin.PAPER: "the paper's", Origin.OURS: "ours", None: ""}
    if part.paper is None:
        origins = {Origin.PAPER: "a paper's", Origin.OURS: "yours", None: ""}
    table = []
    for entry in topic.entries:
        table.append(Row(entry.claim, origins[entry.claim.origin], is_amendment=False))
        table += [Row(claim, origins[claim.origin], is_amendment=True) for claim in entry.amendments]
    return table


def particulars(row: Row) -> list[tuple[str, str]]:
    """Give the headed lines that stand above a claim's cases."""
    claim = row.claim
    lines = {
        "Source": claim.source,
        "Whose statement": row.whose,
        "Amends": claim.amends,
        "Severity": claim.severity or "",
        "Evidence": claim.evidence or "",
        "Assumptions": claim.assumptions,
        "Proof": claim.argument,
        "Measurement": claim.rule,
        "What it tests": _SUBJECTS[claim.tests] if claim.tests else "",
        "Smallest fault that every case would notice": _faults(claim),
        "Expected": claim.expected or "",
        "Not decided" if claim.message else "Deciding case": claim.summary,
    }
    return [(heading, words) for heading, words in lines.items() if words]


@dataclass(frozen=True)
class Cases:
    """Findings that count together."""

    heading: str
    verdict: Verdict | None  # of a reading
    findings: list[Finding]


def cases(claim: Outcome) -> list[Cases]:
    """Sort a claim's findings into the common ones, those of each reading, and the asides."""
    counted = [finding for finding in claim.findings if finding.role is not Role.ASIDE]
    common = [finding for finding in counted if not finding.reading]
    groups = [Cases("Under every reading" if claim.readings else "", None, common)]
    for reading in claim.readings:
        own = [finding for finding in counted if finding.reading == reading]
        groups.append(Cases(f"Reading “{reading}”", readings(claim).get(reading), own))
    asides = [finding for finding in claim.findings if finding.role is Role.ASIDE]
    groups.append(Cases("Asides, for comparison only: they have no say in the verdict", None, asides))
    return [group for group in groups if group.findings]


def case_name(finding: Finding) -> str:
    """An aside is not listed under its reading, so it names that itself."""
    if finding.role is Role.ASIDE and finding.reading:
        return f"{finding.reading}: {finding.case}"
    return f"proof: {finding.case}" if finding.role is Role.PROOF else finding.case


def case_result(finding: Finding) -> str:
    """Say how a case came out. The words of a verdict are kept for whole claims and readings."""
    if finding.role is Role.CONTROL:
        return "control caught" if finding.verdict is Verdict.CONFIRMED else "control not caught"
    if finding.role is Role.ASIDE:
        return f"aside: {READING_VERBS[finding.verdict]}"
    return READING_VERBS[finding.verdict]
