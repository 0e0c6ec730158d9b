"""VTK's legacy format, VTP and VTU, through VTK's own library."""

import re
import threading
from pathlib import Path
from typing import Any

import numpy as np

from beltrami._core.errors import InputError, warn
from beltrami._core.machine import memory
from beltrami.io.formats.common import extra, from_fields, unstrip, with_faces
from beltrami.io.table import Table, plain_name

_ONE_READER = threading.Lock()  # VTK has one message window for the whole process


def read_vtk(path: Path) -> Table:
    """Read the points of any data set, with their data and the cells that are polygons."""
    grid = _grid(path)
    as_array = _module("util.numpy_support").vtk_to_numpy
    fields = dict(zip("xyz", as_array(grid.GetPoints().GetData()).T, strict=True))
    data = grid.GetPointData()
    for array in map(data.GetAbstractArray, range(data.GetNumberOfArrays())):
        name = array.GetName()
        if array is data.GetNormals():
            name = "normals"
        elif array is data.GetScalars() and array.IsA("vtkUnsignedCharArray"):
            name = "colors" if array.GetNumberOfComponents() >= 3 else name
        while name in fields or plain_name(name) in ("x", "y", "z"):
            name = f"data_{name}"
        is_plain = array.IsNumeric() and not array.IsA("vtkBitArray")
        values = as_array(array) if is_plain else [*map(array.GetValue, range(array.GetNumberOfValues()))]
        fields[name] = np.reshape(values, (grid.GetNumberOfPoints(), -1))
    if grid.GetCellData().GetNormals() and not data.GetNormals():
        warn("its normals belong to cells and not to points, so they are left out")
    return with_faces(from_fields(fields), _polygons(grid))


def _grid(path: Path) -> Any:
    """Read a file as an unstructured grid. VTK tells of a flaw only by a message, and then carries on."""
    if path.suffix.lower() == ".vtk":
        reader = _module("vtkIOLegacy").vtkDataSetReader()
        for kind in ("Scalars", "Vectors", "Normals", "Tensors", "ColorScalars", "TCoords", "Fields"):
            getattr(reader, f"ReadAll{kind}On")()
        content = path.read_bytes()
        if re.match(rb".*\n.*\n\s*ASCII", content, re.IGNORECASE):  # keep every digit that was written
            content = re.sub(rb"(?i)(\sPOINTS\s+\d+\s+)float", rb"\1double", content) + b"\n"
        reader.ReadFromInputStringOn()
        reader.SetBinaryInputString(content, len(content))
    else:
        reader = _module("vtkIOXML").vtkXMLGenericDataObjectReader()
        reader.SetFileName(str(path))
    core = _module("vtkCommonCore")
    messages = core.vtkStringOutputWindow()
    with _ONE_READER:
        window, verbosity = core.vtkOutputWindow.GetInstance(), core.vtkLogger.GetCurrentVerbosityCutoff()
        core.vtkOutputWindow.SetInstance(messages)
        core.vtkLogger.SetStderrVerbosity(core.vtkLogger.VERBOSITY_OFF)
        reader.Update()
        core.vtkLogger.SetStderrVerbosity(verbosity)
        core.vtkOutputWindow.SetInstance(window)
    if complaint := re.search(r"line \d+\n(?:vtk\w+ \(\w+\): )?(.+)", messages.GetOutput()):
        raise InputError(f"it is truncated or damaged. VTK says: {complaint[1]:.200}")
    if not (size := reader.GetOutput().GetNumberOfPoints()):
        raise InputError("it holds no points")
    memory.require(300 * size, "listing its points", "Split it")  # an image only implies them
    converter = _module("vtkFiltersCore").vtkAppendFilter()
    converter.SetOutputPointsPrecision(converter.DOUBLE_PRECISION)
    converter.AddInputData(reader.GetOutput())
    converter.Update()
    return converter.GetOutput()


def _polygons(grid: Any) -> list[Any]:
    """Give the corners of each cell that is a piece of a surface. Vertices and lines are passed over."""
    kinds = _module("vtkCommonDataModel")
    ids = _module("vtkCommonCore").vtkIdList()
    polygons = []
    others = 0
    for cell in range(grid.GetNumberOfCells()):
        grid.GetCellPoints(cell, ids)
        corners = [*map(ids.GetId, range(ids.GetNumberOfIds()))]
        match grid.GetCellType(cell):
            case kinds.VTK_TRIANGLE | kinds.VTK_QUAD | kinds.VTK_POLYGON:
                polygons.append(corners)
            case kinds.VTK_TRIANGLE_STRIP | kinds.VTK_PIXEL:  # a pixel lists its corners as a strip does
                polygons += unstrip(corners)
            case kind:
                others += kind > kinds.VTK_POLY_LINE
    if others:
        warn(f"{others:,} of its cells are solids or are curved, so they are left out of the faces")
    return polygons


def _module(name: str) -> Any:
    return extra(f"vtkmodules.{name}", "vtk")
