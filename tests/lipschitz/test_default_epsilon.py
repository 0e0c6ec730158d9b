"""The default ε is the loss of the labels' noise."""

import numpy as np
import pytest
from scipy.sparse import csgraph
from scipy.spatial import KDTree

import beltrami as bt

X = bt.Sphere().sample(2400, rng=0).points
SMOOTH = X[:, 0] * X[:, 1] + X[:, 2]
NOISE = np.random.default_rng(0).standard_normal((2400, 2))


def fitted(labels, count, points=X, **settings):
    hidden = labels.astype(float)
    hidden[count:] = np.nan
    return bt.LipschitzRegressor(neighbors=12, **settings).fit(points, hidden)


def error(values, truth):
    """On the half of the points that never have labels."""
    return np.sqrt(np.mean((values - truth)[1200:] ** 2))


def nearest(labels, count):
    return labels[KDTree(X[:count]).query(X)[1]]


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize(
    ("truth", "noise"),
    [(SMOOTH, 0), (SMOOTH, 0.3 * NOISE[:, 0]), (X[:, :2], 0), (X[:, :2], 0.3 * NOISE)],
    ids=["exact", "noisy", "exact vectors", "noisy vectors"],
)
def test_the_error_falls_with_more_labels_and_beats_the_nearest_label(truth, noise, loss):
    few, many = (error(fitted(truth + noise, count, loss=loss).values_, truth) for count in (75, 1200))
    assert many < 0.7 * few
    assert many < error(nearest(truth + noise, 1200), truth)


@pytest.mark.parametrize("count", [2, 10, 600])
def test_exact_labels_are_interpolated(count):
    np.testing.assert_allclose(fitted(SMOOTH, count).values_[:count], SMOOTH[:count], atol=1e-4)


@pytest.mark.parametrize(
    ("noise", "settings", "loss"),
    [
        (NOISE[:, 0], {}, lambda noise: np.mean(noise**2)),
        (NOISE[:, 0], {"loss": "absolute"}, lambda noise: np.mean(np.abs(noise))),
        (NOISE[:, 0] * (NOISE[:, 1] > 1.3) * 5, {"loss": "absolute"}, lambda noise: np.mean(np.abs(noise))),
        (np.sign(NOISE[:, 0]) * np.abs(X[:, 0]), {}, lambda noise: np.mean(noise**2)),
    ],
    ids=["squared", "absolute", "outliers", "uneven noise"],
)
def test_epsilon_is_near_the_loss_of_the_true_function(noise, settings, loss):
    assert 0.6 < fitted(SMOOTH + noise / 2, 600, **settings).epsilon_ / loss(noise[:600] / 2) < 1.2


def test_units_order_and_repeated_rows_do_not_change_the_noise():
    points, labels = X[:400], (SMOOTH + 0.3 * NOISE[:, 0])[:400]
    plain = fitted(labels, 400, points).epsilon_
    assert fitted(1e-3 * labels[::-1] + 5, 400, 1e4 * points[::-1]).epsilon_ == pytest.approx(1e-6 * plain)
    assert fitted(np.tile(labels, 2), 800, np.tile(points, (2, 1))).epsilon_ == pytest.approx(plain)


def test_points_that_differ_by_rounding_do_not_set_the_constant():
    points = np.repeat(X[:600], 2, axis=0) + 1e-16 * np.random.default_rng(1).standard_normal((1200, 3))
    model = fitted(points[:, 2], 200, points)
    assert model.status_ == "converged"
    paths = csgraph.dijkstra(model.graph_.matrix(), directed=False, indices=range(0, 200, 2))[:, :200:2]
    heights = points[:200:2, 2]
    assert model.lipschitz_ == pytest.approx(
        np.max((heights - heights[:, None]) / (paths + np.eye(100))), rel=1e-4
    )


def test_a_small_basis_gets_a_default_that_it_can_reach():
    design = np.column_stack([np.ones(200), X[:200]])
    least = np.linalg.lstsq(design, SMOOTH[:200])[1][0] / 200
    model = fitted(SMOOTH[:200], 200, X[:200], model=bt.PolynomialBasis(1), certify=False)
    assert model.status_ == "converged"
    assert model.epsilon_ == pytest.approx(0.95 * least + 0.05 * SMOOTH[:200].var())


@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_a_classifier_does_not_learn_flipped_labels(loss):
    truth = (X[:, 2] > 0).astype(int)
    labels = np.where(NOISE[:, 0] > 1, 1 - truth, truth)  # 16% are wrong
    labels[600:] = -1
    model = bt.LipschitzClassifier(neighbors=12, loss=loss).fit(X, labels)
    assert np.mean(model.transduction_ != truth) < 0.08
