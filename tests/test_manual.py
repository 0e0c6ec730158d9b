"""Every example in the README and the manual runs, and every link holds.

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

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REPORTS = [ROOT / "reports/gallery.md", ROOT / "reports/experiments.md"]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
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


@pytest.mark.release
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(python|sh)", p.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, title, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "sh":
            with contextlib.ExitStack() as stack:
                run_commands(block, stack)
    for name in [name for name in names if name.startswith("test_")]:
        names[name]()
