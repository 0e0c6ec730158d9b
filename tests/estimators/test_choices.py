"""What the estimators choose when they are told nothing."""

import numpy as np
import pytest
from oracles import relative_error

import beltrami as bt
from beltrami.estimators.sweep import Sweep

F = bt.Sphere().function("x*y + z")


@pytest.mark.parametrize(
    ("manifold", "noise"),
    [(bt.Circle(), 0.02), (bt.Sphere(), 0.03), (bt.Embedded(bt.Sphere(), 20), 0.005), (bt.Sphere(4), 0)],
    ids=str,
)
def test_the_dimension_is_seen_through_noise(manifold, noise):
    assert bt.LocalPolynomial().fit(manifold.sample(3000, rng=0, noise=noise)).dim_ == manifold.dim


@pytest.mark.parametrize(("noise", "value_noise"), [(0.005, 0), (0, 0.01)])
def test_noise_widens_the_neighbourhood_to_near_the_best(noise, value_noise):
    sample, rows = F.manifold.sample(4000, rng=0, noise=noise), np.arange(300)
    values = F.observe(sample, value_noise, 1)

    def error(fit):
        return relative_error(fit.laplacian(values, at=rows), F.laplacian(sample[rows]))

    chosen = bt.LocalPolynomial().fit(sample, values=values if value_noise else None)
    rivals = [bt.LocalPolynomial(neighbors=20 * 2**k, intercept=True).fit(sample) for k in range(6)]
    assert chosen.intercept_
    assert chosen.sweep_.chosen == chosen.neighbors_ > 80
    assert error(chosen) < 2 * min(map(error, rivals))


def test_clean_points_keep_a_small_neighbourhood():
    fit = bt.LocalPolynomial().fit(F.manifold.sample(4000, rng=0))
    assert (fit.neighbors_ < 30, fit.intercept_) == (True, False)


def test_a_sweep_takes_the_middle_of_the_step_that_changes_least(tmp_path):
    sweep = Sweep.least("t", {t: np.exp(np.log2(t / 4 / 2**0.25) ** 2) for t in (1, 2, 4, 8, 16)})
    assert sweep.chosen == pytest.approx(4 * 2**0.75)
    assert sweep.plot(tmp_path / "sweep.png").get_xlabel() == "t"
