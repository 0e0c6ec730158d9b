"""The report's sentences follow the outcomes, whichever way those go."""

import pytest

import beltrami as bt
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
    passages = [passage for part in outline(claims) for passage in summary.summarise(part)]
    return [line for each in passages for line in (each.opening, *map(summary.plain, each.points))]


@pytest.mark.parametrize(
    ("printed", "ours", "tally", "point"),
    [
        (
            REFUTED,
            CONFIRMED,
            "It is refuted. A repair is confirmed for the refuted statement.",
            "We refute A, as printed. We confirm our repair: B.",
        ),
        (REFUTED, REFUTED, "It is refuted.", "We refute A, as printed. We refute our repair: B."),
        (CONFIRMED, REFUTED, "It is confirmed.", "We confirm A. We refute our refinement: B."),
        (
            INCONCLUSIVE,
            CONFIRMED,
            "It is inconclusive.",
            "We do not settle A. We confirm our refinement: B.",
        ),
    ],
)
def test_the_sentences_turn_with_the_verdicts(printed, ours, tally, point):
    lines = told(outcome("b", ours, origin="ours", amends="a"), outcome("a", printed))
    assert lines == [f"The measurements cover one statement of the paper. {tally}", point]


def test_only_the_papers_own_statements_are_counted():
    verdicts = {"a": CONFIRMED, "b": REFUTED, "c": CONFIRMED, "d": CONFIRMED}
    claims = [outcome(name, verdict) for name, verdict in verdicts.items()]
    assert told(outcome("e", REFUTED, origin="ours"), *claims) == [
        "The measurements cover 4 statements of the paper. Of these, 3 are confirmed and 1 is refuted.",
        "We confirm A; C; and D.",
        "We refute B, as printed.",
        "The measurements also cover a statement of our own. It counts neither for nor against the paper.",
        "We refute E.",
    ]


def test_a_fault_in_the_shipped_code_is_not_the_papers():
    opening, point = told(outcome("a", REFUTED, tests="code", expected="confirmed"))
    assert opening.endswith("It is not met by the shipped code.")
    assert point == (
        "We refute A. This claim was expected to be confirmed. "
        "That tests the shipped code, so the fault is not the paper's."
    )


@pytest.mark.parametrize(
    ("second", "point"),
    [
        (
            CONFIRMED,
            "We confirm A, but not under every reading. The reading “y” holds. The reading “x” fails.",
        ),
        (REFUTED, "We refute A, as printed. Each of its 2 readings fails."),
        (INCONCLUSIVE, "We do not settle A. The reading “x” fails. The reading “y” is not settled."),
    ],
)
def test_it_says_which_readings_hold(second, point):
    assert told(outcome("a", case(REFUTED, reading="x"), case(second, reading="y")))[1] == point


def test_many_readings_with_one_verdict_are_counted():
    unsettled = [case(INCONCLUSIVE, reading=name) for name in "uvwx"]
    point = told(outcome("a", *unsettled, case(CONFIRMED, reading="y")))[1]
    assert point.endswith("The reading “y” holds. Each of 4 readings is not settled.")


def test_a_claim_that_stopped_half_way_has_no_reading_that_holds():
    assert told(outcome("a", case(CONFIRMED, reading="x"), "no finding"))[1] == (
        "We stopped with an error on A."
    )


def test_a_repair_that_runs_alone_says_nothing_of_the_paper():
    assert told(outcome("b", CONFIRMED, origin="ours", amends="a")) == [
        "The measurements cover a statement of our own. It counts neither for nor against the paper.",
        "We confirm B.",
    ]


def test_a_users_claims_are_kept_apart_from_the_papers():
    mine = outcome("mine", REFUTED, group="optics", origin=None, title="", amends="a")
    assert told(mine, outcome("a", CONFIRMED))[1:] == [
        "We confirm A.",
        "The measurements cover one claim of yours. It is refuted.",
        "We refute the claim mine.",
    ]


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
        ["confirmed"],
        ["aside: fails"],
    ]
