"""A local fit's divergence and vector Laplacians."""

import numpy as np
import pytest

import beltrami as bt

METHODS = ["divergence", "bochner_laplacian", "hodge_laplacian"]
TWISTED = bt.Parametrized(["u", "v", "u**2 + u*v", "v**3"], {"u": (0, 1), "v": (0, 1)})


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


@pytest.fixture(scope="module")
def on_sphere():
    sample = bt.Sphere().sample(2000, rng=0)
    return sample, bt.Sphere().field("-y", "x*z", "z**2"), bt.LocalPolynomial(4).fit(sample.points)


@pytest.mark.parametrize(
    ("field", "size"),
    [
        (bt.Sphere().field("-y", "x", "z**2"), 16_000),
        (bt.Torus().field("-y", "x", "z**2"), 16_000),
        (TWISTED.field("x2", "x1*x3", 1, "x1"), 16_000),
        (bt.Circle().field("x*y", 1), 500),
        (bt.Disk().field("sin(y)", "x**3*y"), 1000),
    ],
    ids=repr,
)
def test_degree_four_has_three_digits(field, size):
    sample = field.manifold.sample(size, rng=0)
    fit = bt.LocalPolynomial(4).fit(sample.points)
    for method in METHODS:
        assert error(getattr(fit, method)(field(sample)), getattr(field, method)(sample)) < 1e-3


@pytest.mark.parametrize("method", METHODS)
def test_a_normal_part_is_removed(on_sphere, method):
    sample, field, fit = on_sphere
    vectors = field(sample) + sample.points * sample.points[:, :1]
    assert error(getattr(fit, method)(vectors), getattr(field, method)(sample)) < 0.01


@pytest.mark.parametrize("method", METHODS)
def test_at_rows_and_at_new_points(on_sphere, method):
    sample, field, fit = on_sphere
    estimate = getattr(fit, method)
    np.testing.assert_allclose(estimate(field(sample), at=[7, 3]), estimate(field(sample))[[7, 3]])
    new = bt.Sphere().sample(50, rng=1)
    assert error(estimate(field(sample), at=new.points), getattr(field, method)(new)) < 0.01


def test_an_uncorrected_fit_is_still_of_first_order():
    estimator = bt.LocalPolynomial(correction=False)
    study = bt.study(estimator, bt.Torus(), "bochner-laplacian", [2000, 8000], replicates=1, rng=0)
    assert study.rate.slope == pytest.approx(study.expected_slope, abs=0.2)


def test_an_outlier_gets_nan_and_spoils_no_other_row(on_sphere):
    sample, field, _ = on_sphere
    with pytest.warns(bt.ReliabilityWarning):
        fit = bt.LocalPolynomial(4).fit(np.vstack([sample.points, [9, 9, 9]]))
    found = fit.hodge_laplacian(np.vstack([field(sample), [1e6, 0, 0]]))
    assert np.isnan(found[-1]).all()
    assert error(found[:-1], field.hodge_laplacian(sample)) < 0.01


def test_a_point_with_no_fit_spoils_no_neighbour(on_sphere):
    sample, field, _ = on_sphere
    fit = bt.LocalPolynomial(radius=0.13, dim=2).fit(sample.points)
    with pytest.warns(bt.ReliabilityWarning, match="no fit is determined"):
        found, scalar = fit.divergence(field(sample)), fit.laplacian(sample.points[:, 0])
    np.testing.assert_array_equal(np.isnan(found), np.isnan(scalar))


def test_bad_vectors_are_refused(on_sphere):
    sample, field, fit = on_sphere
    vectors = field(sample)
    with pytest.raises(bt.InputError, match=r"must have shape \(2000, 3\).*got \(2000, 2\)"):
        fit.divergence(vectors[:, :2])
    with pytest.raises(bt.InputError, match="call fit"):
        bt.LocalPolynomial().divergence(vectors)
    vectors[5, 1] = np.nan
    with pytest.raises(bt.InputError, match="vectors: NaN or infinity in row 5"):
        fit.bochner_laplacian(vectors)
