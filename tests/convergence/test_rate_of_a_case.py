"""``assert_rate`` on estimators whose error is planted, so that its rate is known."""

import numpy as np
import pytest

import beltrami as bt
from beltrami.testing import assert_rate

F = bt.Circle().function("x")


def planted(noise, bias):
    """Give Δx = -x on the circle, with noise and a bias that are these functions of N."""

    def estimate(points, values):
        size = len(points)
        return -values * (1 + bias(size)) + noise(size) * np.sin(1e7 * points[:, 1])

    return estimate


def test_a_true_rate_is_confirmed_and_a_faster_one_refuted():
    estimator = planted(lambda n: n**-0.5, lambda n: n**-0.5)
    finding = assert_rate(estimator, -0.4, function=F, density="2 + y")
    assert finding.numbers["slope"] == pytest.approx(-0.5, abs=0.02)
    with pytest.raises(AssertionError, match=r"(?s)^refuted.*N = 64,000.*slower than -0\.6"):
        assert_rate(estimator, -0.6, function=F)


def test_a_slow_bias_under_fast_noise_is_seen():
    with pytest.raises(AssertionError, match=r"(?s)^refuted.*for its bias -0\.[012]"):
        assert_rate(planted(lambda n: 30 * n**-0.5, lambda n: 0.1 * n**-0.1), -0.3, function=F)


def test_a_late_start_gets_more_points():
    estimator = planted(lambda n: 1 / (1 + n / 3000), lambda n: 0)
    assert "N = 64,000" in assert_rate(estimator, -0.7, function=F).measured


def test_a_small_error_does_not_have_every_rate_but_an_exact_one_has():
    assert_rate(lambda points, values: -values, -3, function=F)
    with pytest.raises(AssertionError):
        assert_rate(planted(lambda n: 1e-5 * n**-0.5, lambda n: 0), -1, function=F, most_points=16_000)


def test_a_density_needs_a_function():
    with pytest.raises(bt.InputError, match="function="):
        assert_rate(bt.LocalPolynomial(), -0.4, density="2 + x")
