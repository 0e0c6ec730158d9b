import dataclasses
import json
from pathlib import Path

import pytest

import beltrami as bt
from beltrami.convergence import claims
from beltrami.reporting.pages import typeset
from beltrami.reporting.results import Results

CATALOGUE = {claim.id: claim for claim in claims.catalogue()}
QUICK = """kernel-tail deviation-bound deviation-bound-any-t operator-bound operator-bound-printed
green-identity-printed penalty-unweighted
mu-step mu-step-printed projection rescaling-printed uniform-multipliers gram-bound gram-bound-printed coefficients
coefficients-printed taylor-residual neighbor-count regularizer ambient-problem schwarz-lantern"""
RUN = bt.Run(seed=11)
REPORT = Path(__file__).parents[2] / "reports/results.json"


@pytest.mark.parametrize("claim", claims.select(QUICK.split()), ids=lambda claim: claim.id)
def test_quick_claims_come_out_as_expected(claim):
    outcome = claim.decide(RUN)
    assert (outcome.status, outcome.verdict) == ("measured", claim.expected)


def test_a_verdict_ignores_what_is_expected():
    assert dataclasses.replace(CATALOGUE["mu-step"], expected="refuted").decide().verdict == "confirmed"


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_claim_says_whose_it_is_and_what_it_tests(name):
    claim = CATALOGUE[name]
    assert all((claim.title, claim.origin, claim.tests, claim.assumptions))


def test_every_refutation_of_a_paper_has_a_repair_of_ours():
    refuted = {c.id for c in CATALOGUE.values() if (c.origin, c.expected) == ("paper", "refuted")}
    amended = {c.amends for c in CATALOGUE.values() if c.amends and c.origin == "ours"}
    assert refuted <= amended <= set(CATALOGUE)


def test_only_papers_are_refuted_and_each_refutation_has_a_severity():
    refuted = [claim for claim in CATALOGUE.values() if claim.expected == "refuted"]
    assert {claim.origin for claim in refuted} == {"paper"}
    assert all(claim.severity for claim in refuted)


@pytest.mark.parametrize(
    "name", [c.id for c in CATALOGUE.values() if c.amends and hasattr(c.measure, "__wrapped__")]
)
def test_a_misprint_and_its_correction_share_measurement_and_rule(name):
    corrected = CATALOGUE[name]
    printed = CATALOGUE[corrected.amends]
    assert printed.measure.__wrapped__ is corrected.measure.__wrapped__
    assert printed.rule == corrected.rule


def test_every_released_id_is_still_a_claim():
    released = Path(__file__).with_name("released_claims.txt").read_text().split()
    assert set(released) <= set(CATALOGUE)


def test_every_claim_is_documented_and_its_formula_typesets():
    assert [
        c.id
        for c in CATALOGUE.values()
        if not (c.rule and c.source) or (c.formula and not typeset(c.formula))
    ] == []


def test_slow_claims_run_only_when_asked_for():
    def ids(*arguments, **options):
        return [claim.id for claim in claims.select(*arguments, **options)]

    assert "navigation" not in ids([]) + ids(["lipschitz"])
    assert "navigation" in set(ids(["navigation"])) & set(ids([], everything=True))


def test_the_stored_report_opens_whole_and_matches_the_catalogue():
    results = Results.load(REPORT)
    assert results.to_dict() == json.loads(REPORT.read_bytes())
    assert {c.id: (c.statement, c.rule) for c in results.claims} == {
        c.id: (c.statement, c.rule) for c in CATALOGUE.values()
    }


def test_the_atlas_runs_only_when_it_is_named():
    atlas = {claim.id for claim in claims.select(["atlas"])}
    assert {"spectral-table", "lipschitz-table"} < atlas
    assert not atlas & {claim.id for claim in claims.select([], everything=True)}
