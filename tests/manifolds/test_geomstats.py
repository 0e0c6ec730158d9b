"""geomstats as a source of manifolds, and as an oracle for their geodesics."""

import numpy as np
import pytest

import beltrami as bt

pytest.importorskip("geomstats", reason="needs the extra 'geomstats'", exc_type=ImportError)

from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.product_manifold import ProductManifold
from geomstats.geometry.special_orthogonal import SpecialOrthogonal

SPACES = {
    "S2": lambda: Hypersphere(2),
    "S5": lambda: Hypersphere(5),
    "SO(3)": lambda: SpecialOrthogonal(3),
    "SO(4)": lambda: SpecialOrthogonal(4),
    "S2 x S1": lambda: ProductManifold([Hypersphere(2), Hypersphere(1)]),
}


@pytest.mark.parametrize("name", SPACES)
def test_exp_log_and_distance(name):
    space = SPACES[name]()
    manifold = bt.from_geomstats(space)
    first, second = (manifold.sample(20, rng=seed).points for seed in (0, 1))
    scale = getattr(manifold, "scale", 1)
    a, b, vectors = (
        x.reshape(-1, *space.shape) / scale for x in (first, second, manifold.log(first, second))
    )
    assert manifold.dim == space.dim
    assert space.belongs(a).all()
    np.testing.assert_allclose(vectors, space.metric.log(b, a), atol=1e-7)
    np.testing.assert_allclose(manifold.distance(first, second), space.metric.dist(a, b), atol=1e-7)
    halfway = manifold.exp(first, scale * vectors.reshape(20, -1) / 2).reshape(a.shape) / scale
    np.testing.assert_allclose(halfway, space.metric.exp(vectors / 2, a), atol=1e-7)


def test_rotation_vectors_keep_their_distances():
    space = SpecialOrthogonal(3, point_type="vector")
    manifold, vectors = bt.from_geomstats(space), np.random.default_rng(0).uniform(-1, 1, (2, 10, 3))
    points = [manifold.scale * space.matrix_from_rotation_vector(v).reshape(10, 9) for v in vectors]
    np.testing.assert_allclose(manifold.distance(*points), space.metric.dist(*vectors), atol=1e-7)


@pytest.mark.parametrize("name", ["SO(3)", "S2 x S1"])
def test_a_study(name):
    f = bt.from_geomstats(SPACES[name]()).function("x1*x5 + x2")
    assert (
        bt.study(bt.LocalPolynomial(dim=3), f, "hessian", [2000, 8000], replicates=2, rng=0).rate.slope < -0.3
    )


def test_other_spaces_are_refused_by_name():
    with pytest.raises(bt.NotKnownError, match="Euclidean"):
        bt.from_geomstats(Euclidean(2))
