"""Studies and checks of the divergence and the vector Laplacians."""

import sys

import numpy as np
import pytest
from scipy import sparse

import beltrami as bt
from beltrami.convergence import quantities
from beltrami.convergence.measure.pose import Pose
from beltrami.testing import assert_laws

FIELD = bt.Sphere().field("-y", "x*z", "z**2")
SMALL = {"sizes": [500, 2000], "replicates": 2, "rng": 0}


def fitted(points):
    return bt.LocalPolynomial(4, neighbors=40, dim=2).fit(points)


def divergence_matrix(points):
    """The sum of component i of the gradient of component i."""
    entries = fitted(points).gradient_operator().tocoo()
    places = (entries.row // 3, 3 * entries.col + entries.row % 3)
    return sparse.csr_array((entries.data, places), (len(points), 3 * len(points)))


def bochner_matrix_on_the_unit_sphere(points):
    projectors = sparse.block_diag(np.eye(3) - points[:, :, None] * points[:, None])
    return projectors @ sparse.kron(fitted(points).operator(), np.eye(3)) + sparse.eye_array(points.size)


def bochner_pair(points):
    masses = np.repeat(2 + points[:, 0], 3)
    return -sparse.diags_array(masses) @ bochner_matrix_on_the_unit_sphere(points), masses


@pytest.mark.parametrize("quantity", ["divergence", "bochner-laplacian", "hodge-laplacian"])
def test_the_rate_is_the_expected_one_and_the_study_can_be_saved(quantity, tmp_path):
    study = bt.study(bt.LocalPolynomial(4), bt.Sphere(), quantity, **SMALL)
    assert study.rate.slope == pytest.approx(study.expected_slope, abs=0.2)
    study.save(tmp_path / "study.json")
    assert bt.Study.load(tmp_path / "study.json").to_dict() == study.to_dict()


@pytest.mark.parametrize(
    ("estimator", "quantity"),
    [
        (lambda points, vectors: fitted(points).divergence(vectors), "divergence"),
        (divergence_matrix, "divergence"),
        (bochner_matrix_on_the_unit_sphere, "bochner-laplacian"),
        (bochner_pair, "bochner-laplacian"),
    ],
)
def test_functions_matrices_and_pairs(estimator, quantity):
    study = bt.study(estimator, FIELD, quantity, **SMALL)
    assert study.errors[-1] < 0.01
    assert study.function == "(-y, x*z, z**2)"


def test_a_program_gets_the_vectors(tmp_path):
    script = tmp_path / "scale.py"
    script.write_text(
        "import sys, numpy as np\nnp.savetxt(sys.argv[3], -2 * np.loadtxt(sys.argv[2], delimiter=','))"
    )
    program = bt.Program(f'"{sys.executable}" "{script}" {{points}} {{vectors}} {{output}}')
    rotation = bt.Sphere().field("-y", "x", 0)
    assert bt.study(program, rotation, "hodge-laplacian", [50, 100], replicates=1).errors.max() < 1e-12


def test_units_are_converted_and_a_zero_truth_gives_an_absolute_error():
    plain, large = (
        bt.study(
            bt.LocalPolynomial(),
            bt.Case(bt.Sphere(), fields=["-y, x, 0"], units=units),
            "divergence",
            **SMALL,
        )
        for units in (1, 64)
    )
    assert plain.error_name.startswith("absolute")
    np.testing.assert_allclose(plain.errors, large.errors, rtol=1e-6)


def test_noise_on_the_vectors_reaches_the_estimator_and_its_tuning():
    clean = bt.study(bt.LocalPolynomial(), FIELD, "hodge-laplacian", **SMALL)
    noisy, untuned = (
        bt.study(estimator, FIELD, "hodge-laplacian", value_noise=0.02, **SMALL)
        for estimator in (bt.LocalPolynomial(), lambda x, v: bt.LocalPolynomial().fit(x).hodge_laplacian(v))
    )
    assert clean.errors[-1] < noisy.errors[-1] < untuned.errors[-1] / 2


def test_what_cannot_be_measured_is_refused_before_any_call():
    def never(points, vectors):
        pytest.fail("the estimator was called")

    tetrahedron = bt.Polyhedron(
        np.vstack([np.zeros(3), np.eye(3)]), [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
    )
    for source, quantity, words in [
        (FIELD, "laplacian", "not taken of a vector field"),
        (bt.Sphere().function("x"), "divergence", "use manifold.field"),
        (bt.Sphere().field("sign(x)", 0, 0), "divergence", "not continuous"),
        (tetrahedron, "hodge-laplacian", "Hodge Laplacian"),
    ]:
        with pytest.raises(bt.InputError, match=words):
            bt.study(never, source, quantity)


def test_a_pose_keeps_the_vectors_tangent():
    case = bt.Case(bt.Sphere())
    rng = np.random.default_rng(0)
    inputs = {"points": case.probe.points} | quantities.named("divergence").inputs(case.probe, case, rng)
    pose = Pose.random(3, 1, rng)
    moved = pose.applied(inputs)
    assert np.abs(np.vecdot(moved["vectors"], (moved["points"] - pose.shift)[:, None])).max() < 1e-12


def test_the_laws_hold_for_a_fit_and_catch_faults():
    assert_laws(
        bt.LocalPolynomial(), "hodge-laplacian", ["rigid-motion", "linearity", "permutation", "scaling"]
    )
    with pytest.raises(AssertionError, match="rigid-motion"):
        assert_laws(lambda x, v: fitted(x).divergence(v * [1, 1, 0]), "divergence", ["rigid-motion"])
    with pytest.raises(AssertionError, match="linearity"):
        assert_laws(lambda x, v: fitted(x).divergence(v / np.abs(v).max()), "divergence", ["linearity"])


@pytest.mark.release
def test_a_check_passes_a_divergence_and_names_a_wrong_laplacian():
    settings = {"sizes": [1000, 2000, 4000], "surfaces_only": True}
    assert bt.check(bt.LocalPolynomial(4), "divergence", **settings).passed
    wrong = bt.check(lambda x, v: fitted(x).bochner_laplacian(v), "hodge-laplacian", **settings)
    assert not wrong.passed
    assert "it estimates the Bochner Laplacian" in wrong.diagnosis
