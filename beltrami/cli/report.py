"""``beltrami report``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beltrami.cli import flags, terminal

if TYPE_CHECKING:
    from beltrami.reporting.results import Results


def report(
    results: Annotated[Path, typer.Argument(help="A results.json, or the folder that holds one.")],
    out: Annotated[Path | None, typer.Option(help="The folder for the report; by default the same.")] = None,
    as_json: flags.AsJson = False,
) -> None:
    """Draw a report again from saved results, measuring nothing."""
    from beltrami._core.threads import process_count
    from beltrami.reporting.pages import write_pages
    from beltrami.reporting.results import Results

    path = results / "results.json" if results.is_dir() else results
    saved = Results.load(path)
    show(saved, write_pages(saved, out or path.parent, process_count()), as_json)


def show(results: "Results", page: Path, as_json: bool) -> None:
    if as_json:
        return terminal.print_json(results.to_dict())
    rows = [(claim.id, claim.label, claim.expected or "-", claim.summary) for claim in results.claims]
    terminal.print_table(("claim", "verdict", "expected", "deciding case"), rows)
    return typer.echo(f"\n{results.headline}\nReport: {page}")
