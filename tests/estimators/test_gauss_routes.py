"""The routes of a Gauss sum where they are stretched, against sums over every pair in NumPy."""

import numba
import numpy as np
import pytest
from oracles import relative_error
from scipy.spatial.distance import cdist

import beltrami as bt
from beltrami.estimators.gauss.box import Box
from beltrami.estimators.gauss.fourier import FourierTransform
from beltrami.estimators.gauss.ladder import Ladder
from beltrami.estimators.gauss.terms import UNDERFLOW, decay
from beltrami.estimators.targets import Targets

pytestmark = pytest.mark.filterwarnings("ignore:.*no neighbour in reach")


def kernel(first, second, t):
    return np.exp(-cdist(first, second, "sqeuclidean") / (4 * t))


def random_walk(points, values, t, rows):
    weights = kernel(points[rows], points, t)
    return (weights @ values / weights.sum(axis=1) - values[rows]) / t


@pytest.mark.parametrize("accuracy", [1e-3, 1e-7, 1e-12])
@pytest.mark.parametrize(("width", "t"), [(1, 1e-6), (1, 0.01), (2, 1e-4), (2, 1.0), (3, 0.003), (3, 0.3)])
def test_the_fourier_transform_has_its_accuracy(width, t, accuracy):
    rng = np.random.default_rng(0)
    points = rng.random((500, width))
    charges = rng.random((500, 1))
    transform = FourierTransform(points, Box.around(points, t, accuracy), t, accuracy)
    sums, largest = transform(charges, Targets.samples(points))
    assert (
        np.abs(sums - kernel(points, points, t) @ charges).max()
        < accuracy * largest
        < 2 * accuracy * sums.max()
    )


@pytest.mark.parametrize(("size", "t"), [(20_000, 1e-5), (50_000, 3e-6)])
def test_a_narrow_kernel_on_a_line_keeps_its_tolerance(size, t):
    points = np.random.default_rng(0).normal(size=(size, 1))
    values = np.sin(points[:, 0])
    found = bt.DiffusionLaplacian(t, normalization=0).fit(points).laplacian(values)
    assert relative_error(found[:200], random_walk(points, values, t, np.arange(200))) < 1e-6


@pytest.mark.parametrize(("distance", "route"), [(0, "tiles"), (1e6, "tree")])
def test_tiles_hand_over_where_they_would_cancel(distance, route):
    points = 0.1 * np.random.default_rng(0).normal(size=(700, 40))
    points[:300, 0] += distance
    values = points[:, 1] ** 2
    fitted = bt.DiffusionLaplacian(0.05, normalization=0, route="tiles").fit(points)
    assert relative_error(fitted.laplacian(values), random_walk(points, values, 0.05, np.arange(700))) < 1e-9
    assert fitted.route_ == route


def test_a_ladder_has_the_degrees_on_every_rung():
    points = bt.Embedded(bt.Sphere(), 20).sample(700, rng=0).points
    ladder = Ladder(points)
    for t in 0.02 * 2.0 ** np.array([0, 4, -2, 6]):
        np.testing.assert_allclose(ladder.degrees(t), kernel(points, points, t).sum(axis=1) - 1, 1e-3, 1e-6)
    assert ladder.degrees(1e-9) is None


def test_a_pile_of_placeholders_adds_no_entries():
    clean = bt.Sphere().sample(3600, rng=0).points
    with pytest.warns(bt.ReliabilityWarning, match="piled up"):
        piled = bt.LocalPolynomial().fit(np.vstack([clean, np.zeros((400, 3))])).operator()
    assert piled.nnz <= bt.LocalPolynomial().fit(clean).operator().nnz + 400


def test_the_vectorised_exponential_is_numpys():
    decays = numba.njit(lambda exponents: [decay(x) for x in exponents])
    exponents = np.linspace(-1, UNDERFLOW, 10_000, endpoint=False)
    np.testing.assert_allclose(decays(exponents), np.exp(-exponents), rtol=1e-13)
    assert decays(np.array([UNDERFLOW, 1e300, np.inf])) == [0, 0, 0]
