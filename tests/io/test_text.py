"""Text as people really save it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import beltrami as bt

POINTS = [[1.5, -2.25, 3], [0.125, 5, 6], [7, 8.5, -900], [1.5, -2.25, 3]]
ROWS = "1.5,-2.25,3\n0.125,5,6\n7,8.5,-900\n1.5,-2.25,3\n"
EUROPEAN = ROWS.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def call(content, name="cloud.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return bt.read_cloud(tmp_path / name, **options)

    return call


def each_row(template):
    return "".join(template.format(row, n) + "\n" for n, row in enumerate(ROWS.split()))


FORMS = {
    "plain": ROWS,
    "tabs": ROWS.replace(",", "\t"),
    "aligned": "  " + ROWS.replace(",", "    "),
    "bars": ROWS.replace(",", " | "),
    "decimal commas": "X;Y;Z\n" + EUROPEAN,
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "byte-order mark": "\ufeffx,y,z\r\n" + ROWS.replace("\n", "\r\n"),
    "UTF-16": ("x\ty\tz\n" + ROWS.replace(",", "\t")).encode("utf-16"),
    "Latin-1": ("x (µm),y (µm),z (µm)\n" + ROWS).encode("latin-1"),
    "old Macintosh": ROWS.replace("\n", "\r"),
    "title": "Scan of the 3rd floor,,\n\nx,y,z\n" + ROWS,
    "comments": "# by a scanner, 2024\n" + ROWS.replace("6\n", "6\n# a pause\n"),
    "banners": "######\n### 1. scan\n```\n" + ROWS + "```",
    "count": "4\n" + ROWS,
    "CloudCompare": "//X;Y;Z\n4\n" + ROWS.replace(",", ";"),
    "units": "X [m],Y [m],Z [m]\n" + ROWS,
    "a line of units": "x,y,z\nm,m,m\n" + ROWS,
    "blank rows": ROWS.replace("\n", "\n\n,,\n"),
    "Fortran": ROWS.replace("-900", "-0.9D+03").replace("0.125", "1.25-001"),
    "separators at the end": "x,y,z,\n" + each_row("{},"),
    "pandas": ",x,y,z\n" + each_row("{1},{0}"),
    "row numbers": each_row("{1},{0}"),
    "names and values": "name,x,y,z,f\n" + each_row("p{1},{0},0.{1}"),
    "another order": "Z,x,y\n" + "".join(f"{z},{x},{y}\n" for x, y, z in POINTS),
    "normals": each_row("{},0,0.6,0.8"),
    "colours": each_row("{},255,{},17"),
    "joined files": "x,y,z\n" + ROWS.replace("6\n", "6\nx,y,z\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(read, form):
    assert read(FORMS[form]).points.tolist() == POINTS


def test_the_other_columns_are_kept_in_their_roles(read):
    cloud = read("id,x,y,z,nx,ny,nz,red,green,blue,heat,tag\n" + each_row("{1},{0},0,0,1,9,8,7,0.{1},a"))
    assert (cloud.normals[0].tolist(), cloud.colors[0].tolist()) == ([0, 0, 1], [9, 8, 7])
    assert (list(cloud.values), cloud.values["heat"][3]) == (["id", "heat", "tag"], 0.3)


def test_no_column_is_lost_to_another_of_its_name(read):
    cloud = read("x,y,z,f,f 6,f\n" + each_row("{},1,2,3"))
    assert [column[0] for column in cloud.values.values()] == [1, 2, 3]


def test_pts_has_counts_intensities_and_colours(read):
    rows = each_row("{},-1200,1,2,{}").replace(",", " ").splitlines()
    cloud = read("\n".join(["3", *rows[:3], "1", rows[3]]), "scan.PTS")
    assert (cloud.points.tolist(), cloud.colors[3].tolist()) == (POINTS, [1, 2, 3])


@pytest.mark.parametrize("columns", ["z,X", "3,1", [2, 0], ["z", "x"], [-1, 0]])
def test_columns_override(read, columns):
    assert read("x,y,z\n" + ROWS, columns=columns).points[0].tolist() == [3, 1.5]


def test_an_ambiguous_comma_is_settled_by_the_user(read):
    text = "x;y\n1,500;2\n3,250;4\n"
    with pytest.raises(bt.InputError, match="1,500 on line 2 is ambiguous"):
        read(text)
    assert [read(text, decimal=mark).points[0, 0] for mark in ",."] == [1.5, 1500]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("# nothing\n\n", "no points"),
        ("x,y,z\n", "no numbers"),
        ("one,two\nthree,four\n", "no numbers"),
        (ROWS + "1.5,2", "line 5 has 2 fields.*truncated"),
        ("9\n" + ROWS, "promises 9 points and it holds 4"),
        (ROWS.replace("8.5", "8.S"), "line 3: '8.S' is not a number"),
        ("1.S" + ROWS[3:], "line 1: '1.S' is not a number"),
        ("x,y,z\n#DIV/0!" + ROWS[3:], "line 2: '#DIV/0!' is not a number"),
        (ROWS.replace("0.125", "######").replace(",", " "), "line 2: '######' is not a number"),
        ('x,y,z\n"' + ROWS[3:], "line 2 has 1 fields"),
        ("x,y\n,33\n1,2\n3,5\n", "line 2 has no finite number in column x"),
        (ROWS.replace("1.5", "(1.5)").replace("7", "(7)"), "line 1: '.1.5.' is not a number"),
        ('"0"; "-11_0\n166"; "-171"; "-4269"1\n"; "1"', "line"),
        ("x,y,z\n" + ROWS.replace("8.5", ""), "line 4 has no finite number in column y"),
        (ROWS.replace("8.5", "inf"), "line 3 has no finite number"),
        (EUROPEAN.replace("8,5", "8.5"), "decimal point.*decimal comma"),
        ("x,y,z\n" + "1,5,2,5,3,5\n" * 4, "names 3 columns but the rows have 6"),
        ("x (m),y (m),z (ft)\n" + ROWS, "different units"),
        ("lat,lon,h\n" + ROWS, "angles"),
        ("0,1.5,2\n1,2.5,3\n2,4.5,1\n", "row numbers or a coordinate"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line_or_cause(read, content, cause):
    with pytest.raises(bt.InputError, match=f"cannot read .*cloud.csv: .*{cause}"):
        read(content)


NUMBERS = st.floats(-1e12, 1e12).filter(lambda x: abs(x) > 1e-200 and x != round(x))


@settings(max_examples=150)
@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", ","), (" ", "."), (" ", ","), (", ", ".")]),
    st.sampled_from(["{:.17g}", "{:.16e}", "{:+.16E}"]),
    st.sampled_from(["", "x,y,z\n", "# a remark\n", "\ufeffX (m),Y (m),Z (m)\n\n"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_is_written_is_read_back_exactly(tmp_path_factory, rows, marks, style, head, end):
    (separator, decimal), path = marks, tmp_path_factory.getbasetemp() / "written.txt"
    lines = [separator.join(style.format(x).replace(".", decimal) for x in row) for row in rows]
    path.write_bytes((head.replace(",", separator) + end.join(lines)).encode())
    np.testing.assert_array_equal(bt.read_cloud(path, decimal=decimal).points, rows)


PIECES = [*'01279.,;| \t\n\n\r"-+eEdxyz#/()%', "nan", "inf", "1e999", "\ufeff", "²", "٣", "x,y,z\n", ROWS]


@pytest.mark.filterwarnings("ignore::beltrami.ReliabilityWarning")
@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from([".csv", ".pts", ".obj"]))
def test_any_text_gives_finite_points_or_a_refusal(tmp_path_factory, text, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_bytes(text.encode())
    try:
        points = bt.read_cloud(path).points
    except bt.InputError:
        return
    assert points.size
    assert np.isfinite(points).all()
