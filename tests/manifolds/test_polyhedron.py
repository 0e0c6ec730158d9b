"""A polyhedron against the closed forms of a box, and its scans against a ray caster that tries every triangle."""

import pickle

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

import beltrami as bt

SIDES = np.array([2, 1.5, 1])
MESH = trimesh.creation.box(SIDES)
BLOCK = bt.Polyhedron(MESH.vertices, MESH.faces)
SQUARE = bt.Polyhedron([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]])
RING = trimesh.creation.torus(2, 0.7, major_sections=12, minor_sections=6)


@pytest.mark.parametrize("sampling", ["independent", "quasi-random", "scan-lines", "range-scan"])
def test_points_normals_and_creases_are_those_of_a_box(sampling):
    sample = BLOCK.sample(2000, rng=0, sampling=sampling)
    assert len(sample) == pytest.approx(2000, rel=0.05)
    assert BLOCK.normals(sample) == pytest.approx(bt.Box().normals(sample.points))
    assert BLOCK.normals(sample.points) == pytest.approx(BLOCK.normals(sample))
    distances = bt.Box().crease_distance(sample.points)
    assert BLOCK.crease_distance(sample) == pytest.approx(distances, abs=1e-3)
    creases, boundary = BLOCK.near_edges(sample, 0.1)
    assert (np.mean(creases != (distances <= 0.1)) < 0.002, boundary.any()) == (True, False)


def test_points_are_even_in_area_and_integrals_are_exact():
    points = BLOCK.sample(40_000, rng=0).points
    assert BLOCK.volume == pytest.approx(13)
    assert BLOCK.integrate("x**2 + y") == pytest.approx(bt.Box().integrate("x**2"))
    assert np.mean(points[:, 0] ** 2) == pytest.approx(bt.Box().integrate("x**2") / 13, rel=0.02)


def test_an_open_mesh_has_a_boundary_and_a_flat_joint_is_no_crease():
    sample = SQUARE.sample(500, rng=0)
    flat = sample.points[:, :2]
    assert SQUARE.boundary_distance(sample) == pytest.approx(np.minimum(flat, 1 - flat).min(axis=1), abs=1e-3)
    assert np.isinf(SQUARE.crease_distance(sample)).all()


@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_a_soup_that_is_inside_out_with_repeats_and_slivers_is_mended(scale):
    triangles = np.vstack([MESH.triangles[:, ::-1], MESH.triangles[:2, ::-1], np.zeros((1, 3, 3))])
    part = bt.Polyhedron(scale * (triangles.reshape(-1, 3) + 100), np.arange(45).reshape(-1, 3))
    sample = part.sample(300, rng=0, sampling="scan-lines")
    assert part.volume == pytest.approx(13 * scale**2)
    assert part.normals(sample.points) == pytest.approx(
        bt.Box().normals(sample.points / scale - 100), abs=1e-9
    )
    assert np.isinf(part.boundary_distance(sample)).all()


def test_a_mesh_that_is_wound_both_ways_has_no_outer_side():
    faces = np.vstack([MESH.faces[:1, ::-1], MESH.faces[1:]])
    assert (BLOCK.is_orientable, bt.Polyhedron(MESH.vertices, faces).is_orientable) == (True, False)


def test_a_range_scan_holds_only_the_first_point_of_each_ray():
    viewpoint = np.array([9.0, 1, 2])
    rays = bt.Polyhedron(RING.vertices, RING.faces).sample(
        600, rng=0, sampling="range-scan", viewpoint=viewpoint
    )
    rays = rays.points - viewpoint
    depths = np.full((len(rays), len(RING.faces)), np.inf)
    for face, (a, b, c) in enumerate(RING.triangles):
        systems = np.stack(np.broadcast_arrays(rays, a - b, a - c), axis=2)
        depth, u, v = np.linalg.solve(systems, a - viewpoint).T
        depths[:, face] = np.where((u >= 0) & (v >= 0) & (u + v <= 1), depth, np.inf)
    assert depths.min(axis=1) == pytest.approx(1)
    assert np.mean(np.isfinite(depths).sum(axis=1) > 2) > 0.05  # some rays do pass a second wall


def test_a_range_scan_covers_the_faces_in_sight_and_its_noise_is_along_the_rays():
    viewpoint = np.array([5.0, 4, 0])
    assert BLOCK.visible_area(viewpoint) == pytest.approx(1.5 + 2, rel=0.01)
    noisy = BLOCK.sample(3000, rng=0, sampling="range-scan", viewpoint=viewpoint, noise=0.01)
    clean = BLOCK.sample(3000, rng=0, sampling="range-scan", viewpoint=viewpoint)
    steps = noisy.points - clean.points
    assert np.cross(steps, clean.points - viewpoint) == pytest.approx(0, abs=1e-12)
    assert np.sqrt(np.sum(steps**2) / len(steps)) == pytest.approx(0.01, rel=0.05)


def test_scan_lines_have_even_steps_along_them_on_a_fine_mesh():
    ball = trimesh.creation.icosphere(4)
    points = (
        bt.Polyhedron(ball.vertices, ball.faces).sample(3000, rng=0, sampling="scan-lines", stretch=9).points
    )
    steps = KDTree(points).query(points, 2)[0][:, 1]
    assert np.quantile(steps, [0.05, 0.95]) == pytest.approx(np.sqrt(4 * np.pi / 3000 / 9), rel=0.05)


@pytest.mark.parametrize("suffix", ["stl", "obj", "ply", "off"])
def test_files_are_read(suffix, tmp_path):
    MESH.export(tmp_path / f"part.{suffix}")
    part = bt.Polyhedron.read(tmp_path / f"part.{suffix}")
    assert (str(part), len(part.vertices), part.volume) == (f"part.{suffix}", 8, pytest.approx(13))
    assert pickle.loads(pickle.dumps(part)) == part != SQUARE


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: bt.Polyhedron([[0, 0, 0], [1, 1, 1], [2, 2, 2]], [[0, 1, 2]]), "no area"),
        (lambda: bt.Polyhedron(np.zeros((3, 3)), [[0, 1, 2]]), "no area"),
        (lambda: bt.Polyhedron(MESH.vertices, []), "no area"),
        (lambda: bt.Polyhedron(MESH.vertices, MESH.faces + 1), "from 0 to 7"),
        (lambda: bt.Polyhedron(MESH.vertices, [[0, 1, 2, 3]]), "one triangle a row"),
        (lambda: BLOCK.sample(100, sampling="range-scan", viewpoint=[0, 0.1, 0]), "inside the shape"),
        (lambda: SQUARE.sample(100, sampling="range-scan", viewpoint=[9, 0, 0]), "edge-on"),
        (lambda: BLOCK.sample(100, viewpoint=[9, 0, 0]), "applies only"),
        (lambda: BLOCK.sample(100, "2 + x", sampling="scan-lines"), "takes no density"),
        (lambda: BLOCK.normals([[0.0, 0, 9]]), "do not lie on"),
        (lambda: BLOCK.mesh(100), "on its edges"),
        (lambda: BLOCK.mean_curvature(BLOCK.sample(9)), "bends only at its edges"),
        (lambda: bt.study(bt.LocalPolynomial(), BLOCK.function("x")), "has no Laplacian"),
        (lambda: bt.Case(bt.Sphere(), sampling="range-scan"), "taken of a Polyhedron"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(bt.InputError, match=words):
        call()


def test_a_file_without_faces_is_refused(tmp_path):
    np.savetxt(tmp_path / "scan.xyz", MESH.vertices)
    with pytest.raises(bt.InputError, match=r"scan\.xyz: it has points but no faces"):
        bt.Polyhedron.read(tmp_path / "scan.xyz")


def test_a_study_can_score_the_rim_of_an_open_mesh_and_not_of_a_closed_one():
    def upwards(points):
        return np.tile([0, np.sin(0.1), np.cos(0.1)], (len(points), 1))

    found = bt.study(upwards, SQUARE, "normals", sizes=[200, 400], where="boundary", rng=0)
    np.testing.assert_allclose(found.errors, 0.1)
    with pytest.raises(bt.InputError, match="has no boundary"):
        bt.study(upwards, BLOCK, "normals", sizes=[200, 400], where="boundary")
