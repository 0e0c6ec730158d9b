"""A table comes back from a command with the rows and cells that went in."""

import csv
from pathlib import Path

import numpy as np
import pytest

import beltrami as bt

pytestmark = pytest.mark.filterwarnings("default::beltrami.ReliabilityWarning")

TABLES = {
    "names with a hash": "sample,x,y,v\n#1,0,0,1\n#2,1,0,\nA3,2,0,\nA4,3,0,4\n",
    "only such names": "sample,x,y,v\n#1,0,0,1\n#2,1,0,\n#3,2,0,\n#4,3,0,4\n",
    "names like numbers": "id,x,y,v\n9007199254740993,0,0,1\n007,1.0,0,\n#1,2,0,\n1.10,3,-0,4\n",
    "a line break": 'note,x,y,v\n"top\n\nsecond",0,0,1\nb,1,0,\nc,2,0,\nd,3,0,4\n',
    "percentages": "x,y,v\n0,0,1%\n1,0,\n2,0,\n3,0,4%\n",
    "a unit": "x,y,v\n0,0,1 mm\n1,0,\n2,0,\n3,0,4 mm\n",
    "totals": "site,x,y,v\na,0,0,1\nb,1,0,\nc,2,0,\nd,3,0,4\nTotal,6,0,5\n",
    "decimal commas": "x;y;v\n0;0,5;1\n1;0,5;\n2;0,5;\n3;0,5;4\n",
}


def rows_of(name, separator=","):
    with Path(name).open(newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("name", TABLES)
def test_fit_keeps_every_cell(run, name):
    Path("t.csv").write_text(TABLES[name])
    separator = ";" if ";" in TABLES[name] else ","
    assert run("fit t.csv --epsilon 0")[0] == 0
    found = rows_of("t-fit.csv", separator)
    assert [row[:-1] for row in found] == rows_of("t.csv", separator)
    assert [float(row[-1].replace(",", ".")) for row in found[1:5]] == pytest.approx([1, 2, 3, 4])


def test_none_is_a_class(run):
    Path("t.csv").write_text("x,y,damage\n0,0,None\n1,0,\n4,0,\n5,0,major\n")
    assert run("fit t.csv")[0] == 0
    assert [row[-1] for row in rows_of("t-fit.csv")[1:]] == ["None", "None", "major", "major"]


def test_two_units_are_ambiguous(run):
    Path("t.csv").write_text("x,y,v\n0,0,1 mm\n1,0,\n2,0,4 cm\n")
    status, _, err = run("fit t.csv")
    assert (status, "different units" in err) == (2, True)


def test_dropped_rows_keep_their_places_and_zero_normals_are_none(run):
    points = bt.Sphere().sample(1500, rng=0).points.copy()
    points[::7] = np.nan
    np.savez("frame.npz", points=points, normals=np.zeros_like(points))
    assert "--invalid drop" in " ".join(run("estimate frame.npz")[2].split())
    assert run("estimate frame.npz --invalid drop --out a.npz")[0] == 0
    np.testing.assert_allclose(np.load("a.npz")["mean_curvature"], 1 + 0 * points[:, 0], rtol=0.1)


COPIED = {
    "code": lambda k: f"{k:05d}",
    "stamp": lambda k: str(1_700_000_000_000_000_001 + k),
    "t": lambda k: f"1772421798.{k:09d}",
    "price": lambda k: "1.50",
    "phone": lambda k: f"+44 20 7946 {k:04d}",
    "note": lambda k: [" a, b ", "NA", ""][k % 3],
    "normals_1": lambda k: "7",
}


@pytest.fixture
def points(run):
    """Write in.csv, with columns that no double would bring back."""
    points = bt.Sphere().sample(400, rng=0).points
    rows = [[*(cell(k) for cell in COPIED.values()), *map("{:.8f}".format, p)] for k, p in enumerate(points)]
    with Path("in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*COPIED, "x", "y", "z"], *rows])
    return points


@pytest.mark.usefixtures("points")
def test_estimate_copies_every_cell_as_it_was_written(run):
    assert run("estimate in.csv --no-survey --out out.csv")[0] == 0
    given, found = rows_of("in.csv"), rows_of("out.csv")
    assert [row[:10] for row in found[1:]] == given[1:]
    assert found[0][:10] == [name.replace("normals", "input_normals") for name in given[0]]


@pytest.mark.usefixtures("points")
def test_identifiers_keep_their_digits_in_an_npz(run):
    assert run("estimate in.csv --no-survey --out out.npz")[0] == 0
    found = np.load("out.npz")
    assert (found["code"][42], int(found["stamp"][42])) == ("00042", 1_700_000_000_000_000_043)


def test_wide_integers_and_names_come_out_of_an_npz_unchanged(run, points):
    stamps = 2**60 + np.arange(400)
    np.savez("in.npz", points=points, stamp=stamps, name=stamps.astype(str))
    assert run("estimate in.npz --no-survey --out out.csv")[0] == 0
    assert [row[3:5] for row in rows_of("out.csv")[1:]] == [[str(stamp)] * 2 for stamp in stamps]
    assert "stamp is rounded" in " ".join(run("estimate in.npz --no-survey --out out.ply")[2].split())


def test_text_in_another_encoding_comes_back_byte_for_byte(run):
    Path("t.csv").write_bytes("größe,x,y,v\né,0,0,1\nü,1,0,\nß,2,0,3\n".encode("latin-1"))
    assert run("fit t.csv --epsilon 0")[0] == 0
    found = Path("t-fit.csv").read_bytes().splitlines()
    assert [line.rsplit(b",", 1)[0] for line in found] == Path("t.csv").read_bytes().splitlines()
