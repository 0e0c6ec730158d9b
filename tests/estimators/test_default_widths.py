"""The default graph and kernels where the density is low, and where a graph runs out of edges."""

import pickle

import numpy as np
import pytest
from oracles import relative_error
from scipy.spatial.transform import Rotation

import beltrami as bt
from beltrami.estimators.graph import choice

SPHERE = bt.Sphere()
F = SPHERE.function("x*y + z")
KINDS = [bt.GraphLaplacian, bt.DiffusionLaplacian, bt.PointCloudLaplacian, bt.Richardson]
EACH_KIND = pytest.mark.parametrize("kind", KINDS)
SOME_UNRESOLVED = pytest.mark.filterwarnings("ignore:.*too sparse for any width:beltrami.ReliabilityWarning")


@EACH_KIND
def test_on_an_even_cloud_the_default_is_the_estimator_at_its_width(kind):
    sample = SPHERE.sample(1000, rng=0)
    default = kind().fit(sample)
    if kind is bt.GraphLaplacian:
        given = kind(default.neighbors_)
    else:
        given = kind(bt.DiffusionLaplacian(default.t_)) if kind is bt.Richardson else kind(default.t_)
    np.testing.assert_array_equal(default.laplacian(F(sample)), given.fit(sample).laplacian(F(sample)))


@SOME_UNRESOLVED
@EACH_KIND
def test_a_sparse_part_beside_a_dense_one_is_as_good_as_alone(kind):
    """The second sphere is 200 times as sparse as the first."""
    dense, sparse = SPHERE.sample(2000, rng=0), SPHERE.sample(1000, rng=1)
    points = np.vstack([dense.points / 10 + 3, sparse.points])
    fitted = kind().fit(points)
    values = np.r_[F(dense), F(sparse)]
    alone = relative_error(kind().fit(sparse).laplacian(F(sparse)), F.laplacian(sparse))
    assert relative_error(fitted.laplacian(values)[2000:], F.laplacian(sparse)) < 1.5 * alone
    new = SPHERE.sample(200, rng=2)
    assert relative_error(fitted.laplacian(values, new.points, F(new)), F.laplacian(new)) < 1.5 * alone


@SOME_UNRESOLVED
@pytest.mark.parametrize(
    ("kind", "density", "size"),
    [
        (bt.GraphLaplacian, "exp(2*z)", 4000),
        (bt.DiffusionLaplacian, "exp(3*z)", 10_000),
        (bt.DiffusionLaplacian, "exp(5*z)", 30_000),
    ],
)
def test_the_sparse_half_of_a_sphere_is_right(kind, density, size):
    sample = SPHERE.sample(size, density, rng=0)
    answer = kind().fit(sample).laplacian(F(sample))
    lower = sample.points[:, 2] < 0
    assert np.isnan(answer[lower]).mean() < 0.05
    lower &= np.isfinite(answer)
    assert relative_error(answer[lower], F.laplacian(sample)[lower]) < 0.3


@SOME_UNRESOLVED
@pytest.mark.filterwarnings("ignore:the sweep for:beltrami.ReliabilityWarning")
@pytest.mark.parametrize(("dim", "normalized"), [(1, True), (1, False), (2, False), (3, True)])
def test_the_directed_graph_has_the_declared_limit(dim, normalized):
    """Against slow test functions the noise averages out, and a wrong drift or power would be off by a third."""
    shape = bt.Sphere(dim)
    sample, f = shape.sample(4000, "exp(1.5*x2)", rng=0, sampling="quasi-random"), shape.function("x2")
    fitted = bt.GraphLaplacian(normalized=normalized).fit(sample)
    matrix = fitted.operator()
    assert ((matrix != 0) != (matrix.T != 0)).nnz
    truth, tests = f.apply_laplacian(fitted.limit, "exp(1.5*x2)")(sample), np.vander(f(sample), 3)
    tests /= sample.density(sample)[:, None]
    assert relative_error((matrix @ f(sample)) @ tests, truth @ tests) < 0.2


@pytest.mark.parametrize("kind", [bt.GraphLaplacian, bt.DiffusionLaplacian, bt.Richardson])
def test_where_no_width_serves_the_answer_is_nan_and_the_operator_is_whole(kind):
    sample = SPHERE.sample(3000, "exp(5*z)", rng=0)
    with pytest.warns(bt.ReliabilityWarning, match="too sparse for any width"):
        fitted = kind().fit(sample)
    answer, applied = fitted.laplacian(F(sample)), fitted.operator() @ F(sample)
    assert np.isnan(answer).tolist() == fitted.isolated_.tolist()
    assert fitted.isolated_.any()
    assert sample.points[fitted.isolated_, 2].max() < 0.5
    assert np.isfinite(applied).all()
    np.testing.assert_allclose(applied[~fitted.isolated_], answer[~fitted.isolated_], atol=1e-9)
    assert fitted.energy(F(sample)) == pytest.approx(
        np.mean(np.sum(F.gradient(sample) ** 2, axis=1)), rel=0.15
    )
    there = sample[fitted.isolated_][:1]
    with pytest.warns(bt.ReliabilityWarning, match="too sparse for any width"):
        assert np.isnan(fitted.laplacian(F(sample), there.points, F(there))).all()


@SOME_UNRESOLVED
@EACH_KIND
def test_the_strata_ignore_position_units_and_order(kind):
    sample = SPHERE.sample(1500, "exp(3*z)", rng=0)
    order = np.random.default_rng(0).permutation(1500)
    moved = 1000 * Rotation.from_rotvec([0.3, 1, 2]).apply(sample.points)[order] + 77
    fitted = pickle.loads(pickle.dumps(kind().fit(moved)))
    expected = kind().fit(sample).laplacian(F(sample))[order]
    np.testing.assert_allclose(1000**2 * fitted.laplacian(F(sample)[order]), expected, atol=1e-3)


def test_a_graph_beyond_its_budget_refuses_pointwise_answers_and_keeps_the_rest(monkeypatch):
    monkeypatch.setattr(choice, "_BUDGET", 40_000)
    sample = SPHERE.sample(4000, rng=0)
    fitted = bt.GraphLaplacian().fit(sample)
    with pytest.raises(bt.InputError, match=r"budget of edges.*DiffusionLaplacian"):
        fitted.laplacian(F(sample))
    np.testing.assert_allclose(fitted.spectrum(4).values, [0, 2, 2, 2], atol=0.15)
    assert fitted.energy(F(sample)) == pytest.approx(6 / 15 + 2 / 3, rel=0.05)


def test_a_large_grid_needs_no_more_than_the_budget(monkeypatch):
    monkeypatch.setattr(choice, "_BUDGET", 40_000)
    points = bt.Circle().sample(4000, sampling="grid").points
    assert relative_error(bt.GraphLaplacian().fit(points).laplacian(points[:, 0]), -points[:, 0]) < 0.01
