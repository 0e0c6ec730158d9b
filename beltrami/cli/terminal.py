"""Results go to standard output. Progress and warnings go to standard error, so that JSON stays clean."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

_COLOURS = {"confirmed": "green", "refuted": "red", "inconclusive": "yellow", "error": "bold red"}


def tolerate_any_encoding() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    sys.stderr.write(f"warning: {message}\n")


def print_json(data: Any) -> None:
    typer.echo(json.dumps(data, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], justify: Any = "left") -> None:
    """Only the last column wraps, and in a pipe nothing does."""
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify=justify, no_wrap=heading != headings[-1], overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as captured:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress_bars() -> Iterator[Callable[[str], Callable[[float], None]]]:
    """Yields a function from a bar's name to a function that sets the fraction done."""
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as display:

        def add(name: str) -> Callable[[float], None]:
            task = display.add_task(name, total=1.000001)  # a finished bar's clock would stop
            return lambda fraction: display.update(task, completed=fraction)

        yield add
