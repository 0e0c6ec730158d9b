"""Manufactured solutions and stability, against plain SciPy and dense eigenvalues."""

import math

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator, expm_multiply, spsolve

import beltrami as bt
from beltrami.estimators.equations.stability import euler_step, extreme_eigenvalues
from beltrami.estimators.equations.system import System

SPHERE = bt.Sphere()
SMALL = {"sizes": (300, 600), "replicates": 1, "rng": 0}


def local(points):
    return bt.LocalPolynomial(dim=min(2, points.shape[1])).fit(points).operator()


def elements(points, faces):
    """Linear finite elements, with the consistent mass matrix."""
    opposite = points[np.roll(faces, 1, axis=1)] - points[np.roll(faces, -1, axis=1)]
    products = opposite @ opposite.mT
    areas = np.sqrt(np.linalg.det(products[:, :2, :2]))[:, None, None] / 2
    places = (np.repeat(faces, 3, axis=1).ravel(), np.tile(faces, 3).ravel())
    blocks = (products / (4 * areas), areas * (1 + np.eye(3)) / 12)
    return tuple(sparse.csr_array((block.ravel(), places)) for block in blocks)


def recording(estimator, clouds):
    def recorded(points):
        clouds.append(points)
        return estimator(points)

    return recorded


def relative(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


@pytest.mark.parametrize("wrap", [lambda L: L, lambda L: L.toarray(), aslinearoperator])
def test_poisson_agrees_with_a_plain_solve(wrap):
    clouds = []
    estimator = recording(lambda points: wrap(local(points)), clouds)
    study = bt.study(estimator, SPHERE.function("x*y + z"), "poisson", **SMALL)
    for points, error in zip(clouds, study.errors, strict=True):
        x, y, z = points.T
        u = spsolve((sparse.eye_array(len(x)) - local(points)).tocsc(), 7 * x * y + 3 * z)
        assert error == pytest.approx(relative(u, x * y + z), rel=1e-5)


@pytest.mark.parametrize("wrap", [lambda L: L, aslinearoperator])
def test_heat_agrees_with_the_matrix_exponential(wrap):
    clouds = []
    estimator = recording(lambda points: wrap(local(points)), clouds)
    study = bt.study(estimator, SPHERE.function("x*y + z"), "heat", **SMALL)
    time = 0.26  # ln 2 over the Rayleigh quotient (6/15 + 2/3) / (1/15 + 1/3)
    assert f"t = {time}" in study.target
    decay = math.log(2) / time
    for points, error in zip(clouds, study.errors, strict=True):
        x, y, z = points.T
        forcing = (6 - decay) * x * y + (2 - decay) * z
        # The last unknown is the factor on the forcing.
        matrix = sparse.block_array([[local(points), forcing[:, None]], [None, np.array([[-decay]])]])
        u = expm_multiply(time * matrix.tocsc(), np.append(x * y + z, 1))[:-1]
        assert error == pytest.approx(relative(u, (x * y + z) / 2), rel=0.005)


@pytest.mark.parametrize("units", [1, 3])
def test_a_solver_with_replaced_rows_has_the_error_of_its_matrix(units):
    def solver(points, values, boundary, dirichlet):
        matrix = np.eye(len(points)) - local(points).toarray()
        matrix[boundary] = np.eye(len(points))[boundary]
        return np.linalg.solve(matrix, np.where(boundary, dirichlet, values))

    case = bt.Case(bt.Hemisphere(), functions=["x*y + exp(z)", "x"], units=units)
    own, ours = (bt.study(each, case, "poisson", **SMALL) for each in (solver, local))
    np.testing.assert_allclose(own.errors, ours.errors, rtol=1e-6)
    assert ours.errors[-1] < 0.01
    assert ours.conditions["boundary"] == "dirichlet"


def test_a_heat_solver_gets_the_start_the_forcing_and_the_time():
    def spectral(points, values, forcing, time):
        """Exact for a function with the eigenvalue 6."""
        rate = 6 - math.log(2) / time
        return values * math.exp(-6 * time) + forcing * (0.5 - math.exp(-6 * time)) / rate

    assert bt.study(spectral, SPHERE.function("x*y"), "heat", **SMALL).errors.max() < 1e-12
    assert bt.study(spectral, SPHERE.function("x*y + z"), "heat", **SMALL).errors.min() > 0.1


BOUNDED = [
    (bt.Interval(2), "exp(x)"),
    (bt.Disk(), "exp(x)*cos(y) + x**2"),
    (bt.Hemisphere(), "x*y + exp(z)"),
    (bt.SwissRoll(height=7), "sin(x/5) + y*z/100"),
]


@pytest.mark.parametrize("quantity", ["poisson", "heat"])
@pytest.mark.parametrize("boundary", ["dirichlet", "neumann"])
@pytest.mark.parametrize(("shape", "formula"), BOUNDED, ids=str)
def test_a_local_fit_solves_with_any_boundary_data(shape, formula, boundary, quantity):
    case = bt.Case(shape, functions=[formula], boundary=boundary, units=2)
    sizes = (100, 300) if shape.dim == 1 else (1000, 2500)
    assert bt.study(bt.LocalPolynomial(4), case, quantity, sizes, replicates=1, rng=0).errors[-1] < 1e-3


@pytest.mark.parametrize(("shape", "formula"), BOUNDED, ids=str)
@pytest.mark.parametrize("density", [None, "30 + x"])
def test_boundary_points_and_conormals_satisfy_the_divergence_theorem(shape, formula, density):
    sample = shape.sample(20_000, density, rng=0, boundary=True)
    rim = sample[sample.boundary]
    assert len(sample) == 20_000
    assert shape.boundary_distance(rim).max() < 1e-9
    assert shape.boundary_distance(sample[~sample.boundary]).min() > 0
    f = shape.function(f"({formula})**2")
    lengths = (len(sample) * sample.density(rim)) ** ((1 - shape.dim) / 2)
    flux = lengths @ np.vecdot(f.gradient(rim), rim.conormals)
    assert flux == pytest.approx(shape.integrate(f.apply_laplacian(), 1e-6), rel=0.02)


def test_a_mesh_marks_its_boundary_and_its_corners():
    mesh = bt.SwissRoll().mesh(500, rng=0, boundary=True)
    edges, counts = np.unique(
        np.sort(mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0, return_counts=True
    )
    assert set(np.flatnonzero(mesh.boundary)) == set(edges[counts == 1].ravel())
    np.testing.assert_allclose(np.linalg.norm(mesh.conormals[mesh.boundary], axis=1), 1)


def test_an_estimator_gets_boundary_points_by_naming_them():
    def laplacian(points, values, boundary, conormals):
        np.testing.assert_allclose(conormals, points * boundary[:, None], atol=1e-12)
        assert boundary.sum() == round(2 * math.sqrt(math.pi * len(points)))
        return local(points) @ values

    assert bt.study(laplacian, bt.Disk(), **SMALL).conditions == {"boundary": "sampled"}


@pytest.mark.parametrize("quantity", ["poisson", "heat"])
@pytest.mark.parametrize(("boundary", "formula"), [("dirichlet", "x*y + z"), ("neumann", "x*y + z**2")])
def test_finite_elements_converge_at_second_order(quantity, boundary, formula):
    case = bt.Case(bt.Hemisphere(), functions=[formula], boundary=boundary)
    assert -1.25 < bt.study(elements, case, quantity, (300, 2400), replicates=2, rng=0).rate.slope < -0.75


def test_an_operator_may_raise_its_precision_during_a_solve():
    def sharpening(points):
        matrix = local(points)
        errors = iter([1e-3] * 10)
        return LinearOperator(matrix.shape, lambda x: (1 + next(errors, 0)) * (matrix @ x), dtype=float)

    changing, exact = (bt.study(each, SPHERE, "poisson", **SMALL) for each in (sharpening, local))
    np.testing.assert_allclose(changing.errors, exact.errors, rtol=1e-5)


def test_an_operator_of_the_opposite_sign_is_solved_with_its_own_limit():
    negated = bt.study(lambda points: -local(points), SPHERE, "heat", expected=bt.Limit(scale=-1), **SMALL)
    np.testing.assert_allclose(negated.errors, bt.study(local, SPHERE, "heat", **SMALL).errors, rtol=1e-6)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (bt.Case(bt.Hemisphere(), functions=["z"], boundary="neumann"), "natural condition"),
        (bt.Case(SPHERE, functions=["abs(z)"]), "gradient is not continuous"),
        (bt.Case(bt.Box()), "creases"),
        (bt.Case(bt.Product(bt.Disk(), bt.Interval())), "for surfaces"),
    ],
    ids=str,
)
def test_what_cannot_be_posed_is_refused_before_any_cloud(case, words):
    with pytest.raises(bt.InputError, match=words):
        bt.study(lambda points: pytest.fail("it was called"), case, "poisson")


def test_a_condition_needs_a_boundary_and_an_equation():
    with pytest.raises(bt.InputError, match="has no boundary"):
        bt.Case(SPHERE, boundary="neumann")
    with pytest.raises(bt.InputError, match="has no boundary condition"):
        bt.study(bt.LocalPolynomial(), bt.Case(bt.Disk(), boundary="neumann"), "gradient")
    with pytest.raises(bt.InputError, match="same boundary="):
        bt.spectral_study(local, bt.Case(bt.Disk(), boundary="dirichlet"))


def nearly_singular(points):
    return sparse.eye_array(len(points)) + local(points)


def with_a_nan(points):
    return local(points) * np.where(np.arange(len(points)) == 7, np.nan, 1)[:, None]


@pytest.mark.parametrize(
    ("estimator", "quantity", "words"),
    [
        (lambda points: sparse.eye_array(len(points)), "poisson", "singular"),
        (lambda points: np.eye(len(points)), "poisson", "singular"),
        (nearly_singular, "poisson", "singular"),
        (lambda points: aslinearoperator(sparse.eye_array(len(points))), "poisson", "singular"),
        (with_a_nan, "poisson", "NaN or infinity in row 7"),
        (lambda points: -local(points), "heat", "unstable"),
        (bt.LocalPolynomial(neighbors=10), "heat", "unstable"),
    ],
)
def test_a_system_without_a_solution_is_a_finding(estimator, quantity, words, tmp_path):
    study = bt.study(estimator, SPHERE, quantity, **SMALL)
    assert np.isnan(study.errors).all()
    assert study.status != "complete"
    assert words in str(study)
    study.save(tmp_path / "study.json")
    assert bt.Study.load(tmp_path / "study.json").notes == study.notes


def test_a_local_fit_solves_with_both_conditions_on_any_cloud():
    """Some of these points lie all but on the boundary, as in a user's own cloud."""
    disk = bt.Disk()
    drawn = disk.sample(1000, rng=0, boundary=True)
    points = np.vstack([drawn.points[drawn.boundary], disk.sample(900, rng=1).points])
    conormals = points * (np.arange(len(points)) < drawn.boundary.sum())[:, None]
    x, y = points.T
    f = np.exp(x) * np.cos(y)
    flux = x * f - y * np.exp(x) * np.sin(y)
    is_fixed = conormals[:, 0] < 0
    data = {
        "dirichlet": np.where(is_fixed, f, np.nan),
        "neumann": np.where(conormals[:, 0] > 0, flux, np.nan),
    }
    fit = bt.LocalPolynomial(4).fit(points)
    assert relative(fit.solve(0 * f, **data, conormals=conormals, shift=0), f) < 1e-5
    assert relative(fit.solve(3 * f, **data, conormals=conormals, shift=3), f) < 1e-5
    matrix = fit.boundary_operator(conormals)[0].toarray()
    assert linalg.eigvals(matrix).real.max() < 1e-6
    with pytest.raises(bt.InputError, match="need conormals"):
        fit.solve(f, **data)
    with pytest.raises(bt.InputError, match="any constant"):
        fit.solve(f, neumann=data["neumann"], conormals=conormals, shift=0)


@pytest.mark.parametrize("wrap", [lambda L: L, aslinearoperator])
@pytest.mark.parametrize("neighbors", [12, 20, 24, None])
@pytest.mark.parametrize("shape", [SPHERE, bt.Hemisphere()], ids=str)
def test_the_search_agrees_with_dense_eigenvalues(shape, neighbors, wrap):
    sample = shape.sample(500, rng=neighbors or 0, boundary=shape.boundary is not None)
    matrix = bt.LocalPolynomial(neighbors=neighbors).fit(sample.points).operator()
    free = ~sample.boundary
    dense = linalg.eigvals(matrix.toarray()[free][:, free])
    found = extreme_eigenvalues(System.of(wrap(matrix), sample.boundary), 1)
    assert found.real.max() == pytest.approx(dense.real.max(), rel=1e-3, abs=2e-3)
    if dense.real.max() > 0.01:
        assert euler_step(found, 1) == 0
    else:
        step = euler_step(found, 1)
        assert np.abs(1 + 0.99 * step * dense).max() < 1 + 1e-9 < np.abs(1 + 1.01 * step * dense).max()


QUICK = {"sizes": (500, 1000, 2000), "spectral": False}


def test_finite_elements_pass_for_solutions_and_stability_and_fail_pointwise(tmp_path):
    result = bt.check(elements, cases=[SPHERE], require=["solutions", "stability"], **QUICK)
    assert result.passed
    assert result.pointwise.verdict != "confirmed"
    assert result.stability.unstable_share == 0
    assert result.stability.time_step > 0
    result.save(tmp_path / "check.json")
    assert bt.Check.load(tmp_path / "check.json").stability.spectrum == result.stability.spectrum
    assert len(result.panel("stability").series[0].x) == 500


def test_stability_is_reported_always_and_binds_when_required():
    narrow = bt.LocalPolynomial(neighbors=15)
    unasked, asked = (
        bt.check(narrow, cases=[SPHERE], require=name, **QUICK) for name in ("pointwise", "stability")
    )
    assert unasked.passed
    assert "unstable" in unasked.diagnosis
    assert asked.causes == [bt.Cause.UNSTABLE]
    assert asked.stability.rightmost > 10
    assert asked.stability.time_step == 0


def test_a_check_keeps_a_cases_boundary_condition():
    rimmed = bt.Case(bt.Disk(), functions=["exp(x)*y + x**2"], boundary="neumann")
    result = bt.check(bt.LocalPolynomial(4), cases=[rimmed], require="solutions,stability", laws=(), **QUICK)
    assert result.passed
    assert result.stability.rightmost == pytest.approx(0, abs=1e-4)  # Dirichlet's would be -5.78


def test_solutions_with_a_wrong_scale_are_refuted():
    result = bt.check(lambda points: 1.2 * local(points), cases=[SPHERE], require="solutions", **QUICK)
    assert result.solutions.verdict == result.verdict == "refuted"


def test_a_mode_that_takes_a_matrix_is_refused_without_one():
    with pytest.raises(bt.InputError, match="takes a matrix"):
        bt.check(lambda points, values: values, require="stability")
    with pytest.raises(bt.InputError, match="does not apply"):
        bt.check(bt.LocalPolynomial(), "normals", require="stability")


@pytest.mark.parametrize("quantity", ["poisson", pytest.param("heat", marks=pytest.mark.release)])
def test_a_solution_can_be_checked_as_a_quantity(quantity):
    settings = {"cases": [SPHERE], "sizes": (500, 1000, 2000)}
    assert bt.check(local, quantity, **settings).passed
    assert bt.check(lambda points: 2 * local(points), quantity, **settings).verdict == "refuted"
