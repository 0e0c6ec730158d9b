"""geomstats as a source of manifolds, and as an oracle for their metrics and geodesics."""
# ruff: noqa: E402

import importlib.util
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import beltrami as bt
from beltrami.testing import assert_consistent, strategies

if importlib.util.find_spec("geomstats") is None:
    pytest.skip("needs the extra 'geomstats'", allow_module_level=True)
bt.import_geomstats()

from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.grassmannian import Grassmannian
from geomstats.geometry.hyperboloid import Hyperboloid
from geomstats.geometry.hypersphere import Hypersphere, HypersphereMetric
from geomstats.geometry.invariant_metric import InvariantMetric
from geomstats.geometry.klein_bottle import KleinBottle
from geomstats.geometry.landmarks import Landmarks
from geomstats.geometry.matrices import MatricesMetric
from geomstats.geometry.nfold_manifold import NFoldManifold, NFoldMetric
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.product_manifold import ProductManifold
from geomstats.geometry.scalar_product_metric import ScalarProductMetric
from geomstats.geometry.spd_matrices import SPDMatrices
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from geomstats.geometry.stiefel import Stiefel


def scaled(space, factor):
    return space.equip_with_metric(ScalarProductMetric(space, factor))


SPACES = {
    "S2": lambda: Hypersphere(2),
    "S5": lambda: Hypersphere(5),
    "pre-shapes": lambda: PreShapeSpace(3, 2),
    "SO(3)": lambda: SpecialOrthogonal(3),
    "SO(4)": lambda: SpecialOrthogonal(4),
    "St(4, 1)": lambda: Stiefel(4, 1),
    "St(3, 2)": lambda: Stiefel(3, 2),
    "St(4, 2)": lambda: Stiefel(4, 2),
    "St(4, 3)": lambda: Stiefel(4, 3),
    "Gr(3, 1)": lambda: Grassmannian(3, 1),
    "Gr(5, 3)": lambda: Grassmannian(5, 3),
    "S2 x S1": lambda: ProductManifold([Hypersphere(2), Hypersphere(1)]),
    "St(3, 2) x S1": lambda: ProductManifold([Stiefel(3, 2), Hypersphere(1)]),
    "scaled St(3, 2)": lambda: scaled(Stiefel(3, 2), 3.0),
    "S2 x scaled S2": lambda: ProductManifold([Hypersphere(2), scaled(Hypersphere(2), 4.0)], point_ndim=2),
    "landmarks": lambda: Landmarks(Hypersphere(2), 2),
    "scaled Gr(3, 2)": lambda: scaled(Grassmannian(3, 2), 0.5),
}
# Of these, geomstats has the inner product but not the geodesics.
INNER_PRODUCTS = {
    "Euclidean St(4, 2)": lambda: Stiefel(4, 2).equip_with_metric(MatricesMetric),
    "Frobenius SO(3)": lambda: SpecialOrthogonal(3).equip_with_metric(MatricesMetric),
    "weighted copies": lambda: NFoldManifold(Hypersphere(1), 2).equip_with_metric(
        NFoldMetric, scales=[1.0, 4.0]
    ),
}


@pytest.mark.parametrize("name", SPACES | INNER_PRODUCTS)
def test_points_convert_both_ways_by_an_isometry(name):
    space = (SPACES | INNER_PRODUCTS)[name]()
    manifold = bt.from_geomstats(space)
    sample = manifold.sample(1, rng=0)
    (point,) = bt.points_to_geomstats(space, sample)
    assert space.belongs(point)
    assert_allclose(bt.points_from_geomstats(space, point), sample.points, atol=1e-12)
    steps = 1e-5 * manifold.tangents(sample)[0]
    ahead, behind = (bt.points_to_geomstats(space, sample.points + side) for side in (steps, -steps))
    frame = (ahead - behind) / 2e-5
    gram = [[space.metric.inner_product(a, b, point) for a in frame] for b in frame]
    assert_allclose(gram, np.eye(space.dim), atol=1e-8)


@pytest.mark.parametrize("name", SPACES)
def test_geodesics(name):
    space = SPACES[name]()
    manifold = bt.from_geomstats(space)
    first = manifold.sample(10, rng=0)
    vectors = np.random.default_rng(1).uniform(-0.4, 0.4, manifold.dim) @ manifold.tangents(first)
    second = manifold.exp(first, vectors)
    a, b, ahead, behind = (
        bt.points_to_geomstats(space, x)
        for x in (first, second, *(first.points + h * vectors for h in (1e-5, -1e-5)))
    )
    assert_allclose(b, space.metric.exp((ahead - behind) / 2e-5, a), atol=1e-7)
    if name != "St(4, 2)":
        assert_allclose(manifold.log(first, second), vectors, atol=1e-9)
    if "St(3, 2)" not in name:  # where geomstats's iteration for the logarithm does not always converge
        assert_allclose(space.metric.dist(a, b), np.linalg.norm(vectors, axis=1), atol=1e-5)


@pytest.mark.parametrize("space", [Stiefel(4, 2), Grassmannian(4, 2)], ids=["Stiefel", "Grassmann"])
def test_the_laplacian_is_the_sum_of_second_derivatives_along_their_geodesics(space):
    manifold = bt.from_geomstats(space)
    f, sample = manifold.function(f"sin(x1 + 2*x4) * x{manifold.ambient_dim}"), manifold.sample(1, rng=0)
    (point,), steps = bt.points_to_geomstats(space, sample), 1e-5 * manifold.tangents(sample)[0]
    frame = (bt.points_to_geomstats(space, sample.points + steps) - point) / 1e-5
    ends = space.metric.exp(1e-3 * space.to_tangent(np.concatenate([frame, -frame]), point), point)
    differences = np.sum(f(bt.points_from_geomstats(space, ends)) - f(sample)) / 1e-6
    assert differences == pytest.approx(f.laplacian(sample)[0], abs=1e-4)


@pytest.mark.parametrize("space", [Stiefel(4, 2), Grassmannian(4, 2)], ids=["Stiefel", "Grassmann"])
def test_uniform_samples_have_one_law(space):
    sys.modules["geomstats.backend"].random.seed(0)
    theirs = bt.points_from_geomstats(space, space.random_uniform(3000))
    ours = bt.from_geomstats(space).sample(3000, rng=0).points
    for direction in np.random.default_rng(1).standard_normal((3, ours.shape[1])):
        assert stats.ks_2samp(ours @ direction, theirs @ direction).pvalue > 1e-3


@pytest.mark.parametrize("n", [2, 3])
def test_rotation_vectors_keep_their_distances(n):
    space = SpecialOrthogonal(n, point_type="vector")
    manifold, vectors = bt.from_geomstats(space), np.random.default_rng(0).uniform(-1, 1, (2, 10, space.dim))
    vectors[0, 0] *= 3.14 / np.linalg.norm(vectors[0, 0])
    first, second = (bt.points_from_geomstats(space, each) for each in vectors)
    assert_allclose(first / manifold.scale, space.matrix_from_rotation_vector(vectors[0]).reshape(10, -1))
    assert_allclose(bt.points_to_geomstats(space, first), vectors[0], atol=1e-9)
    a, b = vectors[:, 1:]
    expected = space.metric.dist(a, b) if n == 3 else np.abs(a - b)[:, 0]  # geomstats has none for n = 2
    assert_allclose(manifold.distance(first, second)[1:], expected, atol=1e-7)


@pytest.mark.parametrize("dim", [1, 2])
def test_intrinsic_coordinates(dim):
    space, angles = Hypersphere(dim, intrinsic=True), np.random.default_rng(0).uniform(0, 3, (10, dim))
    points = bt.points_from_geomstats(space, angles)
    assert_allclose(points, space.intrinsic_to_extrinsic_coords(angles))
    assert_allclose(bt.points_to_geomstats(space, points), angles)


@pytest.mark.parametrize("name", ["SO(3)", "S2 x S1", "St(3, 2)", "Gr(3, 1)"])
def test_a_study(name):
    space = SPACES[name]()
    f = bt.from_geomstats(space).function("x1*x5 + x2")
    estimator = bt.LocalPolynomial(dim=space.dim)
    assert bt.study(estimator, f, "hessian", [2000, 8000], replicates=2, rng=0).rate.slope < -0.3


FIT, SIZES = bt.LocalPolynomial(4, neighbors=30, dim=2), [300, 600]
USES = {
    "case": lambda m: bt.Case(m, "2 + x"),
    "product": lambda m: bt.Product(m, bt.Interval()),
    "embedded": lambda m: bt.Embedded(m, 5),
    "study": lambda m: list(bt.study(FIT, m, sizes=SIZES, replicates=2, rng=0).errors),
    "spectral study": lambda m: str(bt.spectral_study(FIT, m, sizes=SIZES, replicates=2, rng=0)),
    "bandwidth study": lambda m: str(
        bt.bandwidth_study(
            bt.DiffusionLaplacian, m, widths=[0.02, 0.05, 0.1], sizes=SIZES, replicates=2, rng=0
        )
    ),
    "validate": lambda m: bt.validate(FIT, "normals", m, size=300, within="3 deg", rng=0).share,
    "check": lambda m: bt.check(FIT, "normals", cases=[m], sizes=[300, 600, 1200], rng=0).passed,
    "assertion": lambda m: assert_consistent(FIT, m, quantity="normals").verdict,
    "strategy": lambda m: find(strategies.functions(m), lambda _: True),
    "strategy of spaces": lambda m: find(strategies.densities(st.just(m)), lambda _: True),
}


@pytest.mark.parametrize("use", USES)
def test_a_space_stands_wherever_a_manifold_can(use):
    assert USES[use](Hypersphere(2)) == USES[use](bt.Sphere())


class Bumpy(HypersphereMetric):
    pass


class Wider(Hypersphere):
    pass


def kendall():
    space = PreShapeSpace(3, 2).equip_with_group_action("rotations")
    return space.equip_with_quotient()


def anisotropic():
    return SpecialOrthogonal(3).equip_with_metric(
        InvariantMetric, metric_mat_at_identity=np.diag([1.0, 2, 3])
    )


@pytest.mark.parametrize(
    ("space", "reason"),
    [
        (lambda: Euclidean(2), "Euclidean is not compact"),
        (lambda: Hyperboloid(2), "Hyperboloid is not compact"),
        (lambda: ProductManifold([Hypersphere(2), SPDMatrices(2)]), "SPDMatrices is not compact"),
        (KleinBottle, "no compact embedding of KleinBottle"),
        (lambda: Wider(2), "no subclass"),
        (lambda: Hypersphere(2).equip_with_metric(Bumpy), "induces its Bumpy"),
        (lambda: scaled(Hypersphere(2).equip_with_metric(Bumpy), 2.0), "induces its Bumpy"),
        (anisotropic, "induces its _InvariantMetricMatrix"),
        (kendall, "induces its KendallShapeMetric"),
        (lambda: Stiefel(3, 3), "two copies"),
        (lambda: Grassmannian(20, 2), "from 2 to 8"),
    ],
)
def test_other_spaces_are_refused_with_the_reason(space, reason):
    with pytest.raises(bt.NotKnownError, match=reason):
        bt.study(FIT, space())


def test_wrong_points_are_refused():
    space = Stiefel(3, 2)
    with pytest.raises(bt.InputError, match=r"has shape \(3, 2\)"):
        bt.points_from_geomstats(space, np.eye(2, 3))
    with pytest.raises(bt.InputError, match=r"do not lie on .* row 1"):
        bt.points_from_geomstats(space, [np.eye(3, 2), np.ones((3, 2))])
    with pytest.raises(bt.InputError, match="expected a geomstats space"):
        bt.from_geomstats(bt.Sphere())


def test_it_loads_under_a_numpy_without_trapz_and_leaves_it_so():
    script = """
import numpy, beltrami
if vars(numpy).pop("trapz", None):
    numpy.__all__.remove("trapz")
beltrami.import_geomstats()
from geomstats.geometry.functions import HilbertSphere
ones = numpy.ones(5)
print(HilbertSphere(numpy.linspace(0, 1, 5)).metric.inner_product(ones, ones), hasattr(numpy, "trapz"))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1.0", "False"]
