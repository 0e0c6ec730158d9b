import cvxpy
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import beltrami as bt

X, NEW = bt.Sphere().sample(400, rng=0).points, bt.Sphere().sample(100, rng=1).points


@pytest.mark.filterwarnings("ignore:-1 marks unlabelled rows")
@parametrize_with_checks([bt.LipschitzRegressor(), bt.LipschitzClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_closed_form_with_defaults():
    points = bt.Sphere().sample(8000, rng=0).points
    model = bt.LipschitzRegressor(epsilon=0.02).fit(points, np.arccos(points[:, 2]))
    assert model.lipschitz_ == pytest.approx(0.79314, rel=0.015)
    assert model.mu_ == pytest.approx(8.2034, rel=0.05)


@pytest.mark.parametrize("columns", [0, slice(2)])
def test_a_prediction_is_the_value_that_is_least_steep_towards_its_neighbours(columns):
    model = bt.LipschitzRegressor(0.01, neighbors=10).fit(X, X[:, columns])
    np.testing.assert_array_equal(model.predict(X), model.values_)
    assert model.score(NEW, NEW[:, columns]) > 0.95
    for predicted, distances in zip(model.predict(NEW[:10]), cdist(NEW[:10], X), strict=True):
        near = distances.argsort()[:10]
        values, best = model.values_[near].reshape(10, -1), cvxpy.Variable(predicted.size)
        slopes = [cvxpy.norm(best - v) / d for v, d in zip(values, distances[near], strict=True)]
        least = cvxpy.Problem(cvxpy.Minimize(cvxpy.maximum(*slopes))).solve("CLARABEL")
        assert max(np.linalg.norm(values - predicted, axis=1) / distances[near]) == pytest.approx(
            least, rel=2e-3
        )


def test_three_ways_to_give_geodesic_distances():
    def arcs(first, second):
        return 2 * np.arcsin(np.minimum(cdist(first, second) / 2, 1))

    y, graph = X[:, 0] ** 2, bt.Graph.from_points(X, 10, distance=bt.Sphere().distance)
    by_function = bt.LipschitzRegressor(0.01, neighbors=10, metric=bt.Sphere().distance).fit(X, y)
    by_matrix = bt.LipschitzRegressor(0.01, neighbors=10, metric="precomputed").fit(arcs(X, X), y)
    by_graph = bt.LipschitzRegressor(0.01).fit(X, y, graph=graph)
    assert [by_matrix.lipschitz_, by_graph.lipschitz_] == pytest.approx([by_function.lipschitz_] * 2)
    np.testing.assert_allclose(by_matrix.predict(arcs(NEW, X)), by_function.predict(NEW), atol=1e-5)


def test_cross_validation_respects_missing_labels():
    y = np.where(np.arange(400) < 40, X[:, 0], np.nan)
    for train, test in bt.LabelledKFold(4).split(X, y):
        assert (len(test), np.isnan(y[test]).sum(), np.isnan(y[train]).sum()) == (10, 0, 360)
    pipeline = make_pipeline(StandardScaler(), bt.LipschitzRegressor())
    search = GridSearchCV(
        pipeline, {"lipschitzregressor__epsilon": [0.2, 0.001]}, cv=bt.LabelledKFold(4)
    ).fit(X, y)
    assert search.best_params_ == {"lipschitzregressor__epsilon": 0.001}
    assert search.score(X, y) == search.score(X[:40], y[:40])


@pytest.mark.parametrize(
    "settings", [{}, {"loss": "squared"}, {"loss": "absolute"}, {"model": "network"}], ids=str
)
@pytest.mark.parametrize(
    ("names", "marker"), [([0, 1], -1), (["a", "b"], -1), (["a", "b"], None), ([2, 3], np.nan)]
)
def test_labels_spread_along_separate_moons(settings, names, marker):
    points, classes = make_moons(200, noise=0.04, random_state=0)
    truth = [names[k] for k in classes]
    model = bt.LipschitzClassifier(neighbors=8, random_state=0, **settings).fit(
        points, truth[:6] + [marker] * 194
    )
    assert model.classes_.tolist() == names
    assert model.transduction_.tolist() == model.predict(points).tolist() == truth


def test_three_classes_with_few_labels():
    y = np.where(np.arange(400) < 90, X.argmax(axis=1), -1)
    assert cross_val_score(bt.LipschitzClassifier(neighbors=8), X, y, cv=bt.LabelledKFold(3)).mean() > 0.8


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"epsilon": -1}, "epsilon must be"),
        ({"epsilon": 1, "lipschitz": 1}, "not both"),
        ({"solver": "newton"}, "unknown solver"),
        ({"model": "tree"}, "unknown model"),
        ({"solver": "certified", "model": "network"}, "does not take a model"),
        ({"t": 0.1}, "does not take t="),
        ({"solver": "ambient"}, "has none"),
        ({"loss": "logistic"}, "unknown loss"),
        ({"model": "network", "epsilon": 0}, "cannot reach epsilon = 0"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.LipschitzRegressor(**settings).fit(X, X[:, 0])
