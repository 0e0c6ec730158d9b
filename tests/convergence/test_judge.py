import math

import numpy as np
import pytest
import sympy
from scipy import stats

import beltrami as bt
from beltrami import judge
from beltrami.convergence.inference.curve import Estimate

SIZES = 1000 * 4.0 ** np.arange(5)
REAL = sympy.Symbol("x", real=True)
WHOLE = sympy.Symbol("n", integer=True)
X = np.array([0.4, 0.2, 0.1])


def curve(means, x=SIZES, spread=0.005, count=6):
    return bt.Curve(
        x,
        np.asarray(means)[:, None] * (1 + spread * np.random.default_rng(0).standard_normal((len(x), count))),
    )


def test_a_difference_of_means_has_welchs_interval():
    a, b = [1.0, 2, 4, 7], [3.0, 3.5, 3.1]
    interval = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert bt.Curve([1, 2], [a, b]).combine(np.array([1, -1])).interval() == pytest.approx(interval)


@pytest.mark.parametrize(
    ("finding", "verdict", "reason"),
    [
        (judge.sharp_rate("", curve(SIZES**-0.5), -0.5), "confirmed", ""),
        (judge.sharp_rate("", curve(SIZES**-0.5), -0.25), "refuted", ""),
        (judge.sharp_rate("", curve(SIZES**-0.5), -1), "refuted", ""),
        (judge.sharp_rate("", curve(SIZES**-0.5, spread=0.3, count=3), -0.5), "inconclusive", "too noisy"),
        (judge.sharp_rate("", curve(SIZES**-0.5, count=1), -0.5), "inconclusive", "two replicates"),
        (judge.sharp_rate("", curve(1e-12 * SIZES**-0.5), -0.5), "inconclusive", "rounding floor"),
        (
            judge.sharp_rate("", curve(1 - np.exp(-6 * SIZES**-0.2), SIZES**-0.2), 1),
            "inconclusive",
            "asymptotic",
        ),
        (judge.rate_bound("", curve(1 / SIZES), -0.5), "confirmed", ""),
        (judge.rate_bound("", curve(SIZES**-0.2), -0.5), "refuted", ""),
        (judge.rate_bound("", curve([1, 0.25, 0.06, 0.011, 0.01]), -0.5), "inconclusive", "levelling off"),
        (judge.falls("", curve(SIZES**0.1)), "refuted", ""),
        (judge.tends_to("", curve(1 - 3 / SIZES**0.2, SIZES**-0.2), 1, 0.05), "confirmed", ""),
        (judge.tends_to("", curve(1.1 - 3 / SIZES**0.2, SIZES**-0.2, 0.001), 1, 0.05), "refuted", ""),
        (judge.tends_to("", curve(1.07 + 5 * X**2, X, 1e-5), 1, 0.05), "inconclusive", "asymptotic"),
        (judge.tends_to("", curve(0.93 + 5 * X**2, X, 1e-5), 1, 0.05), "inconclusive", "asymptotic"),
        (judge.agrees("", bt.Estimate(1.3, 0.1), 0, 1), "inconclusive", "too noisy"),  # 3 deviations out
        (judge.agrees("", bt.Estimate(1.35, 0.1), 0, 1), "refuted", ""),
        (judge.control(judge.agrees("", bt.Estimate(1, 1), 0, 1)), "inconclusive", "cannot tell"),
        (judge.never_exceeds("", [1, 2], 2), "confirmed", ""),
        (judge.never_exceeds("", [1, 2.001], 2), "refuted", ""),
        (judge.never_exceeds("", [0.1], 2, trivial=1), "inconclusive", "too weak"),
        (judge.never_exceeds("", [np.nan], 2), "inconclusive", "finite"),
        (judge.never_exceeds("", [1 / 30], 0.02, trivial=1), "inconclusive", "trials="),
        (judge.never_exceeds("", [1 / 30], 0.02, trivial=1, trials=math.inf), "refuted", ""),
        (judge.never_exceeds("", [1 / 30], 0.02, trials=30), "inconclusive", "30 trials"),
        (judge.never_exceeds("", [1 / 30], 0.02, trials=30_000), "refuted", ""),
        (judge.never_exceeds("", [0], 0.02, trials=262), "inconclusive", "More"),  # 0.98^262 > 0.005
        (judge.never_exceeds("", [0], 0.02, trials=263), "confirmed", ""),
        (judge.falls("", curve([1, 0.3, 0.1, 0.05, 0.08])), "inconclusive", "turns"),
        (judge.tends_to("", curve(1 - SIZES**-0.1, SIZES**-0.2, 1e-4), 1, 0.05), "inconclusive", "order="),
        (judge.tends_to("", curve(1 - SIZES**-0.1, SIZES**-0.2, 1e-4), 1, 0.05, order=0.5), "confirmed", ""),
        (judge.identity("", sympy.sqrt(REAL**2), REAL), "refuted", ""),
        (
            judge.identity("", sympy.floor(WHOLE / 2) + sympy.ceiling(WHOLE / 2), WHOLE),
            "inconclusive",
            "neither",
        ),
        (judge.inequality("", 2 * REAL, 1 + REAL**2), "confirmed", ""),
        (judge.inequality("", 2 * REAL, 1 + REAL**2, strict=True), "refuted", ""),
        (judge.inequality("", 3 * REAL, 1 + REAL**2), "refuted", ""),
        (judge.inequality("", 1 + REAL, sympy.exp(REAL)), "inconclusive", "neither"),
        (judge.inequality("", sympy.pi**sympy.E, sympy.exp(sympy.pi)), "confirmed", ""),
        (judge.inequality("", sympy.Rational(355, 113), sympy.pi), "refuted", ""),
        (
            judge.inequality("", sympy.log(6), sympy.log(2) + sympy.log(3), strict=True),
            "inconclusive",
            "neither",
        ),
        (judge.inequality("", sympy.erf(1), 1), "inconclusive", "neither"),
        (judge.at_least("", -0.1, 0), "refuted", ""),
        (judge.agrees("", np.nan, 0, 1), "inconclusive", "finite"),
        (judge.control(judge.agrees("", 1, 1, 0.1)), "inconclusive", "cannot tell"),
        (
            judge.identity("", sympy.sin(2 * sympy.Symbol("x")), 2 * sympy.sin(sympy.Symbol("x"))),
            "refuted",
            "",
        ),
    ],
)
def test_verdicts(finding, verdict, reason):
    assert finding.verdict == verdict
    assert reason in finding.reason


def test_a_claim_is_as_good_as_its_worst_case():
    confirmed, refuted, inconclusive = bt.Verdict
    assert bt.Verdict.of_all([confirmed, confirmed]) is confirmed
    assert bt.Verdict.of_all([confirmed, inconclusive]) is bt.Verdict.of_all([]) is inconclusive
    assert bt.Verdict.of_all([confirmed, inconclusive, refuted]) is refuted


@pytest.mark.parametrize(
    "rule",
    [
        lambda curve: judge.sharp_rate("", curve, 1),
        lambda curve: judge.sharp_rate("", curve, 1, next_order=1),
        lambda curve: judge.rate_bound("", curve, 1),
        lambda curve: judge.falls("", curve),
        lambda curve: judge.tends_to("", curve, 0, 0.1),
        lambda curve: judge.agrees("", curve.last, 0.1, 0.01),
    ],
)
def test_a_curve_is_not_confirmed_on_the_points_that_remain(rule):
    whole = curve(X, X)
    finding = rule(bt.Curve(X, whole.replicates, missing=[0, 0, 0.03]))
    assert rule(whole).verdict == "confirmed"
    assert finding.verdict == "inconclusive"
    assert "3% of the points" in finding.reason


@pytest.mark.parametrize(
    ("first", "second", "common", "verdict"),
    [
        ([0, 0], [0, 1], 0, "confirmed"),
        ([1, 0], [0, 1], 0, "refuted"),
        ([1, 0], [0, math.nan], 0, "inconclusive"),
        ([0, 0], [0, 0], 1, "refuted"),
    ],
)
def test_a_claim_is_refuted_only_if_every_reading_is(first, second, common, verdict):
    def measure(run):
        yield judge.aside(judge.agrees("beside the point", 1, 0, 0.1))
        yield judge.agrees("common", common, 0, 0.1)
        for name, misses in (("first", first), ("second", second)):
            yield from (judge.reading(name, judge.agrees("case", miss, 0, 0.1)) for miss in misses)

    outcome = bt.claim("")(measure).decide()
    assert outcome.verdict == verdict
    assert "beside" not in outcome.summary


@pytest.mark.parametrize(
    ("standard_error", "written"),
    [(0.01, "0.500 ± 0.020"), (1e-8, "0.50000000 ± 0.00000002"), (1e-10, "0.50000000 ± 2e-10"), (0.0, "0.5")],
)
def test_an_interval_is_never_written_as_zero(standard_error, written):
    assert str(Estimate(0.5, standard_error)) == written
