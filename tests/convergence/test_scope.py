"""What a check's verdict says: its bound, its scope, and no more than what was required."""

import math
import sys
import time

import numpy as np
import pytest
import textbook
from geometric_suspects import mean
from scipy.spatial import KDTree
from suspects import FOR_SURFACES_ONLY, local

import beltrami as bt
from beltrami.testing import assert_laws, assert_rate

SMALL = {"sizes": (1000, 2000, 4000), "spectral": False}
SPHERE = SMALL | {"cases": [bt.Sphere()], "laws": ()}


def leaning(points):
    """The sphere's normals, turned by 0.004 sin θ radians towards the pole."""
    return points + 0.004 * np.array([0, 0, 1]) + 0.1 * (textbook.pca_normals(points) ** 2 - points**2)


def test_an_error_that_levels_off_is_refuted_unless_a_tolerance_allows_it():
    strict = bt.check(leaning, "normals", **SPHERE)
    [finding] = strict.pointwise.findings
    assert strict.verdict == "refuted"
    assert finding.numbers["level"] == pytest.approx(0.004 * math.sqrt(2 / 3), rel=0.2)
    assert "levels off at" in finding.measured
    allowed = bt.check(leaning, "normals", tolerance=math.radians(0.3), **SPHERE)
    assert allowed.passed
    assert "levels off" in allowed.diagnosis
    assert bt.check(leaning, "normals", tolerance=math.radians(0.1), **SPHERE).verdict == "refuted"


def test_a_pass_states_its_bound_in_degrees_and_keeps_it_in_radians():
    result = bt.check(textbook.pca_normals, "normals", **SPHERE)
    bound = result.pointwise.findings[0].numbers["high"]
    assert bound < result.tolerance == pytest.approx(math.radians(0.3))
    assert f"in the limit the error is below {math.degrees(bound):.2g}°" in result.diagnosis


@pytest.mark.parametrize("name", FOR_SURFACES_ONLY)
def test_a_fault_in_other_dimensions_narrows_the_scope_unless_they_are_required(name):
    result = bt.check(FOR_SURFACES_ONLY[name], **SMALL, laws=())
    assert str(result).splitlines()[0] == "PASSED: <lambda>, for surfaces in R³"
    bound = bt.check(FOR_SURFACES_ONLY[name], **SMALL, laws=(), require=["pointwise", "dimensions"])
    assert (bound.verdict, bound.causes) == ("refuted", ["wrong in another dimension"])


def test_a_required_condition_brings_no_other_requirement():
    def turned(points):
        normals = textbook.pca_normals(points)
        return normals + 0.05 * normals[:, [1, 2, 0]]

    result = bt.check(turned, "normals", require="noise", laws=(), surfaces_only=True, **SMALL)
    assert (result.passed, result.require, result.pointwise.verdict) == (True, ["noise"], "refuted")


def test_a_grid_is_judged_although_its_clouds_are_all_alike():
    settings = {"cases": [bt.Case(bt.Torus(), sampling="grid")], "sizes": (1000, 4000, 16_000), "laws": ()}
    assert bt.check(bt.LocalPolynomial(), spectral=False, **settings).passed
    assert (
        bt.check(lambda points, values: 1.1 * local(points, values), spectral=False, **settings).verdict
        == "refuted"
    )


def test_the_slope_of_rounding_is_not_reported():
    result = bt.check(lambda points: points, "normals", **SPHERE)
    assert (result.passed, result.pointwise.rate) == (True, None)


def test_a_rate_that_is_merely_possible_is_not_asserted():
    rate = bt.check(textbook.pca_normals, "normals", **SPHERE).pointwise.rate
    assert_rate(textbook.pca_normals, rate.high + 0.01, "normals", **SPHERE)
    with pytest.raises(AssertionError, match="not shown to be as fast"):
        assert_rate(textbook.pca_normals, rate.slope, "normals", **SPHERE)


def test_a_short_cut_for_exact_zeros_is_reached_on_a_lattice():
    def short_cut(points):
        near = points[KDTree(points).query(points, 21)[1]]
        near -= near.mean(axis=1, keepdims=True)
        scatter = near.mT @ near
        is_diagonal = ~scatter[:, [0, 0, 1], [1, 2, 2]].any(axis=1)
        return np.where(is_diagonal[:, None], [0, 0, 1], np.linalg.eigh(scatter)[1][:, :, 0])

    assert_laws(textbook.pca_normals, "normals", ["lattices"])
    with pytest.raises(AssertionError, match="lattices"):
        assert_laws(short_cut, "normals", ["lattices"])


def test_what_a_repair_leaves_is_diagnosed_again():
    def twice_and_noisy(points, normals):
        return (
            2 * mean(points, normals) * (1 + 0.15 * np.sin(1e6 * KDTree(points).query(points, [2])[0][:, 0]))
        )

    result = bt.check(twice_and_noisy, "mean-curvature", surfaces_only=True, laws=(), **SMALL)
    assert result.causes == ["a missing factor", "variance grows"]


def test_an_answer_that_is_never_scaled_back_is_not_blamed_on_the_density():
    def normalised(points, normals):
        return mean(points / np.sqrt(points.var(axis=0).sum()), normals)

    result = bt.check(normalised, "mean-curvature", surfaces_only=True, **SMALL)
    assert result.causes == ["assumes its units"]


def test_a_baseline_is_compared_on_the_clouds_that_both_runs_drew():
    result = bt.check(local, **SPHERE)
    [(case, cells)] = result.cells.items()
    extra = cells[-1] | {"pointwise": 10 * cells[-1]["pointwise"]}
    longer = bt.Check(**vars(result) | {"cells": {case: [*cells, extra]}})
    assert longer.regressions(result) == result.regressions(longer) == []


def test_waiting_does_not_count_against_the_time_limit():
    def waits(points):
        time.sleep(0.3 * (len(points) == 4000))
        return points

    assert bt.check(waits, "normals", time_limit=0.2, **SPHERE).passed


def test_a_programs_own_work_counts_against_the_time_limit(tmp_path):
    """It would end by itself long before the backstop."""
    (tmp_path / "busy.py").write_text("import time\nwhile time.process_time() < 3: pass")
    program = bt.Program(f"{sys.executable} {tmp_path / 'busy.py'}")
    with pytest.raises(TimeoutError):
        program.run({"points": np.eye(3)}, True, 0.5)


def test_a_quantity_of_ones_own_gets_the_test_function():
    class Height(bt.Quantity):
        name = "height"

        def truth(self, sample, case):
            return case.functions[0](sample)

    result = bt.study(
        lambda points: 1.5 * points[:, 2], bt.Sphere().function("z"), Height(), [100, 200], rng=0
    )
    assert (result.function, result.errors.tolist()) == ("z", pytest.approx([0.5, 0.5]))
