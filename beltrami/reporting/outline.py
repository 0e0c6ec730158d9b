"""The order of a report: claims by paper and topic, with each repair beside the statement that it amends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from beltrami.convergence.claims import papers
from beltrami.convergence.claims.paper import Paper
from beltrami.convergence.claims.statement import Origin, Outcome, Severity, Subject
from beltrami.convergence.inference.finding import Verdict

_DEFAULT_GROUP = "own"


@dataclass(frozen=True, eq=False)
class Entry:
    """A claim, and those that repair it or make it precise."""

    claim: Outcome
    amendments: list[Outcome]


@dataclass(frozen=True)
class Topic:
    heading: str
    entries: list[Entry]


@dataclass(frozen=True, eq=False)
class Part:
    """The claims about one paper. Without a paper, they are the user's own."""

    paper: Paper | None
    topics: list[Topic]

    @property
    def heading(self) -> str:
        if self.paper and self.paper.is_collection:
            return self.paper.title
        return f"{self.paper.authors}, “{self.paper.title}”" if self.paper else "Your own claims"

    def heading_of(self, topic: Topic) -> str:
        """Give a topic a heading that can stand without the part's."""
        owner = self.paper.authors if self.paper else self.heading
        return f"{owner}: {topic.heading}" if topic.heading else owner

    @property
    def entries(self) -> list[Entry]:
        return [entry for topic in self.topics for entry in topic.entries]

    @property
    def claims(self) -> list[Outcome]:
        return [claim for entry in self.entries for claim in (entry.claim, *entry.amendments)]


def outline(claims: Sequence[Outcome]) -> list[Part]:
    """Arrange the claims so that each appears once. A paper or a topic without claims is left out."""
    claims = _with_misprints_paired(claims)
    known = {group for paper in papers() for group in paper.topics}
    own = {
        claim.group: "" if claim.group == _DEFAULT_GROUP else f"Group “{claim.group}”"
        for claim in claims
        if claim.group not in known
    }
    parts = [Part(paper, _topics(claims, paper.topics)) for paper in papers()]
    parts.append(Part(None, _topics(claims, own)))
    return [part for part in parts if part.topics]


def errata(parts: Sequence[Part]) -> list[Entry]:
    """Give the papers' refuted statements, the gravest first. A failure of the shipped code is not among them."""
    entries = [entry for part in parts if part.paper for entry in part.entries]
    refuted = [
        entry
        for entry in entries
        if entry.claim.label == Verdict.REFUTED
        and entry.claim.origin is not Origin.OURS
        and entry.claim.tests is not Subject.CODE
    ]
    return sorted(refuted, key=lambda entry: [*Severity, None].index(entry.claim.severity))


def _topics(claims: Sequence[Outcome], headings: dict[str, str]) -> list[Topic]:
    entries = _entries([claim for claim in claims if claim.group in headings])
    topics = [
        Topic(heading, [entry for entry in entries if entry.claim.group == group])
        for group, heading in headings.items()
    ]
    return [topic for topic in topics if topic.entries]


def _entries(claims: list[Outcome]) -> list[Entry]:
    """Put the paper's own statements first. A claim stands alone unless it amends one that does."""
    present = {claim.id for claim in claims}
    originals = {claim.id for claim in claims if claim.amends not in present}
    heads = [claim for claim in claims if claim.amends not in originals]
    heads.sort(key=lambda claim: claim.origin is not Origin.PAPER)
    return [
        Entry(head, [claim for claim in claims if head.id in originals and claim.amends == head.id])
        for head in heads
    ]


def _with_misprints_paired(claims: Sequence[Outcome]) -> list[Outcome]:
    """Pair the repairs of an older file, which marks them only by their ids and sources."""
    printed = {claim.id for claim in claims if claim.source.endswith(", as printed") and not claim.origin}
    return [
        replace(claim, amends=twin)
        if (twin := f"{claim.id}-printed") in printed and not claim.amends
        else claim
        for claim in claims
    ]
