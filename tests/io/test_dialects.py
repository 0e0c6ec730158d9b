"""Files as scanners, mesh tools and MATLAB write them."""

import struct

import laspy
import numpy as np
import pytest
import trimesh
from scipy.io import savemat
from scipy.spatial import ConvexHull

import beltrami as bt
from beltrami.io.matrix import read_matrix
from beltrami.io.write import write_cloud

POINTS = bt.Sphere().sample(24, rng=0).points.astype("<f4").astype(float)
FACES = ConvexHull(POINTS).simplices
COLOURS = np.random.default_rng(0).integers(0, 255, (24, 3))
PACKED = (COLOURS @ [1 << 16, 1 << 8, 1]).astype("<u4")
XYZ = "element vertex 24\nproperty float x\nproperty float y\nproperty float z\n"


@pytest.fixture
def read(tmp_path):
    def call(name, content, **options):
        path = tmp_path / name
        if isinstance(content, dict):
            savemat(path, content) if path.suffix == ".mat" else np.savez(path, **content)
        elif isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return bt.read_cloud(path, **options)

    return call


def text(*parts, before=""):
    return "".join(before + " ".join(map(str, row)) + "\n" for row in np.column_stack(parts).tolist())


def ply(after="", comment="", order="little", body=b""):
    head = f"ply\nformat binary_{order}_endian 1.0\n{comment}{XYZ}{after}end_header\n"
    return head.encode("latin-1") + POINTS.astype("<f4" if order == "little" else ">f4").tobytes() + body


def pcd(fields, sizes, types, counts, data):
    head = f"VERSION .5\nFIELDS {fields}\nSIZE {sizes}\nTYPE {types}\nCOUNT {counts}\n"
    return f"{head}WIDTH 6\nHEIGHT 4\nPOINTS 24\nDATA {data}\n".encode()


PLAIN = {
    "camera.ply": ply("element face 0\nelement camera 1\nproperty float view_px\n", body=bytes(4)),
    "comment.ply": ply(comment="comment gr\xf6\xdfe end_header element vertex 9\n"),
    "old Macintosh.ply": f"ply\nformat ascii 1.0\n{XYZ}end_header\n{text(POINTS)}".replace("\n", "\r"),
    "big.ply": ply(order="big"),
    "padded.pcd": pcd("x y z _ _", "4 4 4 1 1", "F F F U U", "1 1 1 4 0", "binary")
    + b"".join(struct.pack("<3f4x", *point) for point in POINTS),
    "image.npy": POINTS.reshape(4, 6, 3),
    "meshgrid.mat": {axis: column.reshape(4, 6) for axis, column in zip("XYZ", POINTS.T, strict=True)},
    "struct.mat": {"scan": {"Location": POINTS, "name": "hall"}},
    "height.csv": "X Y Elevation\n" + text(POINTS),
    "homogeneous.off": "4OFF\n24 0 0\n" + text(2 * POINTS, np.full(24, 2)),
    "dimension.off": "nOFF\n3\n24 0 0\n" + text(POINTS),
    "bare.off": "24 0 0\n" + text(POINTS),
    "unset.pwn": text(POINTS, 0 * POINTS),
}
MESHES = {
    "V F.mat": {"V": POINTS, "F": FACES + 1.0},
    "unnamed.npz": {"arr_0": POINTS, "arr_1": FACES},
    "a.obj": text(POINTS, before="v ") + text(FACES - 24, before="f "),
    "glued.off": "OFF24 44 0\n" + text(POINTS) + text(FACES, before="3 "),
    "a.vtk": f"# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 24 float\n{text(POINTS)}"
    f"POLYGONS 44 176\n{text(FACES, before='3 ')}",
    "a.ply": trimesh.Trimesh(POINTS, FACES, process=False).export(file_type="ply"),
}
COLOURED = {
    "rgba.pcd": pcd("x y z rgba", "4 4 4 4", "F F F U", "1 1 1 1", "binary")
    + b"".join(struct.pack("<3fI", *point, bits) for point, bits in zip(POINTS, PACKED, strict=True)),
    "rgb.pcd": pcd("x y z rgb", "4 4 4 4", "F F F F", "1 1 1 1", "ascii")
    + text(POINTS, PACKED.view("<f4")).encode(),
    "meshlab.off": "NCOFF\n24 0 0\n" + text(POINTS, COLOURS, np.ones(24), POINTS),
    "alpha.xyz": text(POINTS, COLOURS, np.full(24, 255)),
    "dialect.off": "STCNOFF\n24 0 0\n" + text(POINTS, POINTS, COLOURS, np.ones((24, 3))),
}


@pytest.mark.parametrize("name", PLAIN)
def test_the_points_and_nothing_else(read, name):
    cloud = read(name, PLAIN[name])
    np.testing.assert_array_equal(cloud.points, POINTS)
    assert (cloud.values, cloud.normals) == ({}, None)


@pytest.mark.parametrize("name", MESHES)
def test_faces_are_kept_and_are_not_the_points(read, name):
    cloud = read(name, MESHES[name])
    np.testing.assert_array_equal(cloud.points, POINTS)
    np.testing.assert_array_equal(cloud.faces, FACES)


@pytest.mark.parametrize("kind", ["stl", "stl_ascii"])
def test_an_stl_has_each_corner_once(read, kind):
    content = trimesh.Trimesh(POINTS, FACES, process=False).export(file_type=kind)
    cloud = read("a.stl", content)
    assert len(cloud) == 24
    np.testing.assert_allclose(cloud.points[cloud.faces], POINTS[FACES], atol=1e-7)
    with pytest.raises(bt.InputError, match="truncated"):
        read("a.stl", content[:-70])


def test_polygons_of_several_sizes_become_triangles(read):
    body = struct.pack("<B3iB4i", 3, 0, 1, 2, 4, 3, 4, 5, 6)
    cloud = read("a.ply", ply("element face 2\nproperty list uchar int vertex_indices\n", body=body))
    assert cloud.faces.tolist() == [[0, 1, 2], [3, 4, 5], [3, 5, 6]]


@pytest.mark.parametrize("name", COLOURED)
def test_colours(read, name):
    np.testing.assert_array_equal(read(name, COLOURED[name]).colors, COLOURS)


def test_an_obj_with_one_object_coloured(read):
    cloud = read("a.obj", text(POINTS[:9], before="v ") + text(POINTS[9:], COLOURS[9:], before="v "))
    np.testing.assert_array_equal(cloud.points, POINTS)
    np.testing.assert_array_equal(cloud.colors, np.vstack([np.full((9, 3), np.nan), COLOURS[9:]]))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.npy", POINTS.T, "its columns are taken"),
        ("a.csv", text(POINTS.T), "its columns are taken"),
        ("a.csv", "origin: 1.5 0 0\n" + text(POINTS), "line 1 ends as a row does"),
        ("a.npz", {"points": POINTS, "faces": FACES + 9}, "faces is left out"),
        ("a.csv", "x y z\n" + text(POINTS) + "Total 1 2\n", "labelled 'Total'"),
    ],
)
def test_a_guess_is_said(read, name, content, said):
    with pytest.warns(bt.ReliabilityWarning, match=said):
        np.testing.assert_array_equal(read(name, content).points, POINTS)


def test_survey_coordinates_keep_their_digits(read):
    content = pcd("x y z", "4 4 4", "F F F", "1 1 1", "ascii") + text(POINTS + 5e6).encode()
    np.testing.assert_array_equal(read("a.pcd", content).points, POINTS + 5e6)


def test_a_las_in_degrees_is_refused_unless_asked_for(tmp_path):
    data = laspy.create(point_format=0)
    data.header.scales = [1e-7, 1e-7, 0.01]
    data.x, data.y, data.z = (POINTS * [0.01, 0.01, 30] + [11, 48, 500]).T
    data.write(tmp_path / "a.las")
    with pytest.raises(bt.InputError, match="in degrees"):
        bt.read_cloud(tmp_path / "a.las")
    assert len(bt.read_cloud(tmp_path / "a.las", "x,y,z")) == 24


def test_rows_that_are_not_finite_can_be_dropped(read):
    holed = np.where(np.arange(24)[:, None] % 5, POINTS, np.nan)
    with pytest.raises(bt.InputError, match='invalid="drop"'):
        read("a.npz", {"points": holed})
    cloud = read("a.npz", {"points": holed, "faces": FACES, "f": np.arange(24)}, invalid="drop")
    assert cloud.rows.tolist() == cloud.values["f"].tolist() == [row for row in range(24) if row % 5]
    np.testing.assert_array_equal(cloud.points[cloud.faces], POINTS[FACES[(FACES % 5).all(axis=1)]])


def test_a_ply_that_another_library_opens(tmp_path):
    kinds = np.array(["wall", "floor"] * 12, object)
    write_cloud(
        tmp_path / "a.ply", POINTS, {"normals": POINTS, "colors": COLOURS / 255, "kind": kinds}, faces=FACES
    )
    mesh = trimesh.load(tmp_path / "a.ply", process=False)
    np.testing.assert_array_equal(mesh.vertices[mesh.faces], POINTS[FACES])
    np.testing.assert_array_equal(mesh.visual.vertex_colors[:, :3], COLOURS)
    assert bt.read_cloud(tmp_path / "a.ply").values["kind"].tolist() == [1, 0] * 12
    assert b"comment kind 1 is 'wall'" in (tmp_path / "a.ply").read_bytes()


def test_an_xyz_has_no_header_and_says_what_it_leaves_out(tmp_path):
    with pytest.warns(bt.ReliabilityWarning, match="leaves out heat"):
        write_cloud(tmp_path / "a.xyz", POINTS, {"heat": POINTS[:, 0], "normals": -POINTS})
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "a.xyz"), np.hstack([POINTS, -POINTS]))


BANNER = "%%MatrixMarket matrix "


@pytest.mark.parametrize(
    ("content", "matrix"),
    [
        (
            f"building...\n{BANNER}coordinate real general\n2 2 1\n1 2 +1.5D+03\ndone in 3 s",
            [[0, 1500], [0, 0]],
        ),
        (f"{BANNER}coordinate real symmetric\n2 2 2\n1 1 -1\n2 1 3 ", [[-1, 3], [3, 0]]),
        (f"{BANNER}coordinate pattern general\n% a remark\n2 2 1\n2 1\n", [[0, 0], [1, 0]]),
        (f"{BANNER}array real general\n2 2\n1\n2\n3\n4\n", [[1, 3], [2, 4]]),
        (f"{BANNER}array real skew-symmetric\n2 2\n5\n", [[0, -5], [5, 0]]),
    ],
)
def test_a_programs_matrix(content, matrix):
    assert read_matrix(content.encode(), 2).toarray().tolist() == matrix


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,0\n0,1\n", "no line begins a real matrix"),
        (f"{BANNER}coordinate real general\n2 2 1\n0 0 1\n", "count from 1"),
        (f"{BANNER}coordinate real general\n2 2 3\n1 1 1\n", "promises 3 entries and holds 1"),
        (f"{BANNER}coordinate real general\n9 9 0\n", "there are 2 points"),
    ],
)
def test_a_flawed_matrix_is_named(content, cause):
    with pytest.raises(bt.InputError, match=cause):
        read_matrix(content.encode(), 2)
