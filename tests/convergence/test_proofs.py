"""Every proof holds as it stands, and is rejected when one sign or coefficient is changed."""

import dataclasses

import pytest
import sympy

import beltrami as bt
from beltrami.convergence import claims
from beltrami.convergence.claims.proofs import duality
from beltrami.convergence.inference.finding import Finding, Verdict, verdict_of

PROVED = {claim.id: claim for claim in claims.catalogue() if claim.proof}
HALF = sympy.S.Half
CHANGES = {
    "laplacian-limit": {"drift": sympy.Rational(21, 20), "plain": -1},
    "laplacian-limit-printed": {"density_power": 0},
    "laplacian-sharp-rate": {"fourth": 1, "kink": 4},
    "laplacian-boundary": {"growth": HALF},
    "laplacian-variance": {"power": 1, "best": 1},
    "kernel-tail": {"exponent": 3},
    "degree-limit": {"share": 1, "curvature": -HALF / 2},
    "degree-limit-printed": {"share": HALF},
    "deviation-bound": {"spread": 2},
    "deviation-bound-any-t": {"far": 1},
    "operator-bound": {"drift": 0},
    "operator-bound-printed": {"factor": 4},
    "energy": {"power": 1},
    "energy-printed": {"tilt": 0},
    "energy-from-p": {"power": 0},
    "energy-weighted": {"power": 2},
    "penalty-unweighted": {"sign": -1},
    "green-identity": {"sign": 1},
    "green-identity-printed": {"sign": -1},
    "dual-rate": {"fill": 0},
    "dual-consistency": {"fill": -1},
    "near-feasibility": {"fill": 0},
    "dual-rate-printed": {"fill": 1},
    "near-feasibility-printed": {"fill": 1},
    "duality-bound": {"factor": -2},
    "duality-bound-printed": {"sign": 1},
    "dual-problem": {"objectives": [("", duality.EQUATION_7 + 2 * duality.MU * duality.EPSILON)]},
    "dual-problem-printed": {"objectives": [("", duality.EQUATION_7)]},
    "primal-step": {"sign": 1},
    "primal-step-printed": {"sign": -1},
    "mu-step": {"target": 2 * duality.EPSILON},
    "mu-step-printed": {"target": -duality.EPSILON},
    "projection": {"shift": -1},
    "rescaling-printed": {"sign": -1},
    "network-assumption": {"bound": HALF},
    "network-assumption-printed": {"weight": 1},
    "uniform-multipliers": {"power": 1},
    "lipschitz-multipliers": {"peak": 5},
    "coefficients": {"mixed": HALF},
    "coefficients-printed": {"mixed": 1},
    "hessian-bound": {"denominator": 6},
    "gram-bound": {"power": 3},
    "gram-bound-printed": {"factor": 5},
    "taylor-residual": {"denominator": 9},
    "taylor-residual-printed": {"across": HALF},
    "neighbor-count": {"factor": 4},
    "rkhs-series": {"first": 1, "base": 2},
    "rkhs-series-printed": {"short": 0},
    "rkhs-integrals": {"sign": 1},
    "rkhs-tail": {"sign": -1},
    "rkhs-tail-printed": {"sign": 1},
    "rkhs-superlinear": {"decay": 1},
    "normalization-drift": {"full": 1},
    "variable-bandwidth": {"extra": 0},
    "knn-limit": {"loss": 1},
    "best-heat-time": {"power": 1},
    "schwarz-lantern": {"quarter": HALF},
}


@pytest.mark.parametrize("claim", PROVED.values(), ids=PROVED)
def test_a_proof_gives_its_verdict_and_not_with_another_coefficient(claim):
    assert claim.argument
    assert verdict_of(list(claim.proof())) == claim.expected
    for name, value in CHANGES[claim.id].items():
        assert verdict_of(list(claim.proof(**{name: value}))) != claim.expected, name


def decided(proof, measured, **details):
    def findings(pairs):
        return [Finding("", Verdict(verdict), "", "", reading=reading) for reading, verdict in pairs.items()]

    return bt.claim("", id="a", proof=lambda: findings(proof), **details)(
        lambda run: findings(measured)
    ).decide()


@pytest.mark.parametrize(
    ("proof", "measured", "verdict", "evidence"),
    [
        ({"": "confirmed"}, {"": "confirmed"}, "confirmed", "proved"),
        ({"": "confirmed"}, {"": "refuted"}, "refuted", "measured"),
        ({"": "confirmed"}, {"": "inconclusive"}, "inconclusive", "measured"),
        ({"": "inconclusive"}, {"": "confirmed"}, "inconclusive", "measured"),
        ({"": "refuted"}, {"": "inconclusive"}, "refuted", "proved"),
        ({}, {"": "confirmed"}, "confirmed", "measured"),
        ({"x": "refuted"}, {"x": "refuted", "y": "refuted"}, "refuted", "measured"),
        ({"x": "refuted"}, {"y": "confirmed"}, "confirmed", "measured"),
        ({"x": "confirmed"}, {"y": "refuted"}, "confirmed", "proved"),
    ],
)
def test_a_verdict_is_proved_only_if_the_proof_alone_gives_it(proof, measured, verdict, evidence):
    outcome = decided(proof, measured, severity="gap")
    assert (outcome.verdict, outcome.evidence) == (verdict, evidence)
    assert outcome.severity == ("gap" if verdict == "refuted" else None)


def test_an_experiment_is_never_refuted():
    outcome = decided({}, {"": "refuted"}, experiment=True, severity="gap", expected="reproduced")
    assert (outcome.verdict, outcome.severity, outcome.exit_status) == ("not reproduced", None, 1)


@pytest.mark.parametrize(("margin", "verdict"), [(0.08, "confirmed"), (0.12, "inconclusive")])
def test_a_blunt_measurement_confirms_nothing_in_the_catalogue(margin, verdict):
    claim = bt.claim("", id="a")(lambda run: [bt.judge.agrees("", 2.01, 2, margin)])
    assert claim.decide().verdict == "confirmed"
    assert dataclasses.replace(claim, strict=True).decide().verdict == verdict
    assert all(claim.strict for claim in claims.catalogue())


def test_the_stated_fault_is_the_least_that_is_noticed_both_ways():
    def judged(shift):
        return bt.judge.agrees("", bt.Estimate(2.03 + 2 * shift, 0.01), 2, 0.1)

    fault = judged(0).numbers["notices_value"]
    assert "confirmed" not in {judged(sign * 1.01 * fault).verdict for sign in (1, -1)}
    assert judged(-0.99 * fault).verdict == "confirmed"
