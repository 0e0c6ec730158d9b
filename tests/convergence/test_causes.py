"""Each broken estimator gets its cause first, and no sound one is refuted.

The ladders are as short as each fault allows. benchmarks/verdicts.py uses the default one.
"""

import geometric_suspects
import pytest
import suspects
from blind import first, second, third

import beltrami as bt
from beltrami.convergence.check.check import SIZES
from beltrami.testing import assert_laws

SHORT = (500, 2000, 8000)
# These faults stand out from the noise, or begin, only on larger clouds.
LONGER = {
    "a kernel 5% too large": SIZES,
    "times the density": (1000, 4000, 16_000),
    "a fixed share of the points": SIZES,
    "density_trimmed": SIZES,
    "isomap_distance": SIZES,
    "budget_normals": (1000, 4000, 16_000, 32_000),
    "CompactGradient": (2000, 8000, 32_000, 64_000),
    "edge_gradient": (2000, 8000, 32_000, 64_000),
}
# Where the evidence supports another name than the one that was expected, or none.
RENAMED = (
    dict.fromkeys(["principal_closed_form", "closed_form_curvatures"], "a wrong term in the fit")
    | dict.fromkeys(["gaussian_curvature_gauss_map", "distance_early_exit", "bounded_distance"], "clipped")
    | dict.fromkeys(["a kernel 5% too large", "gaussian_curvature_budgeted"], "none of these")
)


def checked(name, estimator, quantity, settings):
    return bt.check(estimator, quantity, **{"sizes": LONGER.get(name, SHORT), "spectral": False} | settings)


def assert_fails_by(result, causes):
    assert (result.passed, result.verdict, result.causes[:1]) == (False, "refuted", causes), result
    assert result.diagnosis.startswith(causes[0].capitalize())


@pytest.mark.release
@pytest.mark.parametrize("name", geometric_suspects.SHIPPED)
def test_a_fault_that_libraries_have_shipped(name):
    *asked, causes = geometric_suspects.SHIPPED[name]
    assert_fails_by(checked(name, *asked), causes)


@pytest.mark.release
@pytest.mark.parametrize("name", geometric_suspects.BROKEN)
def test_another_geometric_fault(name):
    *asked, causes = geometric_suspects.BROKEN[name]
    assert_fails_by(checked(name, *asked), causes)


@pytest.mark.release
@pytest.mark.parametrize("name", suspects.BROKEN)
def test_a_fault_of_a_laplacian(name):
    estimator, cause = suspects.BROKEN[name]
    assert_fails_by(checked(name, estimator, "laplacian", {}), [RENAMED.get(name, cause)])


@pytest.mark.release
@pytest.mark.parametrize("name", geometric_suspects.SOUND)
def test_too_few_points_refute_nothing(name):
    estimator, quantity, settings = geometric_suspects.SOUND[name]
    assert bt.check(estimator, quantity, **settings | {"sizes": (100, 200, 400)}).verdict != "refuted"


@pytest.mark.release
@pytest.mark.parametrize("name", [*first.ANSWERS, *second.ANSWERS])
def test_an_estimator_of_a_blind_set(name):
    answer = (first.ANSWERS | second.ANSWERS)[name]
    result = checked(name, answer["estimator"], answer["quantity"], answer["settings"])
    if answer["sound"]:
        assert result.verdict != "refuted", result
    elif answer["cause"] == "wrong in another dimension":
        assert (result.passed, result.scope, result.dimensions.verdict) == (True, "surfaces in R³", "refuted")
    else:
        assert_fails_by(result, [RENAMED.get(name, answer["cause"])])


@pytest.mark.release
def test_a_slow_bias_at_the_top_of_a_hump_is_not_refuted():
    assert bt.check(third.density_binned_gaussian, "density", surfaces_only=True).verdict != "refuted"


def test_a_subset_that_is_random_only_in_shuffled_rows_breaks_a_law():
    with pytest.raises(AssertionError, match="sorted-rows"):
        assert_laws(third.gaussian_curvature_on_a_subset, "gaussian-curvature")
