import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import beltrami as bt
from beltrami.testing import strategies


def test_the_closed_form_on_the_sphere():
    points = bt.Sphere().sample(2000, rng=0).points
    found = bt.dual_ascent(bt.Graph.from_points(points), np.arccos(points[:, 2]), 0.02)
    assert found.status == "converged"
    assert [found.lower_bound, found.lipschitz] == pytest.approx([0.79314] * 2, rel=0.02)
    assert found.mu == pytest.approx(8.2034, rel=0.1)
    assert found.loss <= 0.02
    np.testing.assert_allclose(found.history.lam.mean(axis=1), 1, rtol=1e-5)


def test_two_labels_on_a_line():
    labels = np.r_[0, np.full(48, np.nan), 3]
    found = bt.dual_ascent(bt.Graph.from_points(np.linspace(0, 2, 50)[:, None], 2), labels, 0.04)
    assert found.lower_bound - 1e-9 <= (3 - 2 * 0.2) / 2 <= found.lipschitz + 1e-9 < 1.31


@pytest.mark.filterwarnings("ignore::beltrami.ReliabilityWarning")
@given(strategies.clouds(min_size=20, max_size=80), st.floats(0, 1.5), st.integers(1, 40), st.integers(1, 3))
def test_the_lower_bound_never_exceeds_the_upper(cloud, epsilon, steps, stride):
    labels, graph = np.full(len(cloud), np.nan), bt.Graph.from_points(cloud, 12)
    labels[::stride] = np.random.default_rng(steps).standard_normal(len(labels[::stride]))
    found = bt.dual_ascent(graph, labels, epsilon, max_steps=steps)
    assert 0 <= found.lower_bound <= found.lipschitz * (1 + 1e-12)
    assert found.lipschitz == pytest.approx(graph.lipschitz(found.values))
    assert np.nanmean((found.values - labels) ** 2) <= epsilon * (1 + 1e-9)


def test_stopping_early_is_said():
    points = bt.Sphere().sample(300, rng=0).points
    with pytest.warns(bt.ReliabilityWarning, match="stopped early"):
        assert (
            bt.dual_ascent(bt.Graph.from_points(points), points[:, 0], 0.01, max_steps=2).status
            != "converged"
        )


@pytest.mark.parametrize("seed", range(28, 38))
def test_no_loss_means_none(seed):
    labels = np.full(20, np.nan)
    labels[::2] = np.random.default_rng(4).standard_normal(10)
    assert bt.dual_ascent(bt.Graph.from_points(bt.Circle().sample(20, rng=seed), 12), labels, 0).loss == 0
