"""``check`` on small ladders. benchmarks/verdicts.py runs every suspect at the default sizes."""

import functools
import shlex
import sys
import time

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator
from suspects import cotangents, local

import beltrami as bt
from beltrami.convergence import quantities
from beltrami.convergence.measure.adapter import Adapter
from beltrami.testing import assert_converges, assert_laws, assert_rate

SMALL = {"sizes": (400, 1200, 3600), "spectral": False}
SAMPLE = bt.Sphere().sample(300, rng=0)
FIT = bt.LocalPolynomial(neighbors=23)


@functools.cache
def sound():
    return bt.check(bt.LocalPolynomial(), require="all", sizes=(1000, 2000, 4000))


def test_a_sound_estimator_passes_in_every_sense(tmp_path):
    result = sound()
    assert result.passed, result
    assert (result.causes, set(result.limits)) == ([], {1, 2})
    assert result.limit.scale == pytest.approx(1, abs=0.005)
    assert result.spectral.rate.slope == pytest.approx(-1, abs=0.2)
    assert "in the limit the error is below" in result.diagnosis
    assert len(result.plot(tmp_path / "a.png").lines) == 6


def test_the_limit_of_diffusion_maps_is_found():
    method = bt.DiffusionLaplacian(bt.Schedule(0.25, -1 / 4), 0.5, tolerance=0.01)
    limit = bt.check(method, sizes=(1000, 4000, 16000), spectral=False, surfaces_only=True, laws=()).limit
    assert (limit.scale, limit.density_power, limit.drift) == pytest.approx((1, 0, 1), abs=0.12)


def test_finite_elements_converge_in_energy_and_spectrum_but_not_pointwise():
    result = bt.check(cotangents, require="weak,spectral", sizes=(500, 2000, 8000))
    assert (result.pointwise.verdict, result.spectral.verdict) == ("refuted", "confirmed")
    assert "but not pointwise" in result.diagnosis
    assert len(result.skipped) == 2


def test_a_slow_estimator_is_not_passed():
    slow = bt.DiffusionLaplacian(bt.Schedule(0.6, -1 / 9), tolerance=0.01)
    assert bt.check(slow, **SMALL, surfaces_only=True).verdict == "inconclusive"


def test_trouble_at_one_size_names_its_case_and_loses_nothing():
    def fussy(points, values):
        if len(points) > 2000 and np.abs(points).max() > 2:
            raise IndexError("the buffer is full")
        return local(points, values, neighbors=23)

    result = bt.check(fussy, **SMALL, surfaces_only=True)
    [problem] = result.problems
    assert (problem.case, problem.measured) == (
        "torus, 3,600 points",
        "it raised IndexError: the buffer is full",
    )
    assert (result.passed, result.trend("sphere").sizes[-1]) == (False, 3600)


def test_an_estimator_that_never_returns_is_stopped():
    result = bt.check(lambda points, values: time.sleep(1e4), time_limit=0.01, surfaces_only=True, **SMALL)
    assert result.verdict == "inconclusive"
    assert "too slow" in result.diagnosis


def matrix(points):
    return FIT.fit(points).operator()


class Own:
    def fit(self, points):
        self.matrix = matrix(points)

    def laplacian(self, values):
        return self.matrix @ values


MASS = sparse.diags_array([np.full(299, 0.1), np.arange(1.0, 301), np.full(299, 0.1)], offsets=[-1, 0, 1])
FORMS = {
    "function": lambda points, values: matrix(points) @ values,
    "sparse": matrix,
    "dense": lambda points: matrix(points).toarray(),
    "operator": lambda points: aslinearoperator(matrix(points)),
    "lumped pair": lambda points: (-2 * matrix(points), np.full(len(points), 2)),
    "full pair": lambda points: (-MASS @ matrix(points), MASS),
    "object": Own(),
    "class": Own,
}


def laplacian_of_coordinates(estimator):
    adapter = Adapter.of(estimator, quantities.named("laplacian"), time_limit=60)
    return adapter.answer({"points": SAMPLE.points, "values": SAMPLE.points}, 2)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_means_the_same(form):
    points = SAMPLE.points
    answer = laplacian_of_coordinates(FORMS[form])
    np.testing.assert_allclose(answer, matrix(points) @ points, atol=1e-9)


def test_a_gradient_matrix_and_a_hessian():
    assert_rate(
        lambda points: FIT.fit(points).gradient_operator(), -0.9, "gradient", surfaces_only=True, **SMALL
    )
    with pytest.raises(AssertionError, match=r"slower than -1\.5"):
        assert_rate(FIT, -1.5, "hessian", surfaces_only=True, **SMALL)


def program(tmp_path, code, arguments=""):
    (tmp_path / "a program.py").write_text(f"import sys, time\n{code}")
    return bt.Program(f"{shlex.join([sys.executable, str(tmp_path / 'a program.py')])} {arguments}")


def test_a_program_exchanges_files(tmp_path):
    doubling = "open(sys.argv[3], 'w').writelines(f'{2 * float(v)!r}\\n' for v in open(sys.argv[2]))"
    answer = laplacian_of_coordinates(program(tmp_path, doubling))
    np.testing.assert_array_equal(answer, 2 * SAMPLE.points)
    market = "print('%%MatrixMarket matrix coordinate real general\\n300 300 1\\n1 2 5')"
    answer = laplacian_of_coordinates(program(tmp_path, market, "{points}"))
    np.testing.assert_array_equal(answer[:2], [5 * SAMPLE.points[1], [0, 0, 0]])


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("sys.exit('no licence')", "status 1: no licence"),
        ("", "wrote no output"),
        ("time.sleep(99)", "too slow"),
    ],
)
def test_a_program_that_fails(tmp_path, code, said):
    limit = 0.05 if "sleep" in code else 60
    assert said in bt.check(program(tmp_path, code), time_limit=limit, surfaces_only=True, **SMALL).diagnosis


def test_a_program_meets_no_shell(tmp_path):
    command = program(tmp_path, "print(len(sys.argv))", f"{{points}} {{values}} > {tmp_path / 'made'} $HOME")
    assert command.run({"points": SAMPLE.points, "values": np.ones(300)}, False, None).tolist() == [[6]]
    assert not (tmp_path / "made").exists()


_draws = np.random.default_rng(0)
LAWLESS = {
    "constants": lambda x, f: local(x, f) + 1e-3 * f,
    "linearity": lambda x, f: np.clip(local(x, f), -50, 50),
    "rigid-motion": lambda x, f: local(x * [1, 1, 1.1], f),
    "scaling": lambda x, f: bt.DiffusionLaplacian(0.1).fit(x).laplacian(f),
    "permutation": lambda x, f: np.roll(local(x, f), 1, axis=0),
    "duplicates": lambda x, f: local(x, f) * (1 if len(np.unique(x, axis=0)) == len(x) else np.nan),
    "repeatability": lambda x, f: local(x, f) * _draws.uniform(1, 2),
}


@pytest.mark.parametrize("law", LAWLESS)
def test_each_law_can_hold_and_can_fail(law):
    assert_laws(local, laws=[law])
    with pytest.raises(AssertionError, match=f"{law}: .* on 60 points"):
        assert_laws(LAWLESS[law], laws=[law])


def test_a_plan_is_borne_out():
    plan, f = sound().plan(0.008, "sphere"), bt.Sphere().function("x*y")
    sample = f.manifold.sample(int(plan.points), rng=5)
    miss = FIT.fit(sample).laplacian(f(sample)) - f.laplacian(sample)
    assert plan.low <= plan.points <= plan.high
    assert np.linalg.norm(miss) / np.linalg.norm(f.laplacian(sample)) == pytest.approx(0.008, rel=0.5)
    with pytest.warns(bt.ReliabilityWarning, match="extrapolates"):
        assert sound().plan(1e-5).extrapolated


def test_a_saved_result_is_a_baseline(tmp_path):
    settings = {"surfaces_only": True, "laws": ()}
    first = assert_converges(FIT, **SMALL, **settings)
    first.save(path := tmp_path / "check.json")
    assert bt.Check.load(path).to_dict() == first.to_dict()
    assert_converges(bt.LocalPolynomial(4, neighbors=30), baseline=path, **settings)
    with pytest.raises(AssertionError, match="on the torus the pointwise error rose"):
        assert_converges(bt.LocalPolynomial(neighbors=40), baseline=path, **settings)


def test_a_failed_assertion_is_the_diagnosis():
    with pytest.raises(AssertionError, match=r"A missing factor: it gives 0\.50\d times"):
        assert_converges(lambda points: matrix(points) / 2, surfaces_only=True, **SMALL)


@pytest.mark.parametrize(
    ("estimator", "settings", "cause"),
    [
        (3, {}, "does not show which"),
        (lambda *arguments: 0, {}, "pass form="),
        (local, {"require": "uniform"}, "unknown sense"),
        (local, {"sizes": [1000, 2000]}, "three sizes"),
        (local, {"quantity": "gradient", "require": "weak"}, "checked pointwise"),
        (Own(), {"quantity": "hessian"}, "no method hessian"),
    ],
)
def test_bad_input_is_named(estimator, settings, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.check(estimator, **settings)


@pytest.mark.parametrize("sizes", [[500, 2000, 8000], [1000, 2000, 4000, 8000]])
def test_a_sound_kernel_that_holds_few_points_is_not_refuted(sizes):
    """On the torus it starts with two or three, so its own weight biases it and its largest error stalls."""
    kernel = bt.DiffusionLaplacian(bt.Schedule(0.1, -1 / 4), tolerance=1e-3)
    result = bt.check(kernel, sizes=sizes, spectral=False, surfaces_only=True)
    assert "refuted" not in (result.pointwise.verdict, result.weak.verdict), result
