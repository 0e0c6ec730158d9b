"""Classification with the least Lipschitz constant, after scikit-learn's conventions."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError, warn
from beltrami.estimators.estimator import all_or_nothing
from beltrami.lipschitz.estimator import LipschitzEstimator
from beltrami.lipschitz.folds import as_classes, has_label
from beltrami.lipschitz.losses import Logistic


@dataclass(eq=False, repr=False)
class LipschitzClassifier(ClassifierMixin, LipschitzEstimator):  # type: ignore[misc]
    """Class scores that are least steep along the data's manifold, among those with a loss of at most ε.

    The arguments are those of ``LipschitzRegressor``, and:

    Args:
        epsilon: By default the loss of the labels' noise, plus 5% of the way from there to that of a constant.
        loss: "logistic", "squared" or "absolute". Two classes have one score, which the last two losses fit
            to ∓1. More classes have one each, fitted to 0 or 1. The solver "extension", which is the quick
            one for many classes, extends those same targets, and gives no probabilities.
        unlabelled: The label that marks an unlabelled row. NaN and None always do. Labels that are all -1
            or 1 are read as two classes, with a warning.

    ``fit`` also sets ``classes_`` and ``transduction_``, the class of every row.
    """

    loss: str = field(default="logistic", kw_only=True)
    unlabelled: Any = field(default=-1, kw_only=True)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, graph: Any = None) -> Self:
        """``graph``, a ``Graph`` or a matrix of distances, replaces the one made from X."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        points, given = self._validated(X, reset=True), column_or_1d(as_classes(y), warn=True)
        marker = self.unlabelled
        if marker == -1 and set(given[has_label(given, None)].tolist()) == {-1, 1}:
            warn(
                "-1 marks unlabelled rows, but is read as a class here, since 1 is the only other; pass "
                "unlabelled=None"
            )
            marker = None
        known = has_label(given, marker)
        named = np.array(given[known].tolist()) if given.dtype == object else given[known]
        if named.dtype.kind == "f" and np.isinf(named).any():
            raise InputError("y contains infinity; NaN marks a row with no label")
        try:
            check_classification_targets(named)
        except ValueError as error:
            raise InputError(str(error)) from None
        classes, codes = np.unique(named, return_inverse=True)
        if len(classes) < 2:
            raise InputError(
                f"a classifier needs labels of two classes or more; got {len(classes)} class(es)"
            )
        targets = np.eye(len(classes))
        if len(classes) == 2:
            targets = np.array([0.0 if self._loss_name == "logistic" else -1.0, 1.0])
        labels = np.full((len(given), *targets.shape[1:]), np.nan)
        labels[known] = targets[codes]
        self._fit(points, labels, graph)
        self.classes_, self._marker = classes, marker
        self.transduction_ = self._classes_of(self.values_)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """(n,) for two classes, where a positive score means the second; otherwise (n, classes)."""
        return self._values_at(X).reshape(-1, *self.values_.shape[1:])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self._classes_of(self.decision_function(X))

    @available_if(lambda self: self._loss_name == "logistic")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Array:
        return Logistic().probabilities(self._values_at(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy over the rows that have a label."""
        predicted, truth = self.predict(X), column_or_1d(as_classes(y))
        known = has_label(truth, self._marker)
        if not known.any():
            raise InputError("no row to score has a label; cross-validate with cv=LabelledKFold()")
        weights = None if sample_weight is None else checks.as_real(sample_weight, "sample_weight")[known]
        return float(accuracy_score(truth[known].tolist(), predicted[known], sample_weight=weights))

    def _classes_of(self, scores: Array) -> NDArray[Any]:
        return np.asarray(
            self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        )
