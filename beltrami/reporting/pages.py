"""The report's pages and figures, drawn from results alone."""

import functools
import io
import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib import mathtext
from matplotlib.font_manager import FontProperties

from beltrami._core.jobs.runner import Runner, Task
from beltrami._core.saving import files
from beltrami.convergence.claims.paper import Paper
from beltrami.convergence.claims.statement import Outcome
from beltrami.plotting import figures
from beltrami.plotting.panel import Panel
from beltrami.reporting import terms, wording
from beltrami.reporting.outline import errata, outline
from beltrami.reporting.rendering import data_address, environment
from beltrami.reporting.results import Results
from beltrami.reporting.summary import summarise

_DPI = 110
_FIGURES_A_PROCESS = 4  # fewer do not repay the time it takes to start
# The first of these that was measured has its plot of the error against N on the first screen, with this caption.
_RATE_CLAIMS = {
    "theory-schedule": "The error as the kernel narrows with N. Points are measured. The lines and the best t are "
    "theory's, with nothing fitted.",
    "laplacian-pointwise": "The point-cloud Laplacian's error as its kernel narrows on the paper's schedule.",
}
_RATE_DPI = 160  # it is shown larger than the others


def write_pages(results: Results, folder: str | Path, jobs: int = 1) -> Path:
    """Write the Markdown pages, figures/ and the self-contained index.html, and give the path of the last."""
    folder = files.writable_folder(folder)
    parts = outline(results.claims)
    about_papers = [claim for part in parts if part.paper for claim in part.claims]
    drawn = [claim for claim in about_papers if claim.panels]
    rate = next((claim for name in _RATE_CLAIMS for claim in drawn if claim.id == name), None)
    rate_figure = f"{rate.id}.rate" if rate else ""  # no claim's id has a dot
    rate_plot = _against_size(rate.panels) if rate else None
    pictures = _write_figures(results.claims, rate_figure, rate_plot, folder / "figures", jobs)
    papers = [part.paper for part in parts if part.paper and not part.paper.is_collection]
    templates = environment()
    templates.filters.update(typeset=typeset, text=_markdown_text, mathematics=_markdown_formula)
    templates.globals.update(
        results=results,
        title=_title(papers),
        papers=papers,
        parts=parts,
        points=summarise(parts),
        errata=errata(parts),
        untested={
            f"{paper.authors}: {place}": why for paper in papers for place, why in paper.untested.items()
        },
        terms=terms.OF_THE_REPORT | (terms.OF_THE_PAPERS if about_papers else {}),
        wording=wording,
        rate=rate,
        rate_plot=rate_plot,
        rate_figure=rate_figure,
        rate_caption=_RATE_CLAIMS[rate.id] if rate else "",
        pictures=pictures,
    )
    for row in (row for part in parts for topic in part.topics for row in wording.rows(part, topic)):
        page = templates.get_template("claim.md").render(row=row)
        files.write_atomically(files.writable_folder(folder / "claims") / f"{row.claim.id}.md", page)
    for template, name in (
        ("claims.md", "claims.md"),
        ("report.md", "README.md"),
        ("report.html", "index.html"),
    ):
        files.write_atomically(folder / name, templates.get_template(template).render())
    return folder / "index.html"


def _title(papers: Sequence[Paper]) -> str:
    return f"What holds in {' and '.join(paper.authors for paper in papers)}" if papers else "What holds"


def _against_size(panels: Sequence[Panel]) -> Panel | None:
    """Find the first plot against the number of points. In an older file another comes before it."""
    return next((panel for panel in panels if "N" in panel.x_label.split()), None)


def _write_figures(
    claims: list[Outcome], rate_figure: str, rate_plot: Panel | None, folder: Path, jobs: int
) -> dict[str, str]:
    """Each figure's picture, to embed. Only this process writes, since Ctrl-C kills the others mid-step."""
    wanted = [(claim.id, claim.panels, _DPI) for claim in claims if claim.panels]
    if rate_plot:
        wanted.append((rate_figure, [rate_plot], _RATE_DPI))
    tasks = [Task(functools.partial(_png_and_pdf, panels, dpi), (), len(panels)) for _, panels, dpi in wanted]
    runner = Runner(jobs=max(1, min(jobs, len(tasks) // _FIGURES_A_PROCESS)))
    pictures = {}
    for number, (png, pdf) in runner.completed(tasks):
        name = wanted[number][0]
        files.write_atomically(files.writable_folder(folder) / f"{name}.png", png)
        files.write_atomically(folder / f"{name}.pdf", pdf)
        pictures[name] = data_address("png", png)
    return pictures


def _png_and_pdf(panels: Sequence[Panel], dpi: int) -> tuple[bytes, bytes]:
    figure = figures.figure_of(panels)
    png = figures.rendered(figure, "png", dpi)
    figure.set_layout_engine("none")  # it is laid out now, which was half the work
    return png, figures.rendered(figure, "pdf")


@functools.lru_cache(maxsize=256)
def typeset(formula: str) -> str:
    """A picture of the formula, which needs no script and no network. Empty if it cannot be typeset."""
    picture = io.BytesIO()
    try:
        font = FontProperties(size=14, math_fontfamily="cm")
        mathtext.math_to_image(f"${formula}$", picture, font, format="svg")
    except (ValueError, RecursionError):
        return ""
    return data_address("svg+xml", picture.getvalue())


def _markdown_formula(formula: str) -> str:
    """Write a formula so that it stays one cell of a table. One that cannot be typeset is shown as text."""
    if not typeset(formula) or re.search(r"[`$]", formula):
        return _markdown_text(formula)
    marks = {r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt "}
    return f"$`{re.sub('|'.join(map(re.escape, marks)), lambda found: marks[found[0]], ' '.join(formula.split()))}`$"


def _markdown_text(text: object) -> str:
    """One line in which no character means anything to Markdown."""
    return re.sub(r"([\\`*_\[\]<>|#$&~])", r"\\\1", re.sub(r"\s+", " ", str(text)))
