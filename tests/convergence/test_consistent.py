"""``assert_consistent`` tells a true limit from a false one, and does not pass on discarded cases."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import beltrami as bt
from beltrami.testing import assert_consistent, strategies

CIRCLE = bt.Circle()
T = bt.Schedule(0.25, -2 / 7)


def test_a_kernel_has_its_own_limit_and_no_other():
    f = CIRCLE.function("x")
    assert_consistent(bt.DiffusionLaplacian(T, 1), f, "2 + sin(x)")
    assert_consistent(bt.DiffusionLaplacian(T, 0), f, "2 + sin(x)", None, tolerance=0.1)
    with pytest.raises(AssertionError, match=r"(?s)refuted.*bias tends to 8\d%"):
        assert_consistent(bt.DiffusionLaplacian(T, 0), f, "2 + sin(x)")


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (
            lambda points, values: 1.1 * bt.LocalPolynomial().fit(points).laplacian(values),
            "levels off at 10%",
        ),
        (bt.DiffusionLaplacian(0.2), "levels off at 23%"),
        (bt.GraphLaplacian(20), "it grows to"),
        (lambda points, values: values[1:], "shape"),
    ],
    ids=["scale", "fixed width", "few neighbours", "shape"],
)
def test_what_is_not_consistent(estimator, words):
    with pytest.raises(AssertionError, match=f"(?s)refuted.*{words}"):
        assert_consistent(estimator, CIRCLE.function("x*y"))


def test_a_bias_that_oscillates_with_the_function_is_seen():
    f = bt.Sphere().function("sin(12*x)")
    assert "in the limit it is below" in assert_consistent(bt.LocalPolynomial(), f).measured
    with pytest.raises(AssertionError, match=r"(?s)refuted.*5\d%"):
        assert_consistent(lambda points, values: bt.LocalPolynomial().fit(points).laplacian(values) / 2, f)


def test_a_kernel_that_is_still_too_wide_is_not_refuted():
    kernel = bt.DiffusionLaplacian(bt.Schedule(0.25, -1 / 4))
    with pytest.raises(AssertionError, match=r"^inconclusive"):
        assert_consistent(kernel, CIRCLE.function("sin(20*x)"), most_points=16_000)


def test_a_small_floor_passes_only_under_a_tolerance_that_is_given():
    def slightly_large(points, values):
        return -1.02 * values

    assert (
        "levels off at 2%" in assert_consistent(slightly_large, CIRCLE.function("x"), tolerance=0.05).measured
    )
    with pytest.raises(AssertionError, match="tolerance= would allow"):
        assert_consistent(slightly_large, CIRCLE.function("x"))


def test_a_kind_of_shape_that_is_never_decided_fails_the_test():
    @settings(max_examples=12, database=None, phases=[Phase.generate])
    @given(st.sampled_from([CIRCLE, CIRCLE, CIRCLE, bt.Sphere()]), st.integers(0, 99))
    def claim(shape, _):
        def for_curves(points, values):
            if shape.dim > 1:
                raise NotImplementedError
            return -values

        assert_consistent(for_curves, shape.function("x"))

    with pytest.raises(AssertionError, match="no Sphere of dimension 2 was decided"):
        claim()


def test_a_kind_of_shape_whose_cases_were_only_too_hard_does_not():
    tried = set()

    @settings(max_examples=6, database=None, phases=[Phase.generate])
    @given(st.sampled_from([CIRCLE.function("x"), bt.Sphere().function("9*x")]), st.integers(0, 99))
    def claim(f, _):
        def for_small_values(points, values):
            tried.add((points.shape[1], round(values.max())))
            if values.max() > 2:
                raise NotImplementedError
            return -f.manifold.dim * values

        assert_consistent(for_small_values, f, most_discarded=0.9)

    claim()
    assert tried == {(2, 1), (3, 9), (3, 1)}


def test_other_quantities():
    assert assert_consistent(bt.LocalPolynomial(), bt.Ellipsoid(), quantity="normals").verdict == "confirmed"


@pytest.mark.parametrize(("declined", "passes"), [(1, True), (9, False)])
def test_a_few_cases_are_discarded_but_not_most(declined, passes):
    @settings(max_examples=10, database=None)
    @given(st.integers(0, 9), st.integers(0, 99))
    def claim(case, _):
        def exact(points, values):
            if case < declined:
                raise NotImplementedError
            return -values

        assert_consistent(exact, CIRCLE.function("x"))

    if passes:
        claim()
    else:
        with pytest.raises(AssertionError, match="were inconclusive"):
            claim()


def test_the_strategies_waste_few_examples():
    drawn = []

    @settings(max_examples=60, database=None)
    @given(strategies.functions(bt.Sphere()), strategies.densities(bt.Sphere()))
    def collect(f, density):
        drawn.append((f.expression, density.is_uniform))

    collect()
    functions = {f for f, _ in drawn}
    assert not any(factor * f in functions for f in functions for factor in (-1, 2))
    assert sum(is_uniform for _, is_uniform in drawn) < len(drawn) / 3
