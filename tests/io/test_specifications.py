"""Files that use the less common parts of their formats."""

import struct
import sys

import laspy
import numpy as np
import pye57
import pytest
from pye57 import libe57
from scipy import sparse
from scipy.io import savemat
from vtkmodules import vtkFiltersCore, vtkFiltersSources, vtkIOLegacy, vtkIOXML

import beltrami as bt

SQUARE = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]
ROWS = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n"
OBJ = "".join(f"v {row}\n" for row in ROWS.splitlines())
VTK = "# vtk DataFile Version 4.2\ntitle\nASCII\nDATASET "
POLYDATA = f"{VTK}POLYDATA\nPOINTS 4 float\n{ROWS}"
GRID = POLYDATA.replace("POLYDATA", "UNSTRUCTURED_GRID")
PLY = "ply\nformat {} 1.0\nelement vertex 4\n{}property float x\nproperty float y\nproperty float z\n{}end_header\n"
VIEWS = "property list uchar int views\n"
POINTS = np.random.default_rng(0).normal(size=(20, 3))


@pytest.fixture
def read(tmp_path):
    def call(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return bt.read_cloud(tmp_path / name)

    return call


SQUARES = {
    "triangles.vtk": GRID + "CELLS 3 11\n3 0 1 2\n2 0 3\n3 2 1 3\nCELL_TYPES 3\n5 3 5\n",
    "strip.vtk": POLYDATA + "TRIANGLE_STRIPS 1 5\n4 0 1 2 3\n",
    "image.vtk": VTK + "STRUCTURED_POINTS\nDIMENSIONS 2 2 1\nORIGIN 0 0 0\nSPACING 1 1 1\n",
    "strip.ply": PLY.format("ascii", "", "element tristrips 1\nproperty list int int vertex_indices\n")
    + f"{ROWS}8 0 1 2 -1 2 1 3 -1\n",
    "lists.ply": PLY.format("ascii", "", f"element face 2\n{VIEWS}property list uchar int vertex_indices\n")
    + f"{ROWS}2 7 7 3 0 1 2\n0 3 2 1 3\n",
    "continued.obj": OBJ + "# from C:\\scans \\\nf 1 2 \\\n3\nf -2 -3 -1\n",
    "coloured.off": f"OFF\n4 2 0\n{ROWS}3 0 1 2 0.5 0.5 0.5\n3 2 1 3 255 0 0\n",
}


@pytest.mark.parametrize("name", SQUARES)
def test_faces_are_numbered_and_wound_rightly(read, name):
    cloud = read(name, SQUARES[name])
    assert (cloud.points.tolist(), cloud.faces.tolist()) == (SQUARE, [[0, 1, 2], [2, 1, 3]])


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.vtk", GRID + "CELLS 1 5\n4 0 1 2 3\nCELL_TYPES 1\n10\n", "solids"),
        ("a.vtk", POLYDATA + "POLYGONS 1 4\n3 0 1 99999999\n", "not lists of the 4 vertices"),
        ("a.obj", OBJ + "vn 0 0 1\nvn 0 1 0\nf 1//1 2//1 3//1\nf 3//2 2//2 4//2\n", "normals are left out"),
        (
            "a.ply",
            PLY.format("ascii", VIEWS, "") + "0 0 0 0\n1 7 1 0 0\n0 0 1 0\n2 7 7 1 1 0\n",
            "views differ",
        ),
        (
            "a.ply",
            PLY.format("binary_little_endian", VIEWS, "").encode()
            + b"".join(struct.pack(f"<B{k}i3f", k, *range(k), *point) for k, point in enumerate(SQUARE)),
            "views differ",
        ),
    ],
)
def test_what_is_left_out_is_said(read, name, content, said):
    with pytest.warns(bt.ReliabilityWarning, match=said):
        assert read(name, content).points.tolist() == SQUARE


def test_an_obj_numbers_its_normals_apart_from_its_vertices(read):
    cloud = read("a.obj", OBJ + "vn 0 0 1\nvn 0 1 0\nf 1//2 2//1 3//-1\n")
    np.testing.assert_array_equal(cloud.normals, [[0, 1, 0], [0, 0, 1], [0, 1, 0], [np.nan] * 3])


def test_a_pcd_may_begin_its_rows_on_the_data_line_and_hold_wide_integers(read):
    rows = ROWS.replace("\n", f" {2**60 + 1}\n")
    cloud = read("a.pcd", f"FIELDS x y z stamp\nSIZE 4 4 4 8\nTYPE F F F U\nPOINTS 4\nDATA ascii{rows}")
    assert (cloud.points.tolist(), cloud.values["stamp"].tolist()) == (SQUARE, [2**60 + 1] * 4)


def test_the_data_of_a_vtk_are_values_whatever_they_are_called(read):
    data = "POINT_DATA 4\nSCALARS z double\nLOOKUP_TABLE default\n7 7 7 7\nNORMALS n float\n" + "0 0 1\n" * 4
    data += "TENSORS stress float\n" + "1 " * 36 + "\nFIELD f 1\nname 1 4 string\na\nb\nc\nd\n"
    cloud = read("a.vtk", POLYDATA + data)
    assert (cloud.points.tolist(), cloud.normals.tolist()) == (SQUARE, [[0, 0, 1]] * 4)
    assert [cloud.values[name][3] for name in ("data_z", "stress_9", "name")] == [7, 1, "d"]


def test_a_vtk_of_text_keeps_its_digits(read):
    assert read("a.vtk", POLYDATA.replace("1 1 0", "5000000.123 1 0")).points[3, 0] == 5000000.123


def test_a_vtk_that_is_cut_within_its_data_is_refused(read):
    with pytest.raises(bt.InputError, match="truncated"):
        read("a.vtk", POLYDATA + "POINT_DATA 4\nSCALARS f float\nLOOKUP_TABLE default\n1 2")


@pytest.mark.parametrize(
    ("name", "writer"),
    [
        ("a.vtk", vtkIOLegacy.vtkUnstructuredGridWriter),
        ("a.vtp", vtkIOXML.vtkXMLPolyDataWriter),
        ("a.vtu", vtkIOXML.vtkXMLUnstructuredGridWriter),
    ],
)
def test_a_sphere_as_vtk_writes_it(tmp_path, name, writer):
    sphere = vtkFiltersSources.vtkSphereSource(radius=1, theta_resolution=8, phi_resolution=5)
    source = (
        sphere if name == "a.vtp" else vtkFiltersCore.vtkAppendFilter(input_connection=sphere.output_port)
    )
    writer(file_name=str(tmp_path / name), input_connection=source.output_port).Write()
    cloud = bt.read_cloud(tmp_path / name)
    assert (len(cloud), len(cloud.faces)) == (26, 48)  # V - E + F = 2
    np.testing.assert_allclose(cloud.normals, cloud.points, atol=1e-5)
    assert (np.linalg.det(cloud.points[cloud.faces]) > 0).all()


def test_the_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "vtkmodules.vtkIOLegacy", None)
    with pytest.raises(ImportError, match=r"beltrami\[vtk\]"):
        read("a.vtk", POLYDATA)


@pytest.mark.parametrize("kind", [float, bool])
def test_a_mat_counts_from_one_and_may_hold_a_sparse_matrix(tmp_path, kind):
    matrix = sparse.eye_array(10**6, dtype=kind, format="csc")
    savemat(tmp_path / "a.mat", {"V": POINTS, "F": [[1, 2, 3], [4, 5, 6]], "L": matrix})
    assert bt.read_cloud(tmp_path / "a.mat").faces.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_tetrahedra_are_not_taken_for_faces(tmp_path):
    np.savez(tmp_path / "a.npz", points=POINTS, simplices=[[0, 1, 2, 3], [1, 2, 3, 4]])
    with pytest.warns(bt.ReliabilityWarning, match="simplices is left out"):
        assert bt.read_cloud(tmp_path / "a.npz").faces is None


def write_e57(path, fields, rotation):
    with pye57.E57(str(path), "w") as file:
        image = file.image_file
        image.extensionsAdd("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt")
        scan, pose, quaternion, prototype = (libe57.StructureNode(image) for _ in range(4))
        for name, value in rotation.items():
            quaternion.set(name, libe57.FloatNode(image, value))
        buffers = libe57.VectorSourceDestBuffer()
        for name, values in fields.items():
            is_whole = name.startswith("color")
            prototype.set(
                name, libe57.IntegerNode(image, 0, 0, 65535) if is_whole else libe57.FloatNode(image)
            )
            buffers.append(libe57.SourceDestBuffer(image, name, values, len(values), True, True))
        points = libe57.CompressedVectorNode(image, prototype, libe57.VectorNode(image, True))
        pose.set("rotation", quaternion)
        scan.set("pose", pose)
        scan.set("points", points)
        file.data3d.append(scan)
        writer = points.writer(buffers)
        writer.write(len(POINTS))
        writer.close()


@pytest.mark.parametrize("system", ["cartesian", "spherical"])
def test_an_e57_turns_its_points_and_normals_and_keeps_wide_colours(tmp_path, system):
    x, y, z = POINTS.T.copy()
    distance = np.linalg.norm(POINTS, axis=1)
    axes = {
        "cartesian": {"X": x, "Y": y, "Z": z},
        "spherical": {"Range": distance, "Azimuth": np.arctan2(y, x), "Elevation": np.arcsin(z / distance)},
    }
    fields = {system + axis: values for axis, values in axes[system].items()}
    fields |= {f"nor:normal{axis}": np.full(20, float(axis == "X")) for axis in "XYZ"}
    fields |= {f"color{channel}": np.full(20, 40000.0) for channel in ("Red", "Green", "Blue")}
    quarter_turn = {"z": 0.5**0.5, "y": 0.0, "w": 0.5**0.5, "x": 0.0}
    write_e57(tmp_path / "a.e57", fields, quarter_turn)
    cloud = bt.read_cloud(tmp_path / "a.e57")
    np.testing.assert_allclose(cloud.points, np.column_stack([-y, x, z]), atol=1e-12)
    np.testing.assert_allclose(cloud.normals, [[0, 1, 0]] * 20, atol=1e-12)
    np.testing.assert_array_equal(cloud.colors, 40000)


def write_las(path, system):
    data = laspy.create(point_format=6)
    data.header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(system))
    data.x, data.y, data.z = POINTS.T
    data.write(path)
    return path


def test_a_compound_system_is_in_degrees_unless_it_is_projected(tmp_path):
    with pytest.raises(bt.InputError, match="in degrees"):
        bt.read_cloud(write_las(tmp_path / "a.las", 'COMPD_CS["c",GEOGCS["WGS 84"],VERT_CS["h"]]'))
    projected = write_las(tmp_path / "b.las", 'COMPD_CS["c",PROJCS["UTM",GEOGCS["WGS 84"]],VERT_CS["h"]]')
    np.testing.assert_allclose(bt.read_cloud(projected).points, POINTS, atol=0.005)
