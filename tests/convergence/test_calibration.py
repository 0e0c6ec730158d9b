"""How often the judge is wrong, on curves whose truth is known. benchmarks/judge.py measures it in full."""

import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import beltrami as bt
from beltrami import judge

N = 1000 * 4.0 ** np.arange(4)
T = N**-0.2
LOG = np.log(N)
DRAWS = 100
RARE = 3  # of these draws. At a rate of 0.5%, more would happen once in 600 seeds


def verdicts(rule, means, x, *claim, spread=0.02):
    rng = np.random.default_rng(0)
    noise = rng.lognormal(-(spread**2) / 2, spread, (DRAWS, len(x), 8))
    return Counter(rule("", bt.Curve(x, means[:, None] * factors), *claim).verdict for factors in noise)


TRUE_RATES = {
    "a squared logarithm": (LOG**2 / N, -1),
    "a cubed logarithm": (LOG**3 / N, -1),
    "a logarithm's reciprocal": (N**-0.5 / LOG, -0.5),
    "a double logarithm": (np.log(LOG) * N**-0.25, -0.25),
    "a crossing at the last size": ((N / N[-1]) ** -1 + (N / N[-1]) ** -0.25, -0.25),
    "a crossing in squares": (np.hypot((N / N[-1]) ** -0.4, (N / N[-1]) ** -0.2), -0.2),
    "a knee": (1 / (1 + N / N[2]), -1),
}
FALSE_RATES = {
    "a floor of a fifth": (N**-0.5 + 0.2 * N[-1] ** -0.5, -0.5),
    "a floor under a slack bound": (1 / N + 1 / N[-1], -0.5),
    "a crossing to a slower term": ((N / N[2]) ** -1 + (N / N[2]) ** -0.25, -0.5),
}
RATE_RULES = pytest.mark.parametrize("rule", [judge.sharp_rate, judge.rate_bound])


@RATE_RULES
@pytest.mark.parametrize("name", TRUE_RATES)
def test_a_true_rate_in_disguise_is_not_refuted(rule, name):
    means, slope = TRUE_RATES[name]
    assert verdicts(rule, means, N, slope)["refuted"] <= RARE


@RATE_RULES
@pytest.mark.parametrize("name", FALSE_RATES)
def test_a_rate_that_is_being_lost_is_not_confirmed(rule, name):
    means, slope = FALSE_RATES[name]
    assert verdicts(rule, means, N, slope)["confirmed"] <= RARE


def test_a_logarithm_does_not_pass_for_a_slower_power():
    assert verdicts(judge.sharp_rate, LOG**2 / N, N, -0.8)["confirmed"] <= RARE


@RATE_RULES
def test_plain_cases_are_decided(rule):
    assert verdicts(rule, N**-0.5, N, -0.5)["confirmed"] >= 90
    assert verdicts(rule, np.ones(4), N, -2 / 7, spread=0.08)["refuted"] >= 90


def test_a_root_is_not_taken_for_another_limit():
    assert verdicts(judge.tends_to, 1 - np.sqrt(T), T, 1, 0.05, spread=0.002)["refuted"] <= RARE
    assert verdicts(judge.tends_to, 1.1 - 0.7 * np.sqrt(T), T, 1, 0.05, spread=0.002)["confirmed"] <= RARE
    assert verdicts(judge.tends_to, 1 - T, T, 1, 0.05, spread=0.002)["confirmed"] >= 90
    assert verdicts(judge.tends_to, 1.2 - T, T, 1, 0.05, spread=0.002)["refuted"] >= 90


def test_a_logarithm_of_a_wide_bandwidth_is_allowed_for():
    h = 0.5 / 2.0 ** np.arange(5)
    assert verdicts(judge.rate_bound, -(h**2) * np.log(h), h, 2, spread=0.003)["refuted"] <= RARE
    assert verdicts(judge.tends_to, 1 + h * np.log(h), h, 1, 0.05, spread=0.003)["refuted"] <= RARE


def test_a_mean_that_a_heavy_tail_carries_is_not_refuted():
    samples = (1 + np.random.default_rng(0).pareto(1.5, (1000, 8))) / 3
    found = Counter(judge.agrees("", bt.Estimate.of_mean(sample), 1, 0.05).verdict for sample in samples)
    assert found["refuted"] <= 10


def test_the_interval_of_a_slope_covers_it():
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/judge.py")
    rates = benchmark["rates"](benchmark["synthetic"], 2000, seed=0, next_order=True)
    assert 0.93 <= rates["the 95% interval covers the true slope"] <= 0.97
    assert rates["a true rate is refuted"] <= 0.01
    assert rates["a rate off by twice the margin is confirmed"] <= 0.01
    assert rates["a true rate is confirmed"] > 0.75
