import cvxpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csgraph

import beltrami as bt


def by_cvxpy(graph, labels, loss, epsilon=None, lipschitz=None):
    y = labels.reshape(graph.size, -1)
    known, f = np.flatnonzero(~np.isnan(y[:, 0])), cvxpy.Variable(y.shape)
    total = {
        "squared": lambda: cvxpy.sum_squares(f[known] - y[known]),
        "absolute": lambda: cvxpy.sum(cvxpy.norm(f[known] - y[known], axis=1)),
        "logistic": lambda: (
            cvxpy.sum(cvxpy.logistic(f[known]) if y.shape[1] == 1 else cvxpy.log_sum_exp(f[known], axis=1))
            - cvxpy.sum(cvxpy.multiply(y[known], f[known]))
        ),
    }[loss]() / len(known)
    constant = cvxpy.Variable() if lipschitz is None else lipschitz
    limits = [cvxpy.norm(f[graph.edges[:, 0]] - f[graph.edges[:, 1]], axis=1) <= constant * graph.lengths]
    if lipschitz is None:
        limits.append(total <= epsilon if epsilon else f[known] == y[known])
    return cvxpy.Problem(cvxpy.Minimize(total if lipschitz else constant), limits).solve("CLARABEL")


@st.composite
def problems(draw, loss, outputs):
    """A connected random graph with arbitrary lengths, and labels on some of it."""
    rng, size = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(6, 40))
    joined = (rng.random((size, size)) < draw(st.sampled_from([0.05, 0.3]))) | np.eye(size, k=1, dtype=bool)
    graph = bt.Graph.from_distances(np.where(joined, rng.uniform(0.1, 2, joined.shape), np.inf))
    labels = rng.standard_normal((size, outputs))
    if loss == "logistic":
        labels = np.eye(max(outputs, 2))[np.arange(size) % max(outputs, 2)][:, -outputs:]
    labels[rng.permutation(size)[draw(st.integers(size // 2 + 2 if loss == "logistic" else 3, size)) :]] = (
        np.nan
    )
    return graph, labels


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("loss", ["squared", "absolute", "logistic"])
@settings(max_examples=12)
@given(st.data(), st.sampled_from([0.05, 0, 0.3]))
def test_against_cvxpy(loss, outputs, data, epsilon):
    graph, labels = data.draw(problems(loss, outputs))
    epsilon = epsilon or 0.01 * (loss == "logistic")
    found = bt.least_lipschitz(graph, labels, epsilon, loss=loss)
    assert found.status == "converged"
    assert found.loss <= epsilon * (1 + 1e-12)
    assert found.lipschitz == pytest.approx(by_cvxpy(graph, labels, loss, epsilon), rel=1e-5, abs=1e-7)
    assert found.lower_bound == pytest.approx(found.lipschitz, rel=1e-6)
    limit = found.lipschitz / 2 + 0.01
    reverse = bt.least_loss(graph, labels, limit, loss=loss)
    assert reverse.lipschitz <= limit * (1 + 1e-12)
    assert reverse.loss == pytest.approx(by_cvxpy(graph, labels, loss, lipschitz=limit), rel=1e-5, abs=1e-7)


@given(problems("squared", 1), st.sampled_from([0.05, 0, 0.3]))
def test_dual_ascent_brackets_the_optimum(problem, epsilon):
    exact, found = by_cvxpy(*problem, "squared", epsilon), bt.dual_ascent(*problem, epsilon, tolerance=0.02)
    slack = 1e-7 * (1 + exact)  # Clarabel's own tolerance is relative
    assert found.lower_bound - slack <= exact <= found.lipschitz + slack


@pytest.mark.parametrize("stride", [1, 40])
@pytest.mark.parametrize("epsilon", [0, 0.01])
def test_the_certificate_can_be_checked_in_numpy(stride, epsilon):
    points = bt.Sphere().sample(400, rng=0).points
    points[1:4] = points[0], points[5] * (1 + 1e-11), points[5]
    y = np.where(np.arange(400) % stride == 0, np.sin(3 * points[:, 0]), np.nan)
    found = bt.least_lipschitz(bt.Graph.from_points(points), y, epsilon)
    (i, j), flow, known = found.certificate.edges.T, found.certificate.flow[:, 0], ~np.isnan(y)
    lengths, s = (
        np.linalg.norm(points[i] - points[j], axis=1),
        np.bincount(i, flow, 400) - np.bincount(j, flow, 400),
    )
    bound = (s[known] @ y[known] - known.sum() * (s @ s) / 4 - epsilon) / (lengths @ np.abs(flow))
    assert np.abs(s[~known]).sum() <= 1e-12 * np.abs(s).sum()
    assert (np.abs(found.values[i] - found.values[j]) <= bound * (1 + 1e-6) * lengths + 1e-15).all()
    assert np.mean((found.values - y)[known] ** 2) <= epsilon * (1 + 1e-12)


def clouds():
    """Inputs whose shortest paths tie, pass through duplicates, or do not exist."""
    rng, sphere = np.random.default_rng(0), bt.Sphere().sample(600, rng=0).points
    return {
        "sphere": sphere,
        "grid": rng.permutation(np.indices((25, 24)).reshape(2, -1).T / 12),
        "duplicates": sphere[rng.integers(250, size=600)],
        "two parts": sphere + 9 * (np.arange(600) % 2)[:, None],
    }


@pytest.mark.parametrize("cloud", clouds())
@pytest.mark.parametrize(("loss", "epsilon"), [("squared", 0.03), ("absolute", 0.12), ("logistic", 0.2)])
def test_generated_pairs_give_the_optimum_over_all_pairs(cloud, loss, epsilon):
    points = clouds()[cloud]
    graph, y = bt.Graph.from_points(points, 8), np.full(600, np.nan)
    y[:70] = np.sin(2 * points[:70, 0]) + 0.1 * np.random.default_rng(1).standard_normal(70)
    if loss == "logistic":
        y[:70] = y[:70] > 0
    distances = csgraph.dijkstra(graph.matrix(), directed=False, indices=range(70))[:, :70]
    all_pairs = bt.Graph.from_distances(distances)
    found = bt.least_lipschitz(graph, y, epsilon, loss=loss)
    assert found.status == "converged"
    assert found.loss <= epsilon * (1 + 1e-12)
    assert found.lipschitz == pytest.approx(by_cvxpy(all_pairs, y[:70], loss, epsilon), rel=1e-5)
    limit = found.lipschitz / 2
    reverse = bt.least_loss(graph, y, limit, loss=loss)
    assert reverse.lipschitz <= limit * (1 + 1e-12)
    assert reverse.loss == pytest.approx(by_cvxpy(all_pairs, y[:70], loss, lipschitz=limit), rel=1e-5)


def test_interpolation_is_certified_where_the_steepest_labels_are_very_close():
    x = np.random.default_rng(0).random(3000)
    known = np.sort(x[:1500])
    found = bt.least_lipschitz(bt.Graph.from_points(x[:, None]), np.r_[np.sin(x[:1500]), [np.nan] * 1500], 0)
    assert found.status == "converged"
    assert found.lower_bound == pytest.approx(np.max(np.diff(np.sin(known)) / np.diff(known)))


def test_interpolation_is_mcshanes():
    points = bt.Torus().sample(500, rng=0).points
    graph, y = bt.Graph.from_points(points), np.where(np.arange(500) < 120, points[:, 0] ** 2, np.nan)
    paths = csgraph.dijkstra(graph.matrix(), directed=False, indices=range(120))[:, :120] + np.eye(120)
    assert bt.least_lipschitz(graph, y, 0).lipschitz == pytest.approx(
        np.max((y[:120] - y[:120, None]) / paths)
    )


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_units_and_offsets_change_nothing(loss):
    points = bt.Sphere().sample(200, rng=0).points
    plain = bt.least_lipschitz(bt.Graph.from_points(points), points[:, 0], 0.05, loss=loss)
    epsilon = 0.05 * 1e-4 ** (2 if loss == "squared" else 1)
    scaled = bt.least_lipschitz(
        bt.Graph.from_points(1e5 * points + 1e6), 1e-4 * points[:, 0] + 3, epsilon, loss=loss
    )
    assert scaled.lipschitz * 1e9 == pytest.approx(plain.lipschitz, rel=2e-6)


def test_the_tradeoff_curve_encloses_the_closed_form(tmp_path):
    curve = bt.tradeoff(bt.Graph.from_points([[0], [1], [2]]), [0, np.nan, 2], 9)
    np.testing.assert_allclose(curve.lipschitz, 1 - np.sqrt(curve.epsilon), atol=2e-6)
    between = np.linspace(0.02, 0.99, 30)
    low, high = curve.bounds(between)
    assert ((low <= 1 - np.sqrt(between)) & (1 - np.sqrt(between) <= high) & (high - low < 0.04)).all()
    assert curve.plot(tmp_path / "curve.png").get_xlabel() == "loss ε"


@pytest.mark.parametrize("solver", [bt.least_lipschitz, bt.dual_ascent])
def test_conflicting_duplicates(solver):
    graph, labels = bt.Graph.from_points([[0], [0], [1], [2]]), [0, 1, np.nan, 4.5]
    with pytest.raises(bt.InputError, match=r"least loss that can be had is 0\.16666"):
        solver(graph, labels, 0.1)
    assert solver(graph, labels, 1 / 6).lipschitz == pytest.approx(2, rel=5e-3)


def test_a_component_with_no_label_is_named():
    with pytest.raises(bt.InputError, match=r"no label.*rows 2, 3"):
        bt.least_lipschitz(bt.Graph.from_points([[0], [1], [8], [9]], 1), [0, 1, np.nan, np.nan], 0.1)


def test_stopping_early_is_said():
    points = bt.Sphere().sample(100, rng=0).points
    with pytest.warns(bt.ReliabilityWarning, match="raise max_steps"):
        found = bt.least_lipschitz(bt.Graph.from_points(points), points[:, 0], 0.01, max_steps=2)
    assert found.status == "stopped early"


@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_labels_whose_squared_slopes_leave_the_range_of_a_float_are_refused(unit):
    points = np.linspace(0, 1, 20)[:, None]
    with pytest.raises(bt.InputError, match=r"labels: .* the units"):
        bt.least_lipschitz(bt.Graph.from_points(points), unit * points[:, 0], 0.0)
