"""No claim's verdict is fixed in advance. tests/worlds turns the measured ones, and test_proofs.py the rest."""

from pathlib import Path

import pytest
from worlds import all_worlds, verdict_here

from beltrami.convergence import claims
from beltrami.reporting.results import Results

CATALOGUE = {claim.id: claim for claim in claims.catalogue()}
REPORTED = {
    claim.id: claim for claim in Results.load(Path(__file__).parents[2] / "reports/results.json").claims
}


@pytest.mark.parametrize(
    "world",
    [
        pytest.param(
            world, id=f"{world.claim}, {world.enter.__name__}", marks=[pytest.mark.release] * world.slow
        )
        for world in all_worlds()
    ],
)
def test_the_verdict_turns(world, monkeypatch):
    world.enter(monkeypatch)
    assert verdict_here(CATALOGUE[world.claim], world.becomes) in world.becomes


@pytest.mark.parametrize("name", [name for name, claim in REPORTED.items() if claim.evidence == "measured"])
def test_every_measured_claim_can_go_the_other_way(name):
    """One that holds needs a world with a small fault, and any other a world in which it holds."""
    outcome = REPORTED[name]
    elsewhere = [world.becomes for world in all_worlds() if world.claim == name]
    if outcome.verdict == "confirmed":
        assert outcome.notices
        assert any("confirmed" not in verdicts for verdicts in elsewhere)
    elif outcome.verdict == "reproduced":
        assert any(finding.role == "control" for finding in outcome.findings)
    else:
        assert ("confirmed",) in elsewhere
