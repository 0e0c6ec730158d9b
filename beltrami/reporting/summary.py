"""What a run showed about each paper, in sentences that are composed from the outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from beltrami.convergence.claims.claim import ClaimStatus, Origin, Outcome, Subject
from beltrami.convergence.inference.finding import Verdict
from beltrami.reporting import wording
from beltrami.reporting.outline import Entry, Part

Words: TypeAlias = list[str | Outcome]  # an outcome stands for its name, which a page makes a link

# A title may be singular or plural, so it is always the object of a verb whose subject is "we".
_VERBS: dict[str, str] = {
    Verdict.CONFIRMED: "confirm",
    Verdict.REFUTED: "refute",
    Verdict.INCONCLUSIVE: "do not settle",
    ClaimStatus.ERROR: "stopped with an error on",
    ClaimStatus.SKIPPED: "had to skip",
}
_STATES: dict[str, str] = {
    Verdict.CONFIRMED: "confirmed",
    Verdict.REFUTED: "refuted",
    Verdict.INCONCLUSIVE: "inconclusive",
    ClaimStatus.ERROR: "undecided after an error",
    ClaimStatus.SKIPPED: "skipped",
}
_MOST_NAMED = 3  # readings with one verdict. More are counted, and the table names them
_IN_OUR_CODE = "not met by the shipped code"


@dataclass(frozen=True)
class Point:
    """Sentences about one claim, or about several that share a verdict."""

    label: str
    words: Words


@dataclass(frozen=True)
class Passage:
    """Sentences that introduce some claims, and the points that name them."""

    opening: str
    points: list[Point]


def summarise(part: Part) -> list[Passage]:
    """Tell what became of every claim in a part. Only a paper's own statements are counted for or against it."""
    if part.paper is None:
        opening = f"The measurements cover {_count(part.claims, 'claim')} of yours. {_tally(part.claims)}"
        return [Passage(opening, _points(part, part.entries))]
    if part.paper.is_collection:
        opening = f"The measurements cover {_count(part.claims, 'result')}. {_tally(part.claims)}"
        return [Passage(opening, _points(part, part.entries))]
    passages = []
    if printed := [claim for claim in part.claims if claim.origin is Origin.PAPER]:
        entries = [entry for entry in part.entries if entry.claim.origin is Origin.PAPER]
        opening = f"The measurements cover {_count(printed, 'statement')} of the paper. {_tally(printed)}"
        passages.append(Passage(opening + _on_repairs(entries), _points(part, entries)))
    for origin, whose in ((Origin.OURS, "of our own"), (None, "whose author is not recorded")):
        if entries := [entry for entry in part.entries if entry.claim.origin is origin]:
            is_single = len(entries) == 1 and not entries[0].amendments
            subject = f"a statement {whose}. It counts" if is_single else f"statements {whose}. These count"
            cover = "also cover" if passages else "cover"
            opening = f"The measurements {cover} {subject} neither for nor against the paper."
            passages.append(Passage(opening, _points(part, entries)))
    return passages


def plain(point: Point) -> str:
    return "".join(piece if isinstance(piece, str) else wording.name(piece) for piece in point.words)


def _count(claims: Sequence[Outcome], noun: str) -> str:
    return f"one {noun}" if len(claims) == 1 else f"{len(claims)} {noun}s"


def _tally(claims: Sequence[Outcome]) -> str:
    states = [_IN_OUR_CODE if _failed_in_code(claim) else _STATES[claim.label] for claim in claims]
    counts = {state: states.count(state) for state in (*_STATES.values(), _IN_OUR_CODE) if state in states}
    if len(counts) == 1:
        subject = {1: "It is", 2: "Both are"}.get(len(claims), "All are")
        return f"{subject} {next(iter(counts))}."
    *most, last = [f"{count} {'is' if count == 1 else 'are'} {state}" for state, count in counts.items()]
    return f"Of these, {', '.join(most)} and {last}."


def _failed_in_code(claim: Outcome) -> bool:
    """Whether a paper's statement was refuted by a test that takes its mathematics for granted."""
    return claim.origin is Origin.PAPER and claim.tests is Subject.CODE and claim.label == Verdict.REFUTED


def _on_repairs(entries: Sequence[Entry]) -> str:
    refuted = [
        each for each in entries if each.claim.label == Verdict.REFUTED and not _failed_in_code(each.claim)
    ]
    repaired = sum(any(claim.label == Verdict.CONFIRMED for claim in each.amendments) for each in refuted)
    if not repaired:
        return ""
    if len(refuted) == 1:
        return " A repair is confirmed for the refuted statement."
    share = "each" if repaired == len(refuted) else repaired
    return f" A repair is confirmed for {share} of the refuted statements."


def _points(part: Part, entries: Sequence[Entry]) -> list[Point]:
    """Give one sentence to the claims that share a verdict and need no more said, and a point each to the rest."""
    points = []
    for label, verb in _VERBS.items():
        alike = [entry for entry in entries if entry.claim.label == label]
        if simple := [entry.claim for entry in alike if not _remarks(part, entry)]:
            points.append(Point(label, [f"We {verb} ", *_listed(simple), "."]))
        for entry in alike:
            if remarks := _remarks(part, entry):
                points.append(Point(label, [f"We {verb} ", entry.claim, *remarks]))
    return points


def _listed(claims: Sequence[Outcome]) -> Words:
    """Titles may hold commas, so semicolons part them."""
    words: Words = [claims[0]]
    for claim in claims[1:]:
        words += ["; and " if claim is claims[-1] else "; ", claim]
    return words


def _remarks(part: Part, entry: Entry) -> Words:
    """Give the rest of a claim's point, from the end of its name, or nothing if the verdict says it all."""
    claim = entry.claim
    words: Words = [*_on_readings(claim), *_on_surprise(claim)]
    if _failed_in_code(claim):
        words.append(" That tests the shipped code, so the fault is not the paper's.")
    for number, amendment in enumerate(entry.amendments):
        other = "other " if number else ""
        kind = f"{wording.possessive(part, amendment)} {other}{wording.kind_of_amendment(claim)}"
        words += [f" We {_VERBS[amendment.label]} {kind}: ", amendment, "."]
        words += [*_on_readings(amendment), *_on_surprise(amendment)]
    if claim.origin is Origin.PAPER and claim.label == Verdict.REFUTED and not _failed_in_code(claim):
        return [", as printed.", *words]
    if claim.label == Verdict.CONFIRMED and set(claim.readings.values()) - {Verdict.CONFIRMED}:
        return [", but not under every reading.", *words]
    return [".", *words] if words else []


def _on_readings(claim: Outcome) -> list[str]:
    readings = wording.readings(claim)
    if len(readings) > 1 and len(verdicts := set(readings.values())) == 1:
        return [f" Each of its {len(readings)} readings {wording.READING_VERBS[verdicts.pop()]}."]
    sentences = []
    for verdict, verb in wording.READING_VERBS.items():
        names = [name for name in readings if readings[name] is verdict]
        if len(names) > _MOST_NAMED:
            sentences.append(f" Each of {len(names)} readings {verb}.")
        else:
            sentences += [f" The reading “{name}” {verb}." for name in names]
    return sentences


def _on_surprise(claim: Outcome) -> list[str]:
    surprise = wording.surprise(claim)
    return [f" This claim was {surprise}."] if surprise else []
