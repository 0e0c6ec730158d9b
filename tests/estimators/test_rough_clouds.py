"""The graph, the kernels and the regularisers on clouds like real scans: right, or else they say why not."""

import numpy as np
import pytest
from oracles import graph_matrix, relative_error

import beltrami as bt

SPHERE = bt.Sphere().sample(2000, rng=0).points
REGULARIZERS = [bt.HessianRegularizer, bt.GaussianRegularizer]
LAPLACIANS = [bt.GraphLaplacian, bt.DiffusionLaplacian, bt.PointCloudLaplacian, bt.Richardson]
STRAYS = {
    "one at 100": np.array([[100.0, 0, 0]]),
    "one at the largest float32": np.array([[3.4e38, 0, 0]]),
    "one in a hundred": bt.Sphere().sample(20, rng=1).points * np.geomspace(2, 50, 20)[:, None],
    "a pile at the origin": np.zeros((300, 3)),
    "a pile at the largest float32": np.full((20, 3), 3.4e38),
}
EACH_STRAY = pytest.mark.parametrize("strays", STRAYS.values(), ids=STRAYS)


def harmonic(points):
    """Its Laplacian on the unit sphere is -6 times itself."""
    return points[:, 0] * points[:, 1]


def lined_square(lines=10, steps=181):
    return np.stack(np.meshgrid(np.linspace(0, 1, steps), np.linspace(0, 1, lines)), -1).reshape(-1, 2)


def affine(points):
    return 1 + points @ [2, -3]


def every(step, values):
    return np.where(np.arange(len(values)) % step == 0, values, np.nan)


@EACH_STRAY
@pytest.mark.parametrize("neighbors", [None, 60])
def test_strays_change_no_answer_of_a_graph(strays, neighbors):
    points = np.vstack([strays, SPHERE])
    with pytest.warns(bt.ReliabilityWarning, match="outliers|placeholders"):
        rough = bt.GraphLaplacian(neighbors).fit(points)
    clean = bt.GraphLaplacian(neighbors).fit(SPHERE)
    f = harmonic(points)
    answer = rough.laplacian(f)
    assert np.isnan(answer[: len(strays)]).all()
    assert rough.isolated_.sum() == len(strays)
    np.testing.assert_allclose(answer[len(strays) :], clean.laplacian(harmonic(SPHERE)), atol=1e-9)
    assert rough.energy(f) == pytest.approx(clean.energy(harmonic(SPHERE)))
    new = bt.Sphere().sample(5, rng=2).points
    np.testing.assert_allclose(
        rough.laplacian(f, new, harmonic(new)), clean.laplacian(harmonic(SPHERE), new, harmonic(new))
    )


@pytest.mark.parametrize("setting", [{"neighbors": 60}, {"radius": 0.35}])
def test_outliers_change_no_eigenvalue(setting):
    with pytest.warns(bt.ReliabilityWarning, match="rows 2000"):
        fitted = bt.GraphLaplacian(**setting).fit(np.vstack([SPHERE, STRAYS["one in a hundred"]]))
    values, vectors = fitted.spectrum(4)
    np.testing.assert_allclose(values, [0, 2, 2, 2], atol=0.3)
    np.testing.assert_allclose(values, bt.GraphLaplacian(**setting).fit(SPHERE).spectrum(4).values, atol=1e-6)
    assert np.isnan(vectors).any(axis=1).tolist() == [False] * 2000 + [True] * 20


def test_an_epsilon_graph_keeps_every_point():
    points = np.vstack([SPHERE[:500], np.tile([0, 0, 0.7], (20, 1))])
    found = bt.GraphLaplacian(radius=0.5).fit(points).operator().toarray()
    np.testing.assert_allclose(found, graph_matrix(points, 2, radius=0.5), atol=1e-9)


@EACH_STRAY
@pytest.mark.parametrize("kind", LAPLACIANS[1:])
def test_strays_change_no_answer_of_a_default_kernel(strays, kind):
    points = np.vstack([strays, SPHERE])
    with pytest.warns(bt.ReliabilityWarning, match="outliers|placeholders"):
        rough = kind().fit(points)
    clean = kind().fit(SPHERE)
    f = np.r_[np.full(len(strays), 3), harmonic(SPHERE)]
    answer = rough.laplacian(f)
    assert rough.t_ == pytest.approx(clean.t_)
    assert (
        np.isnan(answer).tolist() == rough.isolated_.tolist() == [True] * len(strays) + [False] * len(SPHERE)
    )
    assert relative_error(answer[len(strays) :], clean.laplacian(harmonic(SPHERE))) < 1e-3
    assert rough.energy(f) == pytest.approx(clean.energy(harmonic(SPHERE)), rel=1e-3)


def test_outliers_change_no_eigenvalue_of_a_default_kernel():
    with pytest.warns(bt.ReliabilityWarning, match="outliers"):
        fitted = bt.DiffusionLaplacian().fit(np.vstack([SPHERE, STRAYS["one in a hundred"]]))
    values, vectors = fitted.spectrum(4)
    np.testing.assert_allclose(values, bt.DiffusionLaplacian().fit(SPHERE).spectrum(4).values, atol=1e-4)
    assert np.isnan(vectors).any(axis=1).tolist() == [False] * 2000 + [True] * 20


@pytest.mark.parametrize("kind", LAPLACIANS)
def test_the_default_width_reaches_across_scan_lines(kind):
    """On a cylinder of rings, 25 steps apart, the function bends only from ring to ring."""
    angles, heights = np.meshgrid(np.arange(400) * np.pi / 200, np.arange(-8, 9) * np.pi / 8)
    points = np.column_stack([np.cos(angles).ravel(), np.sin(angles).ravel(), heights.ravel()])
    f = np.cos(points[:, 2] / 2)
    middle = np.abs(points[:, 2]) < 1
    answer = kind().fit(points, values=f).laplacian(f)
    assert relative_error(answer[middle], -f[middle] / 4) < 0.2


@pytest.mark.parametrize("kind", LAPLACIANS)
def test_a_sweep_says_when_no_width_is_good(kind):
    noise = np.random.default_rng(0).standard_normal(len(SPHERE))
    with pytest.warns(bt.ReliabilityWarning, match="too noisy or too few"):
        sweep = kind().fit(SPHERE, values=noise).sweep_
    assert sweep.caveat
    assert sweep.caveat in repr(sweep)


@pytest.mark.parametrize("kind", LAPLACIANS)
@pytest.mark.parametrize("manifold", [bt.Circle(), bt.Disk(), bt.Torus(), bt.Sphere(3)], ids=str)
def test_a_clean_cloud_has_no_caveat(kind, manifold):
    assert kind().fit(manifold.sample(300, rng=0)).sweep_.caveat == ""


@pytest.mark.parametrize("kind", LAPLACIANS)
@pytest.mark.parametrize("far", [[0, 0, 0], [0, 0, 2], [3.4e38, 0, 0]])
def test_a_query_far_from_the_cloud_is_flagged(kind, far):
    new = np.array([[0.6, 0.8, 0], far])
    fitted = kind().fit(SPHERE)
    with pytest.warns(bt.ReliabilityWarning, match="row 1 of at, which lies far"):
        answer = fitted.laplacian(harmonic(SPHERE), new, [0.48, 0])
    assert answer[0] == pytest.approx(-6 * 0.48, rel=0.35)


@pytest.mark.parametrize("kind", REGULARIZERS)
def test_affine_functions_are_free_on_scan_lines(kind):
    points = lined_square()
    fitted = kind(dim=2).fit(points)
    assert fitted.penalty(affine(points)) < 1e-6
    np.testing.assert_allclose(fitted.regress(every(97, affine(points))).values, affine(points), atol=1e-6)


def test_the_hessian_energy_sees_across_scan_lines():
    x, y = lined_square().T
    energy = bt.HessianRegularizer(dim=2).fit(lined_square()).penalty(y**2 + 3 * x * y)
    assert energy == pytest.approx(len(x) * (4 + 2 * 9))


def test_widened_neighbourhoods_ignore_position_and_order():
    points = lined_square(8, 100)
    f = np.sin(3 * points[:, 0]) * np.exp(points[:, 1])
    order = np.random.default_rng(0).permutation(len(points))
    moved = (points @ [[0.6, 0.8], [-0.8, 0.6]] + 5)[order]
    expected = bt.HessianRegularizer(dim=2).fit(points).penalty(f)
    assert bt.HessianRegularizer(dim=2).fit(moved).penalty(f[order]) == pytest.approx(expected)


def test_too_few_neighbours_for_scan_lines_are_named():
    points = lined_square()
    with pytest.warns(bt.ReliabilityWarning, match="along a scan line"):
        fitted = bt.HessianRegularizer(neighbors=20, dim=2).fit(points)
    assert fitted.penalty(affine(points)) < 1e-3


@pytest.mark.parametrize("kind", REGULARIZERS)
@pytest.mark.parametrize("width", [1e-3, 1e-5, 1e-9])
def test_a_tight_cluster_does_not_spoil_a_regression(kind, width):
    rng = np.random.default_rng(0)
    points = np.vstack([rng.random((600, 2)), 0.5 + width * rng.standard_normal((40, 2))])
    found = kind().fit(points).regress(every(20, affine(points)))
    np.testing.assert_allclose(found.values, affine(points), atol=1e-6)


def test_a_cluster_that_hides_the_solution_is_named():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.random((600, 2)), 0.5 + 1e-6 * rng.standard_normal((40, 2))])
    with pytest.raises(bt.InputError, match="closer together"):
        bt.HessianRegularizer(neighbors=20).fit(points).regress(every(20, affine(points)))


@EACH_STRAY
def test_strays_change_no_regression(strays):
    labels = every(40, harmonic(SPHERE))
    with pytest.warns(bt.ReliabilityWarning, match="outliers|placeholders"):
        rough = bt.HessianRegularizer().fit(np.vstack([strays, SPHERE]))
    clean = bt.HessianRegularizer().fit(SPHERE)
    found = rough.regress(np.r_[np.full(len(strays), 7), labels], weight=1e-3).values
    assert np.isnan(found[: len(strays)]).all()
    np.testing.assert_allclose(found[len(strays) :], clean.regress(labels, weight=1e-3).values, atol=1e-8)
    assert rough.penalty(np.r_[strays[:, 0], SPHERE[:, 0]]) == pytest.approx(clean.penalty(SPHERE[:, 0]))


def test_labels_of_pure_noise_find_no_good_weight():
    noise = np.random.default_rng(0).standard_normal(500)
    with pytest.warns(bt.ReliabilityWarning, match="no good weight"):
        bt.HessianRegularizer().fit(SPHERE[:500]).regress(every(10, noise))
