"""``worst_case`` against computations that share nothing with it but the cloud."""

import json

import numpy as np
import pytest
from scipy import linalg, special

import beltrami as bt

FIT = bt.LocalPolynomial(neighbors=20)
SMALL = {"sizes": [400, 800], "replicates": 1, "rng": 0}


def harmonics(points, degree):
    """Give SciPy's real spherical harmonics from degree 1 on, and their eigenvalues."""
    polar, azimuth = np.arccos(points[:, 2]), np.arctan2(points[:, 1], points[:, 0])
    orders = [(n, m) for n in range(1, degree + 1) for m in range(-n, n + 1)]
    columns = [
        special.lpmv(abs(m), n, np.cos(polar)) * (np.sin if m < 0 else np.cos)(m * azimuth) for n, m in orders
    ]
    values = np.column_stack(columns)
    return values / values.std(axis=0), np.array([n * (n + 1) for n, _ in orders])


def recording(make):
    """Give an estimator that is a matrix, and the last cloud and matrix of each size."""
    seen = {}

    def estimator(points):
        seen[len(points)] = points, make(points)
        return seen[len(points)][1]

    return estimator, seen


def kernel(points):
    weights = np.exp(-np.sum((points[:, None] - points) ** 2, axis=2) / 0.2)
    return (weights / weights.sum(axis=1, keepdims=True) - np.eye(len(points))) / 0.05


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("make", [kernel, lambda points: FIT.fit(points).operator()], ids=["kernel", "fit"])
def test_it_agrees_with_spherical_harmonics(make, absolute):
    estimator, seen = recording(make)
    worst = bt.worst_case(estimator, bt.Sphere(), absolute=absolute, **SMALL)
    assert worst.is_exact
    for size, error in zip(worst.sizes, worst.errors, strict=True):
        points, matrix = seen[size]
        values, eigenvalues = harmonics(points, 6)
        misses = matrix @ values + values * eigenvalues
        sizes = values - values.mean(axis=0) if absolute else values * eigenvalues
        assert error**2 == pytest.approx(linalg.eigvalsh(misses.T @ misses, sizes.T @ sizes)[-1], rel=1e-6)


def test_the_energy_agrees_with_spherical_harmonics():
    estimator, seen = recording(kernel)
    worst = bt.worst_case(estimator, bt.Sphere(), "energy", degree=2, **SMALL)
    points, matrix = seen[800]
    x, y, z = points.T
    values = np.column_stack([x, y, z, x * y, y * z, z * x, x**2 - y**2, 3 * z**2 - 1])
    energies = np.diag([2 / 3] * 3 + [6 / 15] * 3 + [24 / 15, 24 / 5])
    form = -(values - values.mean(axis=0)).T @ matrix @ values / len(points)
    misses = linalg.eigvalsh((form + form.T) / 2, energies) - 1
    assert [worst.study.details[end][-1] for end in ("least", "greatest")] == pytest.approx(misses[[0, -1]])
    assert worst.errors[-1] == pytest.approx(np.abs(misses).max())


@pytest.mark.parametrize("quantity", ["laplacian", "gradient", "hessian"])
def test_a_study_of_the_worst_function_attains_the_error(quantity):
    shape = bt.Moved(bt.Ellipsoid(), 0.01, 5)
    settings = SMALL | {"replicates": 2, "density": "2 + x_0"}
    worst = bt.worst_case(FIT, shape, quantity, degree=2, **settings)
    attained = bt.study(FIT, worst.function, quantity, **settings).replicate_errors
    assert attained[-1].max() == pytest.approx(worst.study.replicate_errors[-1].max(), rel=1e-6)
    assert (np.array(attained) <= np.array(worst.study.replicate_errors) * (1 + 1e-6)).all()


def test_a_search_finds_what_no_basis_function_shows():
    """Clipping at c harms a·cos 2θ most, whose Laplacian has the amplitude 4√2 at a root mean square of 1."""

    def clipped(points, values):
        angles = np.arctan2(points[:, 1], points[:, 0])
        waves = np.column_stack([wave(k * angles) for wave in (np.cos, np.sin) for k in (0, 1, 2)])
        return np.clip(waves @ (np.linalg.lstsq(waves, values)[0] * -np.array([0, 1, 4] * 2)), -3, 3)

    worst = bt.worst_case(clipped, bt.Circle(), degree=2, sizes=[2000, 4000], replicates=1, rng=0)
    wave = 4 * np.sqrt(2) * np.cos(np.linspace(0, 2 * np.pi, 10_000))
    assert worst.errors[-1] >= 0.97 * np.linalg.norm(wave - np.clip(wave, -3, 3)) / np.linalg.norm(wave)
    assert not worst.is_exact
    assert "lower bound" in worst.study.error_name


def test_harmonic_functions_are_left_out_with_a_note():
    assert "left out" in repr(bt.worst_case(FIT, bt.Disk(), degree=3, **SMALL))
    assert "left out" not in repr(bt.worst_case(FIT, bt.Sphere(), degree=3, **SMALL))


def test_a_span_of_one_function_is_a_study():
    case = bt.Case(bt.Torus(), functions=["sin(x)", "2*sin(x)"])
    alone = bt.study(FIT, bt.Torus().function("sin(x)"), **SMALL)
    assert bt.worst_case(FIT, case, **SMALL).errors == pytest.approx(alone.errors)


@pytest.mark.parametrize(
    ("case", "settings", "words"),
    [
        (bt.Sphere(), {"quantity": "normals"}, "not of the normals"),
        (bt.Case(bt.Sphere(), value_noise=0.1), {}, "value_noise"),
        (bt.Case(bt.Sphere(), functions=["x"]), {"degree": 2}, "degree= does not apply"),
        (bt.Sphere(), {"degree": 0}, "degree"),
        (bt.Sphere(8), {}, "lower degree"),
        (bt.Disk(), {"degree": 1}, "absolute"),
        (bt.Sphere(), {"sizes": [30, 40]}, "cannot tell 49 functions apart"),
        (bt.Sphere(), {"sizes": [300]}, "two sizes"),
    ],
)
def test_refusals(case, settings, words):
    with pytest.raises(bt.InputError, match=words):
        bt.worst_case(FIT, case, **SMALL | settings)


def test_the_command(run):
    line = "converge --worst-case --function-degree 2 --estimator local-polynomial --sizes 400,800"
    status, out, _ = run(f"{line} --json --save w.json --save w.tex --plot w.png")
    data = json.loads(out)
    assert (status, data["is_exact"], data["sizes"]) == (0, True, [400, 800])
    assert bt.WorstCase.load("w.json").errors.tolist() == data["errors"]
    out = run(
        f"{line.replace('--worst-case --function-degree 2', '')} --json", "--function", data["function"]
    )[1]
    assert (
        json.loads(out)["replicate_errors"][-1].count(pytest.approx(max(data["replicate_errors"][-1]))) == 1
    )
    assert "the worst function at N = 800" in run(line)[1]
    assert run(f"{line} --function x")[0] == 2


def test_an_absolute_error_is_in_the_units_of_the_quantity():
    f = bt.Sphere(radius=10).function("x")
    study = bt.study(lambda points, values: 7 - values / 50, f, absolute=True, **SMALL)
    assert (study.error_name, list(study.errors)) == ("absolute L2 error", pytest.approx([7, 7]))
