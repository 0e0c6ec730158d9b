"""A check as a page and as JUnit XML."""

import math
import os
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from playwright.sync_api import sync_playwright

import beltrami as bt
from beltrami.convergence.check.conditions import Condition
from beltrami.convergence.check.laws import Law
from beltrami.convergence.check.modes import Sense
from beltrami.convergence.inference.finding import Finding
from beltrami.convergence.measure.portrait import Portrait
from beltrami.plotting import error_map, figures
from beltrami.reporting.checks.pictures import Pictures

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # a missing glyph, or axes with no room

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MARKUP = '_</td><script>alert(1)</script><img src=x onerror="alert(2)"> ]]> {{ 1 }} $\\bad$ ' + "long" * 90
HOSTILE = MARKUP + "\x00\x1b\udc80\uffff"
SHOWN = MARKUP + r"\x00\x1b\udc80\uffff"

OLD = bt.Check.load(Path(__file__).parents[1] / "saved/check-1.json")  # it breaks a law
GOOD = bt.Check.load(Path(__file__).parents[1] / "saved/baseline-1.json")
NOISE = Condition(
    bt.Verdict.REFUTED, 0.01, 0.1, "spacings", [0.01, 0.1, 1], [0.02, 0.3, math.nan], 0.1, "0.01"
)
OPEN = Sense(bt.Verdict.INCONCLUSIVE, findings=[Finding("sphere", bt.Verdict.INCONCLUSIVE, "", "", "slow")])
FAILED = {"passed": False, "verdict": bt.Verdict.REFUTED}
UNSETTLED = {"passed": False, "verdict": bt.Verdict.INCONCLUSIVE}


def portrait(coordinates, errors=None):
    points = np.random.default_rng(0).normal(size=(1200, coordinates))
    graded = np.where(points[:, 0] > 2, np.nan, np.exp(3 * points[:, -1]))
    return Portrait.of(points, graded if errors is None else np.full(len(points), errors))


def hostile():
    finding = Finding(HOSTILE, bt.Verdict.REFUTED, HOSTILE, HOSTILE, HOSTILE)
    return replace(
        OLD,
        estimator=HOSTILE,
        diagnosis=HOSTILE,
        pointwise=replace(OLD.pointwise, verdict=bt.Verdict.REFUTED, findings=[finding]),
        laws=[Law("constants", False, True, HOSTILE)],
        cells={HOSTILE: OLD.cells["torus"]},
        portraits={HOSTILE: portrait(3), "circle": portrait(2), "flat torus": portrait(4)},
        conditions={"noise": replace(NOISE, words=HOSTILE)},
        notes=[HOSTILE],
        skipped=[HOSTILE],
        worse=[HOSTILE],
        traceback=HOSTILE,
        settings={"cases": [HOSTILE]},
        versions={HOSTILE: "1"},
    )


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and "CI" not in os.environ:
        pytest.skip("the browser test needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize("is_compared", [False, True], ids=["check", "comparison"])
def test_the_page_in_a_browser(browser, tmp_path, is_compared):
    result = (
        bt.Comparison({HOSTILE: hostile(), "none": replace(GOOD, cells={})}) if is_compared else hostile()
    )
    path = bt.write_page(result, tmp_path / "new/page.html")
    page = browser.new_page(offline=True, viewport={"width": 360, "height": 800})
    events = []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, events.append)
    page.goto(path.as_uri())
    assert [getattr(event, "url", event) for event in events] == [path.as_uri()]
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 2 + 3 + 1 + 2 * is_compared  # curves, shapes, the condition and the comparison
    assert min(widths) > 0
    assert page.locator("script").count() == 0
    text = page.locator("body").inner_text()
    assert text.startswith("Comparison: 1 of 2 passed" if is_compared else f"FAILED: {SHOWN}")
    assert text.count(SHOWN) == 15 + is_compared
    assert page.locator("pre").inner_text() == SHOWN
    assert "At N = 1,200" in text
    targets = page.eval_on_selector_all("a", "links => links.map(a => document.querySelector(a.hash).id)")
    assert len(set(targets)) == 2 * is_compared
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    wider = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.eval_on_selector_all("html, table, td, pre, figure", wider) == 0


def test_a_file_of_the_first_release_has_a_page(tmp_path):
    page = bt.write_page(OLD, tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<title>FAILED: leaky</title>" in page
    assert page.count("<img") == 3
    assert "The error on the shape" not in page


def test_checks_without_cells_have_a_page_and_a_plot(tmp_path):
    empty = replace(OLD, cells={}, limits={}, laws=[], pointwise=OPEN, **UNSETTLED)
    comparison = bt.Comparison({"a": empty, "b": replace(empty, cells={"sphere": []})})
    comparison.plot(tmp_path / "plot.png")
    for result in (empty, comparison):
        page = bt.write_page(result, tmp_path / "page.html").read_text(encoding="utf-8")
        assert "INCONCLUSIVE" in page
        assert "No error was measured" in page
        assert "<img" not in page


def test_errors_that_are_all_zero_are_drawn():
    cells = {"sphere": [{"size": size, "pointwise": 0.0} for size in OLD.sizes]}
    assert len(Pictures.of(replace(OLD, cells=cells)).curves) == 1


def test_a_comparison_is_drawn_on_the_first_case_that_was_measured():
    own = replace(OLD, cells={"crashed": [], "scan": OLD.cells["torus"]})
    comparison = bt.Comparison({"_private": own, "public": own})
    ax = comparison.plot().axes[0]
    assert ax.get_title() == "On the scan"
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_private", "public"]
    with pytest.raises(bt.InputError, match="unknown case 'sphere'"):
        comparison.panels("sphere")


@pytest.mark.parametrize(
    ("drawn", "words"),
    [
        (portrait(1), "No estimate at"),
        (portrait(9), "Projected from 9 coordinates"),
        (portrait(3, 0), "The largest error is 0."),
        (portrait(3, math.nan), "No estimate at"),
        (portrait(2, math.inf), "No estimate at"),
        (Portrait(5, [[1, 1, 1], [math.nan, 0, 0]], [1, 2]), "The largest error is 1."),
        (Portrait(5, [[1, 2, 3, 4]], [1]), "At N = 5"),
    ],
)
def test_any_portrait_is_drawn(drawn, words):
    check = replace(OLD, cells={}, portraits={"case": drawn, "empty": Portrait(0, [], [])})
    [picture] = Pictures.of(check).shapes.values()
    assert words in picture.words


@pytest.mark.parametrize("coordinates", [2, 3, 4])
def test_one_point_without_an_estimate_shows_through_all_others(coordinates):
    points = np.random.default_rng(0).normal(size=(1000, coordinates))
    errors = np.linspace(0, 1, len(points))
    errors[np.argmin(np.linalg.norm(points, axis=1))] = np.nan
    figure = error_map.figure_of(points, errors)
    figure.legends.clear()
    pixels = np.frombuffer(figures.rendered(figure, "rgba", 100), np.uint8).reshape(-1, 4)[:, :3] / 255
    assert np.sum(np.abs(pixels - to_rgb("#e0001b")).max(axis=1) < 0.05) > 10
    assert figure.axes[1].get_xlabel() == "error at a point"


@pytest.mark.parametrize("errors", [[0, 0, 0], [math.nan] * 3, [0.1, math.inf, 0.2]])
@pytest.mark.parametrize("levels", [[0, 1, 2], [1e-3, 1, 1e3]])
def test_any_condition_is_drawn(levels, errors):
    conditions = {
        "a": replace(NOISE, levels=levels, errors=errors),
        "b": replace(NOISE, levels=[], errors=[]),
    }
    assert list(Pictures.of(replace(OLD, cells={}, conditions=conditions)).conditions) == ["a"]


def junit(result, folder):
    return ElementTree.parse(bt.write_junit(result, folder / "junit.xml")).getroot()


@pytest.mark.parametrize(
    ("changes", "failures"),
    [
        ({}, []),
        ({"weak": OPEN, "orientation": OPEN, "conditions": {"noise": NOISE}}, []),
        ({"laws": [Law("scaling", False, False, "units")]}, []),
        ({"laws": [Law("scaling", False, True, "units")], **FAILED}, ["verdict", "law: scaling"]),
        ({"pointwise": OPEN, **UNSETTLED}, ["verdict", "sense: pointwise"]),
        ({"orientation": OPEN, "require": ["orientation"], **UNSETTLED}, ["verdict", "sense: orientation"]),
        ({"conditions": {"noise": NOISE}, "require": ["noise"], **FAILED}, ["verdict", "condition: noise"]),
        ({"worse": ["it rose"], **FAILED}, ["verdict", "baseline"]),
        (FAILED, ["verdict"]),
    ],
)
def test_the_xml_fails_exactly_where_the_check_does(tmp_path, changes, failures):
    root = junit(replace(GOOD, **changes), tmp_path)
    assert [test.get("name") for test in root.findall(".//testcase[failure]")] == failures
    assert root.get("failures") == root[0].get("failures") == str(len(failures))


def test_what_does_not_count_is_skipped_with_its_words(tmp_path):
    root = junit(replace(GOOD, laws=[Law("scaling", False, False, "units")]), tmp_path)
    assert root.find(".//testcase[@name='law: scaling']/skipped").get("message") == "units"


def test_any_text_makes_valid_xml(tmp_path):
    root = junit(bt.Comparison({HOSTILE: hostile(), "good": GOOD}), tmp_path)
    assert [suite.get("name") for suite in root] == [SHOWN, "good"]
    assert root.find(".//failure").get("message") == f"FAILED: {SHOWN}"
    assert int(root.get("tests")) == sum(len(suite) for suite in root)


@pytest.mark.parametrize("write", [bt.write_page, bt.write_junit])
def test_bad_input_is_refused(write, tmp_path):
    with pytest.raises(bt.InputError, match="result of check"):
        write("check.json", tmp_path / "file")
    with pytest.raises(bt.InputError, match="cannot write"):
        write(replace(OLD, cells={}), tmp_path)
