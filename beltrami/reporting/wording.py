"""The words for a claim's details, which the pages and the terminal share."""

from dataclasses import dataclass

from beltrami.convergence.claims.claim import ClaimStatus, Origin, Outcome, Subject
from beltrami.convergence.inference.finding import Finding, Role, Verdict
from beltrami.reporting.outline import Entry, Part

_SUBJECTS = {
    Subject.MATHEMATICS: "tests the mathematics, apart from the shipped code",
    Subject.CODE: "tests the shipped code",
    Subject.BOTH: "tests the mathematics by running the shipped code",
}
READING_VERBS = {
    Verdict.CONFIRMED: "holds",
    Verdict.REFUTED: "fails",
    Verdict.INCONCLUSIVE: "is not settled",
}


def name(claim: Outcome) -> str:
    """Give a noun phrase for the claim."""
    return claim.title or f"the claim {claim.id}"


def kind_of_amendment(original: Outcome) -> str:
    """Only what failed can be repaired."""
    return "repair" if original.label == Verdict.REFUTED else "refinement"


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

    @property
    def standing(self) -> str:
        """Whose statement it is and what it tests, as far as that is recorded."""
        subject = _SUBJECTS[self.claim.tests] if self.claim.tests else ""
        return "; ".join(filter(None, [self.whose, subject]))


def rows(part: Part, entry: Entry) -> list[Row]:
    """Give the row of a claim, followed by those of its amendments."""
    origins = {Origin.PAPER: "the paper's", Origin.OURS: "ours", None: ""}
    if part.paper is None:
        origins = {Origin.PAPER: "a paper's", Origin.OURS: "yours", None: ""}
    table = [Row(entry.claim, origins[entry.claim.origin], is_amendment=False)]
    for claim in entry.amendments:
        whose = f"{possessive(part, claim)} {kind_of_amendment(entry.claim)}"
        table.append(Row(claim, whose, is_amendment=True))
    return table


def particulars(row: Row) -> list[tuple[str, str]]:
    """Give the headed lines that stand above a claim's cases."""
    claim = row.claim
    lines = {
        "About": claim.title,
        "Source": claim.source,
        "Standing": row.standing,
        "Amends": claim.amends,
        "Assumptions": claim.assumptions,
        "Rule": claim.rule,
        "Expected": claim.expected or "",
        "Not decided" if claim.message else "Deciding case": claim.summary,
    }
    return [(heading, words) for heading, words in lines.items() if words]


def possessive(part: Part, amendment: Outcome) -> str:
    if part.paper and amendment.origin:
        return "our" if amendment.origin is Origin.OURS else "the paper's own"
    return "its"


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
    return finding.case


def case_result(finding: Finding) -> str:
    """Say how a case came out. The words of a verdict are kept for the cases that test the statement."""
    if finding.role is Role.CONTROL:
        return "control caught" if finding.verdict is Verdict.CONFIRMED else "control not caught"
    if finding.role is Role.ASIDE:
        return f"aside: {READING_VERBS[finding.verdict]}"
    return finding.verdict
