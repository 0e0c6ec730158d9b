"""The default local fit on clouds that are awkward but honest: it is right, or else it gives NaN."""

import numpy as np
import pytest
from oracles import relative_error
from scipy.linalg import eigvals
from scipy.sparse.linalg import expm_multiply
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import beltrami as bt
from beltrami.estimators.survey import survey_of


def sphere(size, seed=0):
    return bt.Sphere().sample(size, rng=seed).points


def degrees_off(found, normals):
    return np.degrees(np.arccos(np.clip(np.vecdot(found, normals), -1, 1)))


def rings(count, heights):
    """Give the points, the normals and the faces of a tube of unit radius."""
    around, along = (each.ravel() for each in np.meshgrid(np.arange(count), np.arange(len(heights))))
    normals = np.column_stack(
        [np.cos(2 * np.pi * around / count), np.sin(2 * np.pi * around / count), 0 * around]
    )
    own = np.arange(len(normals) - count)
    beside = own - around[own] + (around[own] + 1) % count
    faces = np.vstack(
        [np.column_stack([own, beside, own + count]), np.column_stack([beside, beside + count, own + count])]
    )
    return normals + np.outer(np.take(heights, along), [0, 0, 1]), normals, faces


@pytest.mark.parametrize("degree", [2, 3, 4])
@pytest.mark.parametrize("noise", [0, 0.04])
def test_the_default_matrix_has_no_growing_mode(degree, noise):
    points = bt.Sphere().sample(900, "exp(z)", rng=1, noise=noise).points
    spectrum = eigvals(bt.LocalPolynomial(degree).fit(points).operator().toarray())
    assert spectrum.real.max() < 1e-9 * np.abs(spectrum).max()


def test_heat_flows_as_it_should():
    points = sphere(2000, 1)
    start = points[:, 0] * points[:, 1]
    flowed = expm_multiply(0.5 * bt.LocalPolynomial().fit(points).operator(), start)
    assert relative_error(flowed, np.exp(-3) * start) < 0.02


def test_a_given_width_is_never_widened():
    matrix = bt.LocalPolynomial(neighbors=12).fit(sphere(2000)).operator()
    assert set(np.diff(matrix.indptr)) == {13}


@pytest.mark.parametrize(("count", "gap"), [(100, 0.7), (16, 0.7), (60, 1), (400, 0.5)])
@pytest.mark.parametrize("degree", [2, 4])
@pytest.mark.filterwarnings("ignore:the sweep for")
def test_a_tube_in_rings_has_radial_normals(count, gap, degree):
    points, normals, _ = rings(count, gap * np.arange(12))
    found = bt.LocalPolynomial(degree).fit(points).curvature()
    assert degrees_off(found.normals, normals).max() < 5 * degree
    assert np.median(found.mean) == pytest.approx(0.5, rel=0.2)


def test_lines_that_lie_far_apart_are_still_a_surface():
    x, y = (each.ravel() for each in np.meshgrid(np.arange(600) / 200, np.arange(8.0)))
    fit = bt.LocalPolynomial().fit(np.column_stack([x, y, 0 * x]))
    np.testing.assert_allclose(fit.laplacian(x**2 + y**2), 4, rtol=1e-8)


@pytest.mark.parametrize("noise", [1e-5, 1e-3])
def test_repeated_frames_are_one_surface(noise):
    exact = np.tile(sphere(600), (12, 1))
    points = exact * (1 + noise * np.random.default_rng(0).standard_normal((len(exact), 1)))
    f = exact[:, 0] * exact[:, 1]
    assert relative_error(bt.LocalPolynomial().fit(points).laplacian(f), -6 * f) < 0.1


@pytest.mark.parametrize("noise", [0, 1e-16, 1e-3])
@pytest.mark.filterwarnings("ignore:the side of")
def test_the_centre_of_a_polar_grid_is_kept(noise):
    r, angle = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, 30), np.arange(100) * np.pi / 50))
    points = np.column_stack([r * np.cos(angle), r * np.sin(angle), 1 + r**2 / 2])
    points += noise * np.random.default_rng(0).standard_normal(points.shape)
    assert np.median(bt.LocalPolynomial().fit(points).gaussian_curvature()[r == 0]) == pytest.approx(
        1, abs=0.05 + 300 * noise
    )


def test_a_grid_of_latitudes_and_longitudes_has_the_spheres_spectrum():
    longitude, latitude = (
        each.ravel() for each in np.meshgrid(np.arange(180) * np.pi / 90, np.linspace(0, np.pi, 19))
    )
    points = np.column_stack(
        [np.sin(latitude) * np.cos(longitude), np.sin(latitude) * np.sin(longitude), np.cos(latitude)]
    )
    np.testing.assert_allclose(
        bt.LocalPolynomial().fit(points).spectrum(5).values, [0, 2, 2, 2, 6], atol=0.05
    )


@pytest.mark.parametrize(("size", "radius"), [(60, 0.1), (100, 0.13), (3000, 0.03)])
def test_a_small_part_keeps_its_own_neighbours_and_its_outside(size, radius):
    normals = np.vstack([sphere(4000), sphere(size, 3)])
    points = np.vstack([normals[:4000], radius * normals[4000:] + [1.6, 0, 0]])
    found = bt.LocalPolynomial().fit(points).curvature()
    assert degrees_off(found.normals, normals).max() < 15
    assert np.median(found.mean[4000:]) * radius == pytest.approx(1, rel=0.3)


def test_each_part_has_a_width_for_its_own_noise():
    noisy = bt.Sphere().sample(3000, rng=1, noise=0.01).points + 4
    mean = bt.LocalPolynomial().fit(np.vstack([sphere(6000), noisy])).mean_curvature()
    for part, alone in ((mean[:6000], sphere(6000)), (mean[6000:], noisy)):
        assert relative_error(part, np.ones(len(part))) < 1.5 * relative_error(
            bt.LocalPolynomial().fit(alone).mean_curvature(), np.ones(len(part))
        )


@pytest.mark.parametrize("width", [{"neighbors": 150}, {"radius": 0.4}])
@pytest.mark.parametrize("noise", [0, 0.005])
def test_noise_is_noticed_at_a_given_width(width, noise):
    points = bt.Sphere().sample(4000, rng=0, noise=noise).points
    fit = bt.LocalPolynomial(dim=2, **width).fit(points)
    assert fit.intercept_ == (noise > 0)
    assert relative_error(fit.mean_curvature(), np.ones(4000)) < 0.06


def test_a_wide_fit_on_cells_matches_that_on_points_and_moves_with_the_cloud():
    points = bt.Sphere().sample(12_000, rng=0, noise=0.01).points
    fit = bt.LocalPolynomial().fit(points)
    assert fit.neighbors_ > 300
    mean = fit.mean_curvature()
    on_points = bt.LocalPolynomial(neighbors=fit.neighbors_, intercept=True).fit(points).mean_curvature()
    assert np.sqrt(np.mean((mean - 1) ** 2)) < 1.2 * np.sqrt(np.mean((on_points - 1) ** 2))
    order = np.random.default_rng(0).permutation(len(points))
    moved = 1000 * (Rotation.random(rng=0).apply(points) + 5)[order]
    np.testing.assert_allclose(
        1000 * bt.LocalPolynomial().fit(moved).mean_curvature(), mean[order], rtol=1e-8
    )
    gradient = (fit.gradient_operator([3, 1]) @ points[:, 0]).reshape(2, 3)
    np.testing.assert_allclose(gradient, fit.gradient(points[:, 0], [3, 1]), atol=1e-10)


@pytest.mark.parametrize("heights", [[0, 10], [0, 1, 7, 7.5, 15]])
@pytest.mark.parametrize("form", ["shared", "soup", "mixed winding"])
@pytest.mark.filterwarnings("ignore:the sweep for")
def test_faces_give_the_normals_of_long_triangles(heights, form):
    points, normals, faces = rings(48, heights)
    if form == "soup":
        points, normals, faces = (
            points[faces.ravel()],
            normals[faces.ravel()],
            np.arange(faces.size).reshape(-1, 3),
        )
    if form == "mixed winding":
        faces[::3] = faces[::3, ::-1]
    found = bt.LocalPolynomial().fit(points, faces=faces).curvature()
    assert degrees_off(found.normals, normals).max() < 5
    np.testing.assert_allclose(found.mean, 0.5, rtol=0.35)


@pytest.mark.parametrize("unit", [1e-140, 1, 1e140])
def test_a_closed_mesh_points_outwards_however_it_is_wound(unit):
    points = sphere(300)
    faces = ConvexHull(points).simplices
    for wound in (faces, faces[:, ::-1]):
        assert degrees_off(bt.LocalPolynomial().fit(unit * points, faces=wound).normals(), points).max() < 5


def test_faces_tell_neighbours_from_a_sheet_that_is_merely_near():
    """Two tubes, a tenth of a spacing apart, carry different functions."""
    inner, _, faces = rings(40, 0.15 * np.arange(20))
    outer = Rotation.from_rotvec([0, 0, 0.08]).apply(inner) * [1.015, 1.015, 1] + [0, 0, 0.07]
    points, faces = np.vstack([inner, outer]), np.vstack([faces, faces + len(inner)])
    sign = np.repeat([1, -1], len(inner))
    found = bt.LocalPolynomial().fit(points, faces=faces).laplacian(sign * points[:, 2] ** 2)
    np.testing.assert_allclose(found, 2 * sign, rtol=0.05)
    assert bt.audit(points, faces=faces, quantity="normals").components == 2
    assert survey_of(points).components == 1


@pytest.mark.parametrize(
    ("faces", "cause"),
    [([[0, 1]], "must be triangles"), ([[0, 1, 50]], "from 0 to 49"), ([[0.0, 1, 2]], "integer")],
)
def test_bad_faces_are_named(faces, cause):
    with pytest.raises(bt.InputError, match=cause):
        bt.LocalPolynomial().fit(sphere(50), faces=faces)


def test_a_wire_beside_a_surface_has_no_answer():
    wire = np.linspace([2, 0, 0], [6, 1, 0], 300)
    with pytest.warns(bt.ReliabilityWarning, match="another dimension|outliers"):
        fit = bt.LocalPolynomial().fit(np.vstack([sphere(3000), wire]))
    mean = fit.mean_curvature()
    assert np.isnan(mean[3000:]).all()
    np.testing.assert_allclose(mean[:3000], 1, atol=0.05)
