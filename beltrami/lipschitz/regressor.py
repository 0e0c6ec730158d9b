"""Regression with the least Lipschitz constant, after scikit-learn's conventions."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from beltrami._core import checks
from beltrami._core.arrays import Array
from beltrami._core.errors import InputError
from beltrami.estimators.estimator import all_or_nothing
from beltrami.lipschitz.estimator import LipschitzEstimator


class LipschitzRegressor(RegressorMixin, LipschitzEstimator):  # type: ignore[misc]
    """The function that is least steep along the data's manifold, among those with a loss of at most ε.

    NaN in y marks an unlabelled row, which shapes the graph and gets a value. The source is Cerviño et al.,
    "Learning Globally Smooth Functions on Manifolds".

    Args:
        epsilon: The mean loss allowed. By default it is that of the labels' noise, which is estimated from the
            differences between neighbouring labels. A trained model cannot interpolate, so its default goes
            5% of the way on from there to the loss of the best constant.
        lipschitz: Instead, ask for the least loss under this constant.
        loss: "squared" or "absolute", both of the Euclidean norm.
        neighbors: Join each point to so many others; about 4.5 ln N by default.
        radius: Instead, join it to all within this distance.
        metric: "euclidean"; a function from two (E, D) arrays to E lengths; "precomputed", when X is distances;
            or "ambient", which joins every pair of points (eq. 4).
        loss_bound: "pointwise" holds the loss at every label to ε, and not their mean (Remark 1).
        gradient_bound: "mean" takes the root mean square of the gradient norms for the constant (Remark 1).
        model: None for one value a point; "polynomial", "radial" or "network"; a ``PolynomialBasis``,
            ``RadialBasis``, ``LinearBasis`` or ``TanhNetwork``; or a torch module. Under Adam a module is
            given points and labels that are centred and of unit size.
        solver: "certified", the default for one value a point, "dual-ascent", or "extension", which is
            absolutely minimising between the labels, and by default keeps them. For any model: "gradient"
            (Algorithm 1, the default), "laplacian" (Algorithm 2), or a baseline: "erm" (the loss alone),
            "ambient" (weight decay) or "manifold" (the Laplacian's energy with λ ≡ 1).
        t: The heat time of "laplacian" and "manifold"; by default a quarter of the median squared edge length.
        optimizer: "adam" scales the steps to the data, halves them as progress stops, and returns the best
            function met, stretched to meet ε. "plain" is the printed algorithm (eq. 16 to 19): exactly
            ``max_steps`` gradient steps on the data as given, and the last iterate. It needs
            ``learning_rate``, ``mu_step`` and ``lambda_step``, which are then the paper's three η.
        energy: How λ enters Algorithm 2: "averaged" on each edge, or in the "rebuilt" Laplacian of the paper.
            By default the first under Adam, and the second under plain steps. Both are sums over pairs.
            Plain steps also take "printed": the mean of f·λ·Lf to the letter, which a constant can change.
        gamma: A baseline's fixed weight, in loss + γ·penalty. By default γ is adjusted until the loss is ε.
            Under plain steps, "ambient" is a weight decay of 2γ on all but the biases.
        dual_steps: "multiplicative", or the paper's "additive" ones with projection onto the simplex. By
            default the first under Adam, and the second under plain steps.
        mu_step: The size of the μ step. By default it has no units, and shrinks as training settles. 0 fixes μ.
        lambda_step: The same for λ. 0 keeps λ ≡ 1.
        mu_start: The first μ. By default it suits the data's units under Adam, and is 1 under plain steps.
        mu_max: A ceiling on μ, which the printed algorithms do not have.
        primal_steps: Primal steps between two dual steps.
        learning_rate: The size of a plain step, or Adam's first rate, for which each model has a default.
        batch_size: Labels, and pairs of points, in a step. By default all, but 4,096 under Adam above 20,000
            points.
        tolerance: The gap between the bounds, or for primal steps the gain that counts as progress.
        max_steps: A limit on the solver's steps.
        certify: Whether "gradient" and "laplacian" end by measuring their gap to the certified lower bound,
            and warn if it is over 10%. By default they do, unless that could cost more than the training.

    ``fit`` sets ``values_``, ``loss_``, ``lipschitz_`` (of the fit, on the graph), ``lower_bound_``, ``gap_``,
    ``certificate_``, ``mu_``, ``lambda_``, ``status_``, ``message_``, ``history_``, ``epsilon_``, ``graph_``
    and ``result_``.
    """

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, graph: Any = None) -> Self:
        """``graph``, a ``Graph`` or a matrix of distances, replaces the one made from X."""
        checks.choice(self.loss, "loss", ("squared", "absolute"))
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        self._fit(self._validated(X, reset=True), checks.as_real(y, "y").copy(), graph)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The model's values. With one value a point, those that are least steep towards the nearest points."""
        return self._values_at(X).reshape(-1, *self.values_.shape[1:])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² over the rows that have a label."""
        truth = checks.as_real(y, "y")
        known = ~np.isnan(truth.reshape(len(truth), -1)).all(axis=1)
        if not known.any():
            raise InputError("no row to score has a label; cross-validate with cv=LabelledKFold()")
        weights = None if sample_weight is None else checks.as_real(sample_weight, "sample_weight")[known]
        return float(r2_score(truth[known], self.predict(X)[known], sample_weight=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
