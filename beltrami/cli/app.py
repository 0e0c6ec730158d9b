"""The ``beltrami`` command. Each subcommand imports its numerics only when it runs."""

import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from beltrami._core.errors import InputError
from beltrami.cli import terminal
from beltrami.cli.audit import audit
from beltrami.cli.check import check
from beltrami.cli.converge import converge
from beltrami.cli.estimate import estimate
from beltrami.cli.fit import fit
from beltrami.cli.report import report
from beltrami.cli.sample import sample
from beltrami.cli.validate import validate
from beltrami.cli.verify import verify

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (verify, converge, validate, check, audit, estimate, fit, sample, report):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"beltrami {metadata.version('beltrami')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Shows with numbers whether estimators on point clouds converge, to what, and how fast.

    Exit status: 0 as expected, 1 a check failed or a verdict contradicts the expected one, 2 bad
    input, 3 inconclusive where an answer was expected.
    """


def main(arguments: list[str] | None = None) -> None:
    terminal.tolerate_any_encoding()
    with warnings.catch_warnings():
        warnings.showwarning = terminal.show_warning
        try:
            # On Windows, Click would take the * of a formula for a pattern of file names.
            app(arguments, prog_name="beltrami", windows_expand_args=False)
        except (InputError, MemoryError) as error:
            cause = "out of memory. " if isinstance(error, MemoryError) else ""
            typer.echo(f"error: {cause}{error}", err=True)
            sys.exit(terminal.BAD_INPUT)
