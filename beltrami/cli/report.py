"""``beltrami report``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beltrami.cli import flags, terminal

if TYPE_CHECKING:
    from beltrami.reporting.results import Results
    from beltrami.reporting.wording import Row


def report(
    results: Annotated[
        Path,
        typer.Argument(help="The JSON that verify, check or validate saved, or the folder that holds it."),
    ],
    out: Annotated[Path | None, typer.Option(help="The folder for the report; by default the same.")] = None,
    as_json: flags.AsJson = False,
) -> None:
    """Draw a report again from saved results, checks or validations, measuring nothing."""
    from beltrami._core.machine.threads import process_count
    from beltrami.reporting import loading
    from beltrami.reporting.checks.folder import draw_folder
    from beltrami.reporting.results import Results

    path = loading.saved_file(results)
    saved = loading.load(path)
    folder = out or path.parent
    if isinstance(saved, Results):
        publish(saved, folder, process_count(), as_json)
    elif as_json:
        terminal.print_json(saved.to_dict())
        draw_folder(saved, folder)
    else:
        typer.echo(f"{saved}\n")
        typer.echo(f"Report: {draw_folder(saved, folder)}")


def publish(results: "Results", folder: Path, jobs: int, as_json: bool) -> None:
    """Print the results, and only then draw their pages, which may fail."""
    from beltrami.reporting.pages import write_pages

    if as_json:
        terminal.print_json(results.to_dict())
    else:
        _show(results)
    page = write_pages(results, folder, jobs)
    if not as_json:
        typer.echo(f"Report: {page}")


def _show(results: "Results") -> None:
    """Print the claims by topic, and then what they come to."""
    from beltrami.reporting import summary, wording
    from beltrami.reporting.outline import outline

    parts = outline(results.claims)
    for part in parts:
        for topic in part.topics:
            terminal.print_paragraph(part.heading_of(topic), style="bold")
            rows = [_cells(row) for row in wording.rows(part, topic)]
            terminal.print_table(("claim", "verdict", "statement, and the deciding case"), rows)
            typer.echo()
    for point in summary.summarise(parts):
        terminal.print_paragraph(point.heading, style="bold")
        for line in point.lines:
            terminal.print_paragraph(str(line), bullet="  - ")
    typer.echo()
    typer.echo(results.headline)


def _cells(row: "Row") -> tuple[str, str, str]:
    from beltrami.reporting import wording

    claim = row.claim
    indent = "  " if row.is_amendment else ""
    notes = "; ".join(
        filter(None, [row.whose, claim.severity, wording.evidence(claim), wording.surprise(claim)])
    )
    statement = f"[{notes}] {claim.statement}" if notes else claim.statement
    return indent + claim.id, claim.label, f"{statement}\n> {claim.summary}"
