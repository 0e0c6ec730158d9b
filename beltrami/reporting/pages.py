"""The report's pages and figures, drawn from results alone."""

import base64
import io
import re
from pathlib import Path

import jinja2
from matplotlib import mathtext
from matplotlib.font_manager import FontProperties

from beltrami._core import files
from beltrami.plotting import draw
from beltrami.reporting.results import Results

_DPI = 110


def write_pages(results: Results, folder: str | Path) -> Path:
    """Writes README.md, figures/ and the self-contained index.html, whose path it returns."""
    folder = files.writable_folder(folder)
    pictures = {}
    for claim in results.claims:
        if claim.panels:
            figure, png = draw.figure_of(claim.panels), folder / "figures" / f"{claim.id}.png"
            draw.save(figure, png, _DPI)
            figure.set_layout_engine("none")  # it is laid out now, which was half the work
            draw.save(figure, png.with_suffix(".pdf"))
            pictures[claim.id] = _data_address("png", png.read_bytes())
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
