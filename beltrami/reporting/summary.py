"""The first screen of a report: a few points, composed from the outcomes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from beltrami.convergence.claims.statement import Basis, Origin, Outcome, Severity
from beltrami.convergence.claims.weighing import MUST_NOTICE
from beltrami.convergence.inference.finding import Fault, Verdict
from beltrami.reporting import wording
from beltrami.reporting.outline import Entry, Part, errata

_SLIPS = {Severity.MISPRINT: "misprint", Severity.GAP: "faulty step"}


@dataclass(frozen=True)
class Line:
    """Some sentences. If they are about one claim, a ``tag`` that links to it follows them."""

    words: str
    claim: Outcome | None = None
    tag: str = ""
    lead: str = ""  # stands out before the words

    def __str__(self) -> str:
        return " ".join(filter(None, [self.lead, self.words, self.tag and f"[{self.tag}]"]))


@dataclass(frozen=True)
class Point:
    heading: str
    lines: list[Line]


def summarise(parts: Sequence[Part]) -> list[Point]:
    """Tell what a run showed. Only a paper's own statements are counted for or against it."""
    papers = [part for part in parts if part.paper and not part.paper.is_collection]
    claims = [claim for part in papers for claim in part.claims]
    refuted = errata(parts)
    main = [entry for entry in refuted if entry.claim.severity is Severity.RESULT]
    repairs = {claim.id for entry in main for claim in entry.amendments}
    results = [claim for claim in claims if claim.gist and not claim.experiment and claim.id not in repairs]
    points = [
        Point("What converges", [_told(claim, wording.standing(claim)) for claim in results]),
        Point("Main statements that must change", [_change(entry) for entry in main]),
        Point("Smaller faults", _slips([entry for entry in refuted if entry not in main])),
        Point("The printed algorithms and experiments", _experiments(claims)),
        Point("How sure this is", _certainty(papers, claims)),
        *(Point(part.heading, [Line(f"{_tally(part.claims)}.")]) for part in parts if part not in papers),
    ]
    return [point for point in points if point.lines]


def _told(claim: Outcome, tag: str) -> Line:
    """Give a claim's own sentence, which was written for the verdict that it expects."""
    if claim.gist and not claim.exit_status:
        return Line(claim.gist, claim, tag)
    return Line(f"{wording.capitalised(wording.name(claim))}:", claim, claim.label)


def _change(entry: Entry) -> Line:
    repairs = [claim.gist for claim in entry.amendments if claim.gist and not claim.exit_status]
    return Line(
        " ".join(repairs),
        entry.claim,
        f"{wording.standing(entry.claim)} as printed",
        f"{wording.place(entry.claim)}.",
    )


def _slips(entries: Sequence[Entry]) -> list[Line]:
    lines = []
    counts = Counter(entry.claim.severity for entry in entries)
    if graded := [_counted(counts[severity], noun) for severity, noun in _SLIPS.items() if counts[severity]]:
        lines.append(Line(f"The errata list {' and '.join(graded)}. None of them changes a conclusion."))
    if counts[None]:
        lines.append(
            Line(f"The errata list {_counted(counts[None], 'refuted statement')} of no recorded severity.")
        )
    return lines


def _experiments(claims: Sequence[Outcome]) -> list[Line]:
    return [
        _told(claim, claim.label) for claim in claims if claim.experiment and claim.origin is Origin.PAPER
    ]


def _certainty(papers: Sequence[Part], claims: Sequence[Outcome]) -> list[Line]:
    lines = []
    if printed := [claim for claim in claims if claim.origin is Origin.PAPER and not claim.experiment]:
        lines.append(Line(f"{_tally(printed)}.", lead="The papers' statements:"))
    if ours := [claim for claim in claims if claim.origin is Origin.OURS and not claim.experiment]:
        lines.append(Line(f"{_tally(ours)}.", lead="Our repairs and additions:"))
    bases = {claim.evidence for claim in claims}
    if Basis.PROVED in bases:
        lines.append(
            Line(
                "its algebra is checked by machine, and it names the steps that it assumes.", lead="A proof:"
            )
        )
    if Basis.MEASURED in bases:
        value, rate = (f"{MUST_NOTICE[kind]:.0%}" for kind in (Fault.VALUE, Fault.RATE))
        words = f"on the cases tried, a confirmation would notice {value} in a limit, or {rate} in a rate."
        lines.append(Line(words, lead="A measurement:"))
    sources = [part.paper for part in papers if part.paper]
    if untested := [
        f"in {paper.authors}, {'; '.join(paper.untested)}" for paper in sources if paper.untested
    ]:
        lines.append(Line(f"{'; '.join(untested)}.", lead="Untested:"))
    if sources:
        editions = ", and ".join(paper.edition for paper in sources)
        lines.append(Line(f"{editions}. Extracting the text may have caused a misprint.", lead="We read"))
    return lines


def _tally(claims: Sequence[Outcome]) -> str:
    """Count the verdicts, and those of each that are proved."""
    totals = Counter(claim.label for claim in claims)
    proved = Counter(claim.label for claim in claims if claim.evidence is Basis.PROVED)
    order = sorted(totals, key=lambda label: (label != Verdict.CONFIRMED, label != Verdict.REFUTED, label))
    return ", ".join(
        f"{totals[label]} {label}" + f" ({proved[label]} by proof)" * bool(proved[label]) for label in order
    )


def _counted(count: int, noun: str) -> str:
    return f"one {noun}" if count == 1 else f"{count} {noun}s"
