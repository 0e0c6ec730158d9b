"""Every example in the README and the manual runs, as does every one of the last release, and every link holds.

A block with a title is a file that later examples use. A command's comment may give its exit status.
"""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import beltrami as bt
import beltrami.testing.strategies

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REPORTS = [ROOT / "reports/gallery.md", ROOT / "reports/experiments.md"]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
LAST_RELEASE = "0ef79ca"
ELSEWHERE = ("make ", "pip ")  # CI runs the one, and test_installs.py the other


@pytest.mark.parametrize("page", PAGES + REPORTS, ids=lambda page: page.name)
def test_links_hold(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_names_everything():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in bt.__all__ if f"`{name}`" not in text] == []


def run_commands(block, stack):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for line in block.replace("8786", port).splitlines():
        if line.endswith("&"):
            process = subprocess.Popen(line[:-1], shell=True, env=os.environ | path, start_new_session=True)
            stack.callback(process.wait)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
        elif not line.startswith(ELSEWHERE):
            done = subprocess.run(line, shell=True, env=os.environ | path, capture_output=True, text=True)
            expected = re.search(r"# exits with (\d)", line)
            assert done.returncode == (int(expected[1]) if expected else 0), (line, done.stdout, done.stderr)


def run_blocks(blocks):
    names = {"__name__": "example"}
    for language, title, block in blocks:
        if title:
            Path(title).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "sh":
            with contextlib.ExitStack() as stack:
                run_commands(block, stack)
    for name in [name for name in names if name.startswith("test_")]:
        names[name]()


def examples(text):
    return [block for block in BLOCK.findall(text) if block[1] or block[0] in ("python", "sh")]


TODAY = {page.name: blocks for page in PAGES if (blocks := examples(page.read_text(encoding="utf-8")))}


@pytest.mark.release
@pytest.mark.parametrize("page", TODAY)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_blocks(TODAY[page])


def git(*words):
    """Give what git prints, which is nothing in a copy that lacks the history."""
    return subprocess.run(["git", *words], cwd=ROOT, capture_output=True, text=True).stdout


def does_work(block):
    return not all(line.startswith(ELSEWHERE) for line in block[2].splitlines())


def released_pages():
    """Give each page of the last release's manual, up to its last example that today's manual no longer runs."""
    known = {block for blocks in TODAY.values() for block in blocks}
    for path in RELEASED:
        blocks = examples(git("show", f"{LAST_RELEASE}:{path}"))
        changed = [number for number, block in enumerate(blocks) if block not in known and does_work(block)]
        if changed:
            yield pytest.param(blocks[: changed[-1] + 1], id=path)


RELEASED = re.findall(r".+\.md", git("ls-tree", "-r", "--name-only", LAST_RELEASE, "README.md", "docs"))


@pytest.mark.release
@pytest.mark.parametrize("blocks", list(released_pages()))
def test_the_last_releases_examples_still_run(blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_blocks(blocks)


@pytest.mark.skipif(not RELEASED, reason="this copy lacks the history that holds the last release")
def test_the_last_releases_names_are_still_there():
    table = git("show", f"{LAST_RELEASE}:docs/reference.md").split("| Command")[0]
    names = re.findall(r"`(\w+)`", table[table.index("|") :])
    assert [name for name in names if not hasattr(bt, name) and not hasattr(beltrami.testing, name)] == []
