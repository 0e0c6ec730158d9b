"""The report in Chromium, with no network."""

import dataclasses
import os
import re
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


TEXTS = ("rule", "source", "formula", "title", "assumptions", "amends", "group", "argument")


@bt.claim(HOSTILE, **dict.fromkeys(TEXTS, HOSTILE))
def hostile(run):
    finding = bt.judge.reading(HOSTILE, bt.judge.agrees(HOSTILE, 1, 1, 0.1))
    yield from (finding, bt.judge.aside(finding))
    yield bt.Panel(HOSTILE[:80], HOSTILE[60:80], HOSTILE[60:80], [bt.Series(HOSTILE[60:80], [1, 2], [3, 4])])


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Every stored claim, though only some have their figures drawn, and one whose every text is markup."""
    stored = Results.load(Path(__file__).parents[2] / "reports/results.json")
    drawn = ("theory-schedule", "kernel-tail")
    claims = [dataclasses.replace(c, panels=c.panels * (c.id in drawn)) for c in stored.claims]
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
    formulas = sum(bool(c.formula) for c in results.claims if c.id != "hostile")
    assert len(widths) > formulas + sum(bool(c.panels) for c in results.claims)
    assert min(widths) > 0
    follow = "links => links.map(a => document.querySelector(a.hash).id)"
    assert sorted(page.eval_on_selector_all(".claims a", follow)) == sorted(
        claim.id for claim in results.claims
    )
    assert page.eval_on_selector_all("a", "links => links.every(a => document.querySelector(a.hash))")


def test_the_first_screen_holds_the_summary_and_the_rate_plot(opened):
    page, _, _, path = opened
    page.set_viewport_size({"width": 1280, "height": 800})
    headings = page.locator(".summary h2").all_inner_texts()
    assert [heading.split()[0] for heading in headings] == [
        "What",
        "Main",
        "Smaller",
        "The",
        "How",
        "An",
        "Your",
    ]
    ends = [page.locator(".summary ul").nth(number).bounding_box() for number in range(5)]
    assert max(box["y"] + box["height"] for box in [*ends, page.locator("img").first.bounding_box()]) <= 800
    markdown = path.with_name("README.md").read_text(encoding="utf-8").splitlines()
    assert [line[3:] for line in markdown if line.startswith("## ")] == [*headings, "Errata"]


def test_a_claims_detail_is_one_click_away(opened):
    page = opened[0]
    assert not page.locator("#energy-printed").is_visible()
    page.locator(".errata a[href='#energy-printed']").click()
    assert "Proof:" in page.locator("#energy-printed").inner_text()
    assert abs(page.locator("#energy-printed").bounding_box()["y"]) < 50


def test_every_markdown_link_leads_to_a_file(opened):
    for path in opened[3].parent.rglob("*.md"):
        lines = [
            line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("    ")
        ]
        targets = re.findall(r"(?<!\\)\]\(([^)]+)\)", "\n".join(lines))
        assert [target for target in targets if not (path.parent / target).exists()] == []


def test_an_aside_wears_no_verdict(opened):
    aside = opened[0].locator("#hostile tr.aside")
    assert aside.locator(".verdict").count() == 0
    assert "aside: holds" in aside.inner_text()


def test_a_users_words_stay_text(opened):
    page, _, _, path = opened
    assert page.locator("script").count() == 0
    page.locator(".claims a[href='#hostile']").click()
    assert page.locator("#hostile").inner_text().count(HOSTILE) >= 8
    markdown = [
        line for file in path.parent.rglob("*.md") for line in file.read_text(encoding="utf-8").splitlines()
    ]
    outside_code = [line for line in markdown if not line.startswith("    ")]
    assert not [line for line in outside_code if "<script>" in line or "[a](b)" in line]


@pytest.mark.parametrize(("medium", "width"), [("screen", 360), ("print", 700)])
def test_nothing_sticks_out_of_the_page(opened, medium, width):
    """On a phone a wide formula or figure scrolls in its own box. Paper cannot scroll."""
    page = opened[0]
    page.emulate_media(media=medium)
    page.set_viewport_size({"width": width, "height": 800})
    boxes = "html, .scroll, td" if medium == "print" else "html, table, td"
    assert (
        page.eval_on_selector_all(boxes, "all => all.filter(e => e.scrollWidth > e.clientWidth).length") == 0
    )
