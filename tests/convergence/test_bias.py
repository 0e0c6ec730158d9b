"""The bias and its limit, on signed errors whose truth is known. benchmarks/verdicts.py measures the rates in full."""

import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import beltrami as bt
from beltrami.convergence.inference.bias import Bias, SignedErrors

SIZES = np.repeat([1000, 4000, 16_000, 64_000], 4)
AXES = np.eye(30)


def clouds(bias, rng, noise=0.1):
    """Signed errors of 30 components, whose noise has the given length at 1,000 points and falls as 1/√N."""
    scatter = noise * (SIZES[:, None] / 1000) ** -0.5 * rng.standard_normal((len(SIZES), 30)) / np.sqrt(30)
    return SignedErrors(SIZES, np.array([bias(size / 1000) for size in SIZES]) + scatter)


def test_the_squared_length_is_the_mean_product_of_different_clouds():
    errors = clouds(lambda growth: 0.02 * AXES[0], np.random.default_rng(0))
    first = errors.clouds[0]
    products = [first[i] @ first[j] for i in range(4) for j in range(4) if i != j]
    assert errors.squared_length(np.eye(4)[0]).value == pytest.approx(np.mean(products))


@pytest.mark.parametrize(
    ("bias", "limit"),
    [
        (lambda growth: 0.1 * growth**-0.5 * AXES[0], 0),
        (lambda growth: 0.04 * AXES[0], 0.04),
        (lambda growth: 0.04 * AXES[0] + 0.2 * growth**-0.5 * AXES[1], 0.04),
        (lambda growth: (0.04 - 0.32 * growth**-0.5) * AXES[0], 0.04),
    ],
    ids=["vanishing", "constant", "under a transient", "cancelled at the last size"],
)
def test_the_interval_of_the_limit_covers_it_and_is_narrow(bias, limit):
    rng = np.random.default_rng(0)
    low, high = np.transpose([Bias([clouds(bias, rng)]).limit.interval() for _ in range(60)])
    assert np.mean((low <= limit) & (limit <= high)) >= 0.9
    assert np.median(high) < limit + 0.025


@pytest.mark.parametrize(("floor", "least", "most"), [(0, 22, 25), (0.075, 0, 0)])
def test_simulated_estimators_are_confirmed_only_if_their_bias_vanishes(floor, least, most):
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/verdicts.py")
    estimators = (
        benchmark["simulated_laplacian"](np.random.default_rng([2, draw]), floor) for draw in range(25)
    )
    verdicts = Counter(benchmark["on_one_case"](each, bt.Sphere().function("x*y"))[0] for each in estimators)
    assert least <= verdicts["confirmed"] <= most
    assert floor or not verdicts["refuted"]
