"""What the regressor and the classifier share: the graph, the choice of solver, and prediction."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils.validation import check_is_fitted, validate_data

from beltrami._core import checks
from beltrami._core.arrays import Array, Indices
from beltrami._core.errors import InputError
from beltrami._core.machine.threads import map_blocks
from beltrami._core.schedule import OfSize, as_count
from beltrami.lipschitz import gap, losses, minimising
from beltrami.lipschitz.exact import certified
from beltrami.lipschitz.exact.certificate import Certificate
from beltrami.lipschitz.exact.dual_ascent import dual_ascent
from beltrami.lipschitz.extension import extend
from beltrami.lipschitz.formulation import MEAN, POINTWISE, Formulation
from beltrami.lipschitz.graph import Graph, default_neighbors
from beltrami.lipschitz.lagrangian import Lagrangian
from beltrami.lipschitz.minimising import Extension
from beltrami.lipschitz.models.learner import Model
from beltrami.lipschitz.models.linear import PolynomialBasis, RadialBasis
from beltrami.lipschitz.models.network import TanhNetwork
from beltrami.lipschitz.models.point_values import PointValues
from beltrami.lipschitz.noise import LabelNoise
from beltrami.lipschitz.problem import Problem
from beltrami.lipschitz.settings import BASELINES, CONSTRAINED, Settings
from beltrami.lipschitz.solution import Solution
from beltrami.lipschitz.training import Training, least_loss_of_model, train

SOLVERS = ("auto", "certified", "dual-ascent", "extension", *CONSTRAINED, *BASELINES)
# A trained model cannot interpolate, and class scores need not. Their default ε goes this share of the way on from
# the noise's loss to that of a constant.
_SLACK = 0.05
_MODELS = {"polynomial": PolynomialBasis(), "radial": RadialBasis(), "network": TanhNetwork()}


@dataclass(eq=False, repr=False)
class LipschitzEstimator(Settings, BaseEstimator):  # type: ignore[misc]
    epsilon: float | None = None
    lipschitz: float | None = field(default=None, kw_only=True)
    loss: str = field(default="squared", kw_only=True)
    neighbors: int | OfSize | None = field(default=None, kw_only=True)
    radius: float | OfSize | None = field(default=None, kw_only=True)
    metric: str | Callable[[Array, Array], ArrayLike] = field(default="euclidean", kw_only=True)
    model: Any = field(default=None, kw_only=True)
    solver: str = field(default="auto", kw_only=True)
    random_state: Any = field(default=None, kw_only=True)
    loss_bound: str = field(default=MEAN, kw_only=True)
    gradient_bound: str = field(default=POINTWISE, kw_only=True)

    def _fit(self, X: Any, labels: Array, graph: Any) -> None:
        solver = self._solver()
        if graph is not None:
            links = graph if isinstance(graph, Graph) else Graph.from_distances(graph)
            if links.size != X.shape[0]:
                raise InputError(f"the graph has {links.size} points, but X has {X.shape[0]}")
        elif self.metric == "precomputed":
            links = Graph.from_distances(X, self.neighbors, self.radius)
        elif self.metric == "ambient":
            links = Graph.ambient(X)
        else:
            links = Graph.from_points(
                X, self.neighbors, self.radius, self.metric if callable(self.metric) else None
            )
        problem = Problem(links, labels, losses.named(self._loss_name))
        epsilon = self._target(problem, solver)
        result: Solution | Training | Extension
        if solver == "certified":
            result = certified.solve(
                problem,
                epsilon,
                self.lipschitz,
                self.tolerance or 1e-6,
                self.max_steps or 200,
                self._formulation,
            )
        elif solver == "extension":
            result = self._extension(problem, epsilon)
        elif solver == "dual-ascent":
            limits: Any = {"tolerance": self.tolerance or 5e-3, "max_steps": self.max_steps or 500}
            result = dual_ascent(links, labels, epsilon or 0, **limits)
        else:
            own_graph = graph is not None or self.metric != "euclidean"
            rng = checks.as_generator(self.random_state)
            lagrangian = Lagrangian(problem, X, self._model(), solver, self, own_graph, rng)
            if epsilon is not None and self.epsilon is None:
                least = least_loss_of_model(lagrangian)
                if least >= epsilon:
                    epsilon = least + _SLACK * max(problem.constant_loss - least, 0)
            result = train(lagrangian, epsilon, self.lipschitz)
        self.__dict__.pop("_proof", None)
        first = np.unique(links.sites, return_index=True)[1]  # duplicates do not use up neighbours
        self._problem, self._first = problem, first
        self._tree = None if self.metric == "precomputed" else KDTree(X[first])
        self.graph_, self.result_, self.epsilon_, self.solver_ = links, result, epsilon, solver
        self.values_, self.loss_, self.lipschitz_ = result.values, result.loss, result.lipschitz
        self.mu_ = result.mu
        self.lambda_ = result.lam
        self.status_ = result.status
        self.message_ = result.message
        self.history_ = result.history

    @property
    def _formulation(self) -> Formulation:
        return Formulation(self.loss_bound, self.gradient_bound)

    @property
    def _loss_name(self) -> str:
        """An extension keeps its labels, which the logistic loss would want infinite."""
        return "squared" if self.solver == "extension" and self.loss == "logistic" else self.loss

    def _extension(self, problem: Problem, epsilon: float | None) -> Extension:
        """Extend the labels, or if a loss is allowed, the certified optimum's values at them."""
        fitted = problem.closest
        if self.epsilon or self.lipschitz is not None:
            if problem.y.shape[1] > 1:
                raise InputError(
                    "with several outputs or classes, the solver 'extension' keeps the labels: it takes no "
                    "epsilon= or lipschitz=, since extending each by itself would not keep their joint constant"
                )
            fitted = certified.solve(problem, epsilon, self.lipschitz, 1e-6, 200, self._formulation).values
        limits = (self.tolerance or minimising.TOLERANCE, self.max_steps or minimising.MAX_STEPS)
        found = minimising.extension_of(problem, fitted, *limits)
        return replace(
            found, loss=self._formulation.loss(problem, found.values.reshape(problem.graph.size, -1))
        )

    def _solver(self) -> str:
        """Refuses settings that do not go together, so that none is ignored in silence."""
        self._check()
        checks.at_most_one(epsilon=self.epsilon, lipschitz=self.lipschitz)
        checks.at_most_one(epsilon=self.epsilon, gamma=self.gamma)
        checks.at_most_one(mu_start=self.mu_start, gamma=self.gamma)
        checks.at_most_one(mu_max=self.mu_max, gamma=self.gamma)
        if not callable(self.metric):
            checks.choice(self.metric, "metric", ("euclidean", "precomputed", "ambient"))
        if self.metric == "ambient" and (self.neighbors, self.radius) != (None, None):
            raise InputError("metric='ambient' joins every pair, and takes no neighbors= or radius=")
        solver = checks.choice(self.solver, "solver", SOLVERS)
        if solver == "auto":
            solver = "certified" if self.model is None else "gradient"
        exact = solver in ("certified", "dual-ascent", "extension")
        for clash, what in (
            (exact and self.model is not None, "a model: it finds one value a point"),
            (solver == "dual-ascent" and self.loss != "squared", f"loss={self.loss!r}"),
            (
                solver not in ("certified", "extension", *CONSTRAINED) and self.lipschitz is not None,
                "lipschitz=",
            ),
            (
                solver not in ("certified", "extension") and not self._formulation.is_default,
                "loss_bound= or gradient_bound=",
            ),
            (solver == "extension" and self.gradient_bound == MEAN, "gradient_bound='mean'"),
            (solver not in ("ambient", "manifold") and self.gamma is not None, "gamma="),
            (solver not in ("laplacian", "manifold") and self.t is not None, "t="),
            (exact and self._plain, "optimizer='plain': choose solver='gradient' or 'laplacian'"),
            (solver not in CONSTRAINED and self.certify is not None, "certify="),
            (not self._moves_mu(solver) and self.mu_start is not None, "mu_start="),
            (not self._moves_mu(solver) and self.mu_max is not None, "mu_max="),
            (
                not exact and self.metric == "precomputed",
                "metric='precomputed': pass points, and graph= to fit",
            ),
        ):
            if clash:
                raise InputError(f"the solver {solver!r} does not take {what}")
        return solver

    def _target(self, problem: Problem, solver: str) -> float | None:
        if self.lipschitz is not None:
            checks.positive(self.lipschitz, "lipschitz")
        if self.lipschitz is not None or self.gamma is not None or solver == "erm":
            return None
        if self.epsilon is not None:
            return problem.reachable(self.epsilon)
        if solver == "extension":
            return self._formulation.loss(problem, self._formulation.closest(problem))
        return self._default_epsilon(problem, solver)

    def _default_epsilon(self, problem: Problem, solver: str) -> float:
        """Allow the loss that the labels' noise alone would cause, which is Morozov's discrepancy principle."""
        kind, noise = self._formulation, LabelNoise(problem)
        # A model is one function across all components, so the loss to improve on is that of one constant.
        flat = problem.constant_loss if kind.is_default else kind.loss(problem, kind.flattest(problem))
        if self.loss == "logistic":
            of_noise = problem.least_loss + noise.share * (flat - problem.least_loss)
        else:
            of_noise = kind.loss(problem, kind.closest(problem) - noise.residuals())
        may_interpolate = is_regressor(self) and solver in ("certified", "dual-ascent")
        slack = 0.0 if may_interpolate else _SLACK * (flat - of_noise)
        return of_noise + max(slack, certified.NEGLIGIBLE_LOSS * flat, 1e-300)

    def _model(self) -> Model:
        if self.model is None or isinstance(self.model, Model):
            return self.model or PointValues()
        if "torch" in sys.modules and isinstance(self.model, sys.modules["torch"].nn.Module):
            from beltrami.lipschitz.models.torch_module import TorchModule

            return TorchModule(self.model)
        return _MODELS[checks.choice(self.model, "model", _MODELS)]

    @cached_property
    def _proof(self) -> Solution:
        if isinstance(self.result_, Solution):
            return self.result_
        return certified.solve(
            self._problem, max(self.epsilon_ or 0, self.loss_), None, 1e-4, 200, self._formulation
        )

    @property
    def lower_bound_(self) -> float:
        """No function on this graph, of any model, meets the loss with a smaller constant."""
        return self._proof.lower_bound

    @property
    def gap_(self) -> float:
        """The fraction by which ``lipschitz_`` is above the certified lower bound, which is found if need be."""
        if isinstance(self.result_, Training) and self.result_.gap is not None:
            return self.result_.gap
        return gap.above(self.lipschitz_, self.lower_bound_)

    @property
    def certificate_(self) -> Certificate:
        """Proves ``lower_bound_``. After primal steps, the first use of either runs the certified solver."""
        return self._proof.certificate

    def _validated(self, X: Any, reset: bool) -> Any:
        """Scikit-learn's own checks and words, and then ours, which name the row."""
        precomputed = self.metric == "precomputed"
        X = checks.plain(X, "X")
        try:
            X = validate_data(
                self,
                X,
                reset=reset,
                dtype=np.float64,
                accept_sparse=precomputed and "csr",
                ensure_all_finite=False,
            )
        except ValueError as error:
            raise InputError(str(error)) from None
        except TypeError:
            if hasattr(X, "isna") and np.any(X.isna()):
                raise InputError("X has missing values; remove or fill them first") from None
            raise  # scikit-learn's checks ask for this one
        return X if precomputed else checks.as_points(X, "X")

    def _values_at(self, X: Any) -> Array:
        check_is_fitted(self, "values_")
        X = self._validated(X, reset=False)
        if isinstance(self.result_, Training) and self.result_.function.core is not None:
            return self.result_.function(X)
        values = np.ascontiguousarray(self.values_).reshape(self.graph_.size, -1)
        first = self._first
        count = (
            default_neighbors(len(first))
            if self.neighbors is None
            else as_count(self.neighbors, len(first), "neighbors")
        )
        count = len(first) if self.metric == "ambient" else min(count, len(first))
        tree = self._tree

        def work(part: slice) -> Array:
            if tree is None:
                return extend(values, *_nearest_listed(X[part], count))
            distances, members = tree.query(X[part], list(range(1, count + 1)))
            if callable(self.metric):
                given = self.metric(np.repeat(X[part], count, axis=0), tree.data[members.ravel()])
                distances = np.where(distances > 0, np.reshape(given, distances.shape), 0)
            return extend(values, first[members], distances)

        return np.concatenate(map_blocks(work, X.shape[0], 512))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = self.metric == "precomputed"
        return tags


def _nearest_listed(distances: Any, count: int) -> tuple[Indices, Array]:
    if sparse.issparse(distances):
        entries, distances = distances.tocoo(), np.full(distances.shape, np.inf)
        distances[entries.row, entries.col] = entries.data
    if not (distances >= 0).all() or np.isinf(distances).all(axis=1).any():
        raise InputError(
            "each new point needs a distance to some training point, and none may be negative or NaN"
        )
    members = np.ascontiguousarray(np.argpartition(distances, count - 1)[:, :count])
    return members, np.take_along_axis(distances, members, axis=1)
