"""The report in Chromium, with no network."""

import dataclasses
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import beltrami as bt
from beltrami.reporting.pages import write_pages
from beltrami.reporting.results import Results

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
HOSTILE = '</td><script>alert(1)</script><img src=x onerror="alert(2)"> [a](b) $\\bad$ ' + "long" * 40

pytestmark = pytest.mark.skipif(
    CHROMIUM is None and "CI" not in os.environ, reason="the browser test needs Chromium on the PATH"
)


@bt.claim(HOSTILE, rule=HOSTILE, source=HOSTILE, formula=HOSTILE)
def hostile(run):
    yield bt.judge.agrees(HOSTILE, 1, 1, 0.1)
    yield bt.Panel(HOSTILE[:80], HOSTILE[60:80], HOSTILE[60:80], [bt.Series(HOSTILE[60:80], [1, 2], [3, 4])])


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Every stored claim, though only some have their figures drawn, and one whose every text is markup."""
    stored = Results.load(Path(__file__).parents[2] / "reports/results.json")
    claims = [dataclasses.replace(c, panels=c.panels * (n % 16 == 0)) for n, c in enumerate(stored.claims)]
    results = dataclasses.replace(stored, claims=[*claims, hostile.decide()], sources=[HOSTILE])
    path, events = write_pages(results, tmp_path_factory.mktemp("report")), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, events.append)
        page.goto(path.as_uri())
        yield page, events, results, path


def test_it_loads_whole_from_one_file(opened):
    page, events, results, path = opened
    assert [getattr(event, "url", event) for event in events] == [path.as_uri()]
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == sum(bool(c.panels) + bool(c.formula) for c in results.claims) - 1
    assert min(widths) > 0
    targets = page.eval_on_selector_all("a", "links => links.map(a => document.querySelector(a.hash).id)")
    assert targets == [claim.id for claim in results.claims]


def test_a_users_words_stay_text(opened):
    page, _, _, path = opened
    assert page.locator("script").count() == 0
    assert page.locator("#hostile").inner_text().count(HOSTILE) >= 5
    markdown = path.with_name("README.md").read_text(encoding="utf-8").splitlines()
    outside_code = [line for line in markdown if line != HOSTILE and not line.startswith("    ")]
    assert not [line for line in outside_code if "<script>" in line or "[a](b)" in line]


@pytest.mark.parametrize(("medium", "width"), [("screen", 360), ("print", 700)])
def test_nothing_sticks_out_of_the_page(opened, medium, width):
    """On a phone a wide formula scrolls in its own box. Paper cannot scroll."""
    page = opened[0]
    page.emulate_media(media=medium)
    page.set_viewport_size({"width": width, "height": 800})
    boxes = "html, .scroll" if medium == "print" else "html, div.scroll"
    assert (
        page.eval_on_selector_all(boxes, "all => all.filter(e => e.scrollWidth > e.clientWidth).length") == 0
    )
