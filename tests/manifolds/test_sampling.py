"""Each sampler passes a test of fit that a natural mistake fails."""

import numpy as np
import pytest
from scipy import stats

import beltrami as bt

N = 20_000


def normalised_cube(rng, width):
    points = rng.uniform(-1, 1, (N, width))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def uniform_angles(rng):
    turn, tube = rng.uniform(0, 2 * np.pi, (2, N))
    return np.column_stack(
        [(2 + np.cos(tube)) * np.cos(turn), (2 + np.cos(tube)) * np.sin(turn), np.sin(tube)]
    )


def angle(x, y):
    return np.arctan2(y, x) / (2 * np.pi) + 0.5


def tube_fraction(p):
    tube = np.arctan2(p[:, 2], np.hypot(p[:, 0], p[:, 1]) - 2)
    return (tube + np.sin(tube) / 2) / (2 * np.pi) + 0.5


# The third entry maps a true sample to uniform numbers.
CASES = {
    "circle": (bt.Circle(), None, lambda p: angle(*p.T) * 4 % 1, lambda r: normalised_cube(r, 2)),
    "sphere": (bt.Sphere(), None, lambda p: np.abs(p[:, 2]), lambda r: normalised_cube(r, 3)),
    "5-sphere": (
        bt.Sphere(5),
        None,
        lambda p: stats.beta(0.5, 2.5).cdf(p[:, 0] ** 2),
        lambda r: normalised_cube(r, 6),
    ),
    "torus": (bt.Torus(2, 1), None, tube_fraction, uniform_angles),
    "flat torus": (
        bt.FlatTorus(),
        None,
        lambda p: angle(*p.T[2:]) * 4 % 1,
        lambda r: r.uniform(-1, 1, (N, 4)),
    ),
    "uneven sphere": (
        bt.Sphere(),
        "exp(3*z)",
        lambda p: np.expm1(3 * p[:, 2] + 3) / np.expm1(6),
        lambda r: bt.Sphere().sample(N, "exp(2.7*z)", r).points,
    ),
    "torus made uniform in its angles": (
        bt.Torus(2, 1),
        "1/sqrt(x**2 + y**2)",
        lambda p: angle(np.hypot(p[:, 0], p[:, 1]) - 2, p[:, 2]),
        lambda r: bt.Torus(2, 1).sample(N, rng=r).points,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_goodness_of_fit(name):
    manifold, density, to_uniform, naive = CASES[name]
    assert stats.kstest(to_uniform(manifold.sample(N, density, rng=0).points), "uniform").pvalue > 1e-3
    assert stats.kstest(to_uniform(naive(np.random.default_rng(0))), "uniform").pvalue < 1e-6


def test_a_seed_repeats_the_sample():
    first, second = (bt.Torus().sample(50, "4 + x", rng=3).points for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_a_density_integrates_to_one():
    assert bt.Sphere().density("1 + z/2")([0, 0, 1]) == pytest.approx(1.5 / (4 * np.pi))
