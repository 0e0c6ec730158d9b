"""The consistency claims and the inequalities, for drawn f, p and α."""

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from oracles import relative_error

import beltrami as bt
from beltrami.testing import strategies

ALPHAS = st.floats(0.1, 2)


@st.composite
def cases(draw, **kind):
    manifold = draw(strategies.manifolds(**kind))
    return draw(strategies.functions(manifold)), draw(strategies.densities(manifold))


@settings(max_examples=10)
@given(cases(max_dim=2).filter(lambda case: case[0].manifold.ambient_dim <= 3), ALPHAS)
def test_the_laplacian_is_consistent_on_the_papers_schedule(case, alpha):
    (f, p), estimator = case, bt.PointCloudLaplacian(alpha=alpha, tolerance=1e-3)
    study = bt.study(estimator, f, sizes=[500, 32_000], density=p, replicates=2, rng=0)
    assert study.errors[1] < min(0.85 * study.errors[0], 0.5)


@settings(max_examples=10)
@given(cases(max_dim=2, boundary=None).filter(lambda case: case[0].manifold.ambient_dim <= 3), ALPHAS)
def test_the_energy_is_consistent_even_with_a_boundary(case, alpha):
    f, p = case
    t = bt.Schedule(0.02, bt.Schedule.from_alpha(alpha, f.manifold.dim).exponent)
    sample = f.manifold.sample(10_000, p, rng=0)
    assert bt.PointCloudLaplacian(t, tolerance=1e-3).fit(sample).energy(f(sample)) == pytest.approx(
        f.energy(p), rel=0.15
    )


@pytest.mark.filterwarnings(
    "ignore:the sweep for|no fit is determined"
)  # 500 points are few in three dimensions
@settings(max_examples=10)
@given(cases(boundary=None))
def test_the_gradient_of_a_local_fit_is_consistent(case):
    f, p = case

    def error(size, most_missing):
        sample = f.manifold.sample(size, p, rng=0)
        gradient = bt.LocalPolynomial(dim=f.manifold.dim).fit(sample).gradient(f(sample))
        known = np.isfinite(gradient[:, 0])
        assert np.sum(~known) <= most_missing
        return relative_error(gradient[known], f.gradient(sample)[known])

    few, many = error(500, most_missing=5), error(4000, most_missing=0)
    assert many < 0.5 * few + 1e-9


@given(st.data(), strategies.clouds(strategies.manifolds(boundary=None), min_size=300), ALPHAS)
def test_the_corrected_operator_bound(data, sample, alpha):
    values = data.draw(strategies.functions(sample.manifold))(sample)
    cloud = bt.PointCloudLaplacian(alpha=alpha, dim=sample.manifold.dim).fit(sample)
    ratio = (cloud.degrees_.max() + 1 / len(sample)) / cloud.degrees_.min()
    assert np.abs(cloud.laplacian(values)).max() <= 2 * np.abs(values).max() / cloud.t_ * np.sqrt(ratio)


def test_strategies_shrink_to_readable_cases():
    assert (
        repr(find(strategies.clouds(), lambda cloud: cloud.manifold.dim == 2))
        == f"{bt.Sphere()}.sample(100, rng=0)"
    )
    assert str(find(strategies.functions(), lambda f: True)) == "x"
    assert find(strategies.rigid_motions(3), lambda motion: motion.rotation[0, 0] < 1).shift == (0, 0, 0)


def test_a_failing_cloud_is_reported_as_its_call():
    @given(strategies.clouds())
    def fails(cloud):
        assert len(cloud) < 100

    with pytest.raises(AssertionError) as failure:
        fails()
    assert "Circle(radius=1).sample(100, rng=0)" in "".join(failure.value.__notes__)
