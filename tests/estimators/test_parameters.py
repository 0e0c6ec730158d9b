"""Scikit-learn's conventions for parameters, on every public estimator and model."""

import dataclasses
import inspect
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

import beltrami as bt
from beltrami.lipschitz.models.learner import Model

PUBLIC = [value for value in map(bt.__getattr__, bt.__all__) if inspect.isclass(value)]
ESTIMATORS = [kind for kind in PUBLIC if hasattr(kind, "fit")]
MODELS = [kind for kind in PUBLIC if issubclass(kind, Model)]
POINTS = bt.Sphere().sample(300, rng=0).points
VALUES = POINTS[:, 0] * POINTS[:, 1]

# Settings to start from, a change of them, and a wrong one. NumPy's integers come from a grid of parameters.
CHANGES = {
    bt.LocalPolynomial: ({"neighbors": 30}, {"degree": np.int64(3)}, {"radius": 0.5}),
    bt.PointCloudLaplacian: ({"t": 0.05}, {"t": None, "alpha": 1}, {"t": -1}),
    bt.DiffusionLaplacian: ({"t": 0.05}, {"normalization": 0.5}, {"normalization": 2}),
    bt.GraphLaplacian: ({"radius": 0.6}, {"profile": "1 - r"}, {"neighbors": 5}),
    bt.Richardson: ({"estimator": bt.DiffusionLaplacian(0.05)}, {"order": 3.0}, {"order": 9}),
    bt.GaussianRegularizer: ({}, {"degree": 2.0}, {"ridge": 0}),
    bt.HessianRegularizer: ({}, {"neighbors": np.int64(12)}, {"neighbors": 1.5}),
    bt.LaplacianRegularizer: ({}, {"neighbors": bt.Schedule(1, 0.3)}, {"neighbors": 0}),
    bt.LipschitzRegressor: ({"epsilon": 0.01}, {"epsilon": 0.02}, {"lipschitz": 1}),
    bt.LipschitzClassifier: ({"epsilon": 0.3}, {"loss": "squared"}, {"solver": "guess"}),
}


def answer(estimator):
    if hasattr(estimator, "score"):
        return estimator.fit(POINTS, 1.0 * (VALUES > 0)).values_
    fitted = estimator.fit(POINTS)
    return fitted.penalty(VALUES) if hasattr(fitted, "penalty") else fitted.laplacian(VALUES)


@pytest.mark.filterwarnings("ignore:.* occurred during set_params")  # a wrong value is refused at once
@pytest.mark.parametrize("kind", ESTIMATORS + MODELS)
@pytest.mark.parametrize(
    "check",
    [
        "estimator_cloneable",
        "estimator_repr",
        "get_params_invariance",
        "set_params",
        "no_attributes_set_in_init",
    ],
)
def test_scikit_learns_checks(kind, check):
    getattr(estimator_checks, f"check_{check}")(
        kind.__name__, kind(np.square) if kind is bt.LinearBasis else kind()
    )


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_clone_has_the_arguments_as_given_and_no_fit(kind):
    settings = CHANGES[kind][0] | CHANGES[kind][1]
    estimator = kind(**settings)
    expected = answer(estimator)
    assert all(estimator.get_params()[name] is value for name, value in settings.items())
    copy = clone(estimator)
    assert vars(copy).keys() == {part.name for part in dataclasses.fields(kind)}
    assert_array_equal(answer(copy), expected)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_change_is_checked_and_takes_effect(kind):
    start, change, wrong = CHANGES[kind]
    estimator = kind(**start)
    before = answer(estimator)
    with pytest.raises(bt.InputError):
        answer(clone(estimator).set_params(**wrong))
    after = answer(estimator.set_params(**change))
    assert_array_equal(after, answer(kind(**start | change)))
    assert not np.allclose(after, before)


def test_a_change_forgets_the_fit_unless_it_is_refused():
    estimator = bt.Richardson(bt.DiffusionLaplacian(0.05))
    before = answer(estimator)
    for wrong in (
        {"estimator__t": -1},
        {"estimator__time": 1},
        {"order__t": 1},
        {"order": 1, "estimator__t": 1},
    ):
        with pytest.raises(bt.InputError):
            estimator.set_params(**{"order": 3} | wrong)
    assert (estimator.order, estimator.estimator.t) == (2, 0.05)
    assert_array_equal(estimator.laplacian(VALUES), before)
    with pytest.raises(bt.InputError, match="call fit"):
        estimator.set_params(estimator__t=0.1).laplacian(VALUES)


def test_nested_names():
    estimator = bt.Richardson()
    estimator.unfitted().set_params(estimator__t=1)
    assert estimator.get_params()["estimator__t"] is None
    estimator.set_params(estimator__t=0.05, estimator=bt.PointCloudLaplacian())
    assert_array_equal(answer(estimator), answer(bt.Richardson(bt.PointCloudLaplacian(0.05))))


@pytest.mark.filterwarnings("ignore:training stopped early")
@pytest.mark.parametrize(
    ("model", "change"),
    [
        (bt.PolynomialBasis(1), {"degree": 2}),
        (bt.RadialBasis(5), {"centers": 9}),
        (bt.TanhNetwork(3), {"width": 5}),
        (bt.LinearBasis(np.sin), {"features": np.square}),
    ],
)
def test_a_models_settings_are_nested_names(model, change):
    def regressor(model):
        return bt.LipschitzRegressor(model=model, solver="erm", max_steps=3, random_state=0)

    original = regressor(model)
    changed = clone(original).set_params(**{f"model__{name}": value for name, value in change.items()})
    assert_array_equal(answer(changed), answer(regressor(dataclasses.replace(model, **change))))
    assert not np.allclose(answer(changed), answer(original))
    with pytest.raises(bt.InputError, match=next(iter(change))):
        answer(changed.set_params(**{f"model__{name}": -1 for name in change}))


def test_a_grid_search():
    def score(estimator, points):
        return -np.abs(estimator.laplacian(VALUES) + 6 * VALUES).mean()

    rows = np.arange(len(POINTS))
    search = GridSearchCV(
        bt.LocalPolynomial(neighbors=30), {"degree": np.array([2, 4])}, scoring=score, cv=[(rows, rows)]
    )
    assert search.fit(POINTS).best_estimator_.degree == 4


def test_scikit_learn_is_not_loaded():
    script = (
        "import sys, beltrami; beltrami.Richardson().set_params(order=3); print('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
