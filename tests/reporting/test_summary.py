"""The report's sentences follow the outcomes, whichever way those go."""

import pytest

import beltrami as bt
from beltrami.convergence.claims.claim import Gist
from beltrami.convergence.inference.finding import Finding, Role, Verdict
from beltrami.reporting import summary, wording
from beltrami.reporting.outline import outline

CONFIRMED, REFUTED, INCONCLUSIVE = Verdict


def case(verdict, **details):
    return Finding("a case", verdict, "", "", **details)


def outcome(name, *evidence, **details):
    """A claim of the first paper unless told otherwise, whose title is its id in capitals."""
    findings = [case(item) if isinstance(item, Verdict) else item for item in evidence]
    details = {"group": "laplacian", "origin": "paper", "title": name.upper()} | details
    return bt.claim("", id=name, **details)(lambda run: findings).decide()


def told(*claims):
    return {point.heading: list(map(str, point.lines)) for point in summary.summarise(outline(claims))}


def proof(verdict, **details):
    return lambda: [case(verdict, **details)]


@pytest.mark.parametrize(
    ("verdict", "line"),
    [(CONFIRMED, "It converges. [measured]"), (REFUTED, "A: [refuted]"), (INCONCLUSIVE, "A: [inconclusive]")],
)
def test_a_claims_own_sentence_is_told_only_if_it_came_out_so(verdict, line):
    assert told(outcome("a", verdict, Gist("It converges."), expected="confirmed"))["What converges"] == [
        line
    ]


@pytest.mark.parametrize(
    ("repair", "words"),
    [
        (CONFIRMED, "Lemma 1. Add a term. [disproved as printed]"),
        (REFUTED, "Lemma 1. [disproved as printed]"),
    ],
)
def test_a_main_statement_is_told_with_its_repair_if_that_holds(repair, words):
    points = told(
        outcome("a", REFUTED, severity="result", source="Lemma 1", proof=proof(REFUTED)),
        outcome("b", repair, Gist("Add a term."), origin="ours", amends="a", expected="confirmed"),
    )
    assert points["Main statements that must change"] == [words]
    assert "Smaller faults" not in points


def test_only_the_papers_own_statements_are_counted_against_them():
    points = told(
        outcome("a", CONFIRMED, proof=proof(CONFIRMED), severity="result"),
        outcome("b", REFUTED, severity="misprint"),
        outcome("c", REFUTED, severity="gap", origin="ours"),
        outcome("d", REFUTED, severity="gap", tests="code"),
        outcome("e", REFUTED, experiment=True),
        outcome("mine", REFUTED, group="optics", severity="result"),
    )
    assert "Main statements that must change" not in points
    assert points["Smaller faults"][0].startswith("The errata list one misprint. ")
    assert points["The printed algorithms and experiments"] == ["E: [not reproduced]"]
    assert points["How sure this is"][:2] == [
        "The papers' statements: 1 confirmed (1 by proof), 2 refuted.",
        "Our repairs and additions: 1 refuted.",
    ]
    assert points["Your own claims"] == ["1 refuted."]


def test_a_reading_that_fails_is_said_beside_a_confirmation():
    claim = outcome("a", case(REFUTED, reading="x"), case(CONFIRMED, reading="y"))
    assert wording.evidence(claim) == "measured; holds under 1 of 2 readings"
    assert wording.evidence(outcome("a", case(CONFIRMED, reading="x"), "no finding")) == "measured"


def test_claims_go_by_paper_and_topic_with_repairs_beside_their_misprints():
    claims = [
        outcome("fit", CONFIRMED, group="hessian"),
        outcome("repair", CONFIRMED, group="lipschitz", origin="ours", amends="misprint"),
        outcome("lemma", CONFIRMED),
        outcome("misprint", REFUTED, group="lipschitz"),
        outcome("theorem", CONFIRMED, group="lipschitz"),
    ]
    order = {part.paper.authors: [claim.id for claim in part.claims] for part in outline(claims)}
    assert order == {"Cerviño et al.": ["lemma", "misprint", "repair", "theorem"], "Kim et al.": ["fit"]}


@pytest.mark.parametrize("amends", ["abc", "bca", "bcz", "baa"], ids=["itself", "ring", "chain", "pair"])
def test_every_claim_appears_once_whatever_amends_what(amends):
    claims = [outcome(name, CONFIRMED, amends=other) for name, other in zip("abc", amends, strict=True)]
    [part] = outline(claims)
    assert sorted(claim.id for claim in part.claims) == ["a", "b", "c"]


def test_controls_and_asides_are_not_worded_as_verdicts():
    findings = [
        case(REFUTED, role=Role.ASIDE, reading="x"),
        case(CONFIRMED, reading="x"),
        case(CONFIRMED, role=Role.CONTROL),
    ]
    groups = wording.cases(outcome("a", *findings))
    assert [[wording.case_result(each) for each in group.findings] for group in groups] == [
        ["control caught"],
        ["holds"],
        ["aside: fails"],
    ]
