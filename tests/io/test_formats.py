import csv
import os
from pathlib import Path

import h5py
import laspy
import numpy as np
import pye57
import pypcd4
import pytest
import trimesh
from scipy.io import savemat

import beltrami as bt
from beltrami.io.write import write_cloud

POINTS = np.random.default_rng(0).integers(-800, 800, (30, 3))[[*range(30), 0]] / 8  # exact in any format
MESH = trimesh.Trimesh(POINTS, [[5, 1, 2], [2, 3, 5]], process=False)  # most vertices are in no face
VTK = "# vtk DataFile Version 3.0\nscan\n"
SHIFT = np.vstack([np.eye(4)[:3], [500, 500, 500, 1]])


def las(path):
    data = laspy.create(point_format=0)
    data.header.scales, data.header.offsets = [0.125] * 3, [-1e5] * 3
    data.x, data.y, data.z = POINTS.T
    data.write(path)


def e57(path):
    with pye57.E57(str(path), mode="w") as file:
        file.write_scan_raw(
            {f"cartesian{axis}": column.copy() for axis, column in zip("XYZ", POINTS.T, strict=True)}
        )


def hdf5(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["scan/points"] = POINTS.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def text(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def pcd(encoding):
    return lambda path: pypcd4.PointCloud.from_xyz_points(POINTS).save(path, pypcd4.Encoding(encoding))


WRITERS = {
    "a.npy": lambda path: np.save(path, POINTS),
    "a.npz": lambda path: np.savez_compressed(path, f=POINTS[:, 0], cloud=POINTS, scale=2.0),
    "a.mat": lambda path: savemat(path, {"P": POINTS, "title": "a scan"}),
    "binary.ply": lambda path: MESH.export(path),
    "text.ply": lambda path: MESH.export(path, encoding="ascii"),
    "a.obj": lambda path: path.write_text(
        "".join(f"v {x} {y} {z}\nvt 0 1\n" for x, y, z in POINTS) + "f 1/1 2/2 3/3\n"
    ),
    "a.off": lambda path: MESH.export(path),
    "text.pcd": pcd("ascii"),
    "binary.pcd": pcd("binary"),
    "compressed.pcd": pcd("binary_compressed"),
    "a.las": las,
    "a.laz": las,
    "a.e57": e57,
    "7.3.mat": hdf5,
    "a.ptx": lambda path: path.write_text(
        f"31\n1\n0 0 0\n{text(np.eye(3))}{text(SHIFT)}{text(POINTS - 500)}"
    ),
    "text.vtk": lambda path: path.write_text(
        f"{VTK}ASCII\nDATASET POLYDATA\nPOINTS 31 float\n{text(POINTS)}"
    ),
    "binary.vtk": lambda path: path.write_bytes(
        f"{VTK}BINARY\nDATASET POLYDATA\nPOINTS 31 double\n".encode() + POINTS.astype(">f8").tobytes()
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_row_is_kept_in_its_order(tmp_path, name):
    WRITERS[name](tmp_path / name)
    np.testing.assert_array_equal(bt.read_cloud(tmp_path / name).points, POINTS)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.obj"])  # which states no count
@pytest.mark.parametrize("share", [0.1, 0.7])
def test_a_truncated_file_is_refused(tmp_path, name, share):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(bt.InputError, match=f"cannot read .*{name}"):
        bt.read_cloud(path)


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_no_pickle_is_loaded(tmp_path, save):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    save(tmp_path / "a", np.array([Trap()]))
    with pytest.raises(bt.InputError, match=r"plain numbers.*[Oo]bject"):
        bt.read_cloud(next(tmp_path.iterdir()))
    assert not (tmp_path / "sprung").exists()


def test_a_pcd_may_have_spare_white_space(tmp_path):
    WRITERS["text.pcd"](path := tmp_path / "a.pcd")
    path.write_text(path.read_text().replace("\n", " \n \n"))
    np.testing.assert_array_equal(bt.read_cloud(path).points, POINTS)


def test_two_arrays_that_could_be_the_points_are_ambiguous(tmp_path):
    np.savez(tmp_path / "a.npz", before=POINTS, after=2 * POINTS)
    with pytest.raises(bt.InputError, match="any of the arrays before, after"):
        bt.read_cloud(tmp_path / "a.npz")
    np.testing.assert_array_equal(bt.read_cloud(tmp_path / "a.npz", "after").points, 2 * POINTS)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".txt", ".npz", ".ply"])
def test_what_is_written_comes_back_to_the_last_digit(tmp_path, suffix):
    points, heat = 1e6 + POINTS / 7, np.where(POINTS[:, 0] > 0, POINTS[:, 1] / 3, np.nan)
    write_cloud(tmp_path / f"a{suffix}", points, {"heat": heat, "normals": POINTS})
    cloud = bt.read_cloud(tmp_path / f"a{suffix}")
    for found, given in ((cloud.points, points), (cloud.values["heat"], heat), (cloud.normals, POINTS)):
        np.testing.assert_array_equal(found, given)


def test_text_cannot_become_a_spreadsheet_formula(tmp_path):
    texts = np.array(["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "plain"], object)
    with pytest.warns(bt.ReliabilityWarning, match="apostrophe"):
        write_cloud(tmp_path / "a.csv", -np.ones((6, 1)), {"=head": texts})
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row[1][0] for row in rows] == ["'"] * 6 + ["p"]
    assert rows[1][0] == "-1"


REAL = {
    "spot.obj": (2930, 3),
    "stanford-bunny.obj": (35_947, 3),
    "bun000.ply": (40_256, 3),
    "oni.xyz": (1435, 3),
    "twoCylinders.txt": (3610, 3),
    "ism_test_cat.pcd": (3400, 3),
    "capture0001.pcd": (249_647, 3),
    "bunny.pcd": (397, 3),
    "simple.laz": (1065, 3),
    "pdal_test.pts": (19, 3),
    "vegetation_1_3.las": (10_683, 3),
    "pointsCycloOctane.mat": (6040, 24),
}


@pytest.mark.skipif("BELTRAMI_DATA" not in os.environ, reason="BELTRAMI_DATA names no folder of public scans")
@pytest.mark.parametrize("name", REAL)
def test_public_scans(name):
    assert bt.read_cloud(Path(os.environ["BELTRAMI_DATA"], name), invalid="drop").points.shape == REAL[name]
