"""No coordinate is dropped or invented: where the file leaves doubt, the user is asked."""

import numpy as np
import pytest

import beltrami as bt

POINTS = np.random.default_rng(0).normal(size=(30, 3)).round(4)
STEPS = {
    "restarting": np.tile(np.arange(10), 3),
    "in hundreds": 5000 + 100 * np.arange(30),
    "one for each frame": np.repeat(np.arange(10), 3),
    "with rows left out": np.delete(np.arange(33), [4, 11, 20]),
}


def write(folder, name, template, header=""):
    rows = [template.format(*point, k=k) + "\n" for k, point in enumerate(POINTS)]
    (folder / name).write_text(header + "".join(rows))
    return folder / name


@pytest.mark.parametrize("name", ["a.xyz", "a.csv"])
@pytest.mark.parametrize(
    "row",
    [
        "{} {} {},",
        "{}, {}, {};",
        "({}, {}, {})",
        "[{} {} {}]",
        "{} {} {}m",
        "P{k}({}, {}, {})",
        "{k}: {},{},{}",
        "2024-01-31 12:00:00 {},{},{}",
    ],
)
def test_a_number_that_touches_other_text_is_refused_with_its_line(tmp_path, name, row):
    with pytest.raises(bt.InputError, match=r"line 1: .* is not a number"):
        bt.read_cloud(write(tmp_path, name, row))


@pytest.mark.parametrize("label", ["P{k}", "scan_{k}.png", "north wall", "2024-01-31T12:00:{k:02}.5Z"])
def test_names_and_dates_are_values(tmp_path, label):
    cloud = bt.read_cloud(write(tmp_path, "a.csv", label + ",{},{},{}"))
    np.testing.assert_array_equal(cloud.points, POINTS)


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize(("width", "place"), [(2, 0), (2, 2), (11, 0), (11, 1)])
def test_a_step_counter_is_not_taken_for_a_coordinate(tmp_path, steps, width, place):
    states = np.random.default_rng(0).random((30, width))
    np.savetxt(tmp_path / "a.txt", np.insert(states, place, STEPS[steps], axis=1))
    with pytest.raises(bt.InputError, match=f"column {place + 1} may hold steps.*columns="):
        bt.read_cloud(tmp_path / "a.txt")
    others = [column for column in range(width + 1) if column != place]
    np.testing.assert_array_equal(bt.read_cloud(tmp_path / "a.txt", others).points, states)


def test_a_lattice_and_a_height_map_are_points(tmp_path):
    lattice = np.argwhere(np.ones((12, 12)))
    heights = np.column_stack([lattice, np.sin(lattice.sum(axis=1))])
    for name, points in (("a.txt", lattice), ("a.xyz", heights)):
        np.savetxt(tmp_path / name, points)
        np.testing.assert_array_equal(bt.read_cloud(tmp_path / name).points, points)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{},{},{},0.{k}"),
        ("", "{},{},{},0,0.6,0.8,0.5,0.5,0.{k}"),
        ("", "{},{},{},0.{k},0,0.6,0.8"),
        ("x,y,height\n", "{},{},{}"),
        ("a,b,c,d\n", "{},{},{},0.{k}"),
        ("u,v,t\n", "{},{},{}"),
        ("x1,y1,z1,x2\n", "{},{},{},0.{k}"),
    ],
)
def test_columns_that_may_be_values_must_be_chosen(tmp_path, header, row):
    path = write(tmp_path, "a.csv", row, header)
    with pytest.raises(bt.InputError, match=r"ambiguous.*columns= or --columns"):
        bt.read_cloud(path)
    np.testing.assert_array_equal(bt.read_cloud(path, "1-3").points, POINTS)


@pytest.mark.parametrize(
    ("header", "row"),
    [("x1,y1,z1", "{},{},{}"), ("east,north,elev\n(m),(m),(m)", "{},{},{}"), ("step,a,b,c", "{k}0,{},{},{}")],
)
def test_names_that_tell(tmp_path, header, row):
    np.testing.assert_array_equal(bt.read_cloud(write(tmp_path, "a.csv", row, header + "\n")).points, POINTS)


def test_an_array_must_be_chosen_among_others_of_other_lengths(tmp_path):
    np.savez(tmp_path / "a.npz", scan=POINTS[:10], mesh=POINTS)
    with pytest.raises(bt.InputError, match="any of the arrays scan, mesh"):
        bt.read_cloud(tmp_path / "a.npz")
    np.testing.assert_array_equal(bt.read_cloud(tmp_path / "a.npz", "scan").points, POINTS[:10])
