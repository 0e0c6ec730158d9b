"""The report's pages and figures, drawn from results alone."""

import base64
import functools
import io
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
from matplotlib import mathtext
from matplotlib.font_manager import FontProperties

from beltrami._core import files
from beltrami.convergence.runner import Runner, Task
from beltrami.plotting import draw
from beltrami.plotting.panel import Panel
from beltrami.reporting.results import Results

_DPI = 110
_FIGURES_A_PROCESS = 4  # fewer do not repay the time it takes to start


def write_pages(results: Results, folder: str | Path, jobs: int = 1) -> Path:
    """Writes README.md, figures/ and the self-contained index.html, whose path it returns."""
    folder = files.writable_folder(folder)
    pictures = _write_figures(results, folder / "figures", jobs)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("beltrami.reporting"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(typeset=typeset, text=_markdown_text)
    for template, name in (("report.md", "README.md"), ("report.html", "index.html")):
        page = templates.get_template(template).render(results=results, pictures=pictures)
        files.write_atomically(folder / name, page)
    return folder / "index.html"


def _write_figures(results: Results, folder: Path, jobs: int) -> dict[str, str]:
    """Each claim's picture, to embed. Only this process writes, since Ctrl-C kills the others mid-step."""
    drawn = [claim for claim in results.claims if claim.panels]
    tasks = [Task(functools.partial(_png_and_pdf, claim.panels), (), len(claim.panels)) for claim in drawn]
    runner, pictures = Runner(jobs=max(1, min(jobs, len(tasks) // _FIGURES_A_PROCESS))), {}
    for number, (png, pdf) in runner.completed(tasks):
        name = drawn[number].id
        files.write_atomically(files.writable_folder(folder) / f"{name}.png", png)
        files.write_atomically(folder / f"{name}.pdf", pdf)
        pictures[name] = _data_address("png", png)
    return pictures


def _png_and_pdf(panels: Sequence[Panel]) -> tuple[bytes, bytes]:
    figure = draw.figure_of(panels)
    png = draw.rendered(figure, "png", _DPI)
    figure.set_layout_engine("none")  # it is laid out now, which was half the work
    return png, draw.rendered(figure, "pdf")


def _data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def typeset(formula: str) -> str:
    """A picture of the formula, which needs no script and no network. Empty if it cannot be typeset."""
    picture = io.BytesIO()
    try:
        font = FontProperties(size=14, math_fontfamily="cm")
        mathtext.math_to_image(f"${formula}$", picture, font, format="svg")
    except (ValueError, RecursionError):
        return ""
    return _data_address("svg+xml", picture.getvalue())


def _markdown_text(text: object) -> str:
    """One line in which no character means anything to Markdown."""
    return re.sub(r"([\\`*_\[\]<>|#$&~])", r"\\\1", " ".join(str(text).split()))
