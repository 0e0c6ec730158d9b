"""Results go to standard output. Progress and warnings go to standard error, so that JSON stays clean."""

import io
import json
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import platformdirs
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from beltrami._core.errors import InputError
from beltrami._core.saving import files

if TYPE_CHECKING:
    from beltrami._core.jobs.runner import Runner

# Exit statuses
FAILED = 1
BAD_INPUT = 2
INCONCLUSIVE = 3

_PATIENCE = 10  # seconds between the lines of progress in a log
_COLOURS = {"confirmed": "green", "refuted": "red", "inconclusive": "yellow", "error": "bold red"}


def tolerate_any_encoding() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def exit_with(verdict: str) -> NoReturn:
    raise typer.Exit({"refuted": FAILED, "inconclusive": INCONCLUSIVE}.get(verdict, 0))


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
    _print(table)


def print_paragraph(words: str, bullet: str = "", style: str = "") -> None:
    """Wrap the words to the terminal, with their later lines indented past the bullet."""
    grid = Table.grid()
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(Text(bullet), Text(words, style))
    _print(grid if bullet else Text(words, style))


def _print(content: Table | Text) -> None:
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as captured:
        console.print(content)
    typer.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def stages() -> Iterator[Callable[[str], None]]:
    """Give a function that shows which stage a job is at. In a log, a long job says so now and then."""
    console = Console(stderr=True)
    start = time.monotonic()
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    display = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    task = display.add_task("starting", total=None)
    is_done = threading.Event()

    def keep_saying() -> None:
        while not console.is_terminal and not is_done.wait(_PATIENCE):
            sys.stderr.write(f"[{time.monotonic() - start:.0f} s] {display.tasks[0].description}\n")

    threading.Thread(target=keep_saying, daemon=True).start()
    try:
        with display:
            yield lambda stage: display.update(task, description=stage, refresh=True)
    finally:
        is_done.set()


@contextmanager
def runner(
    name: str,
    jobs: int | None,
    scheduler: str | None,
    folder: Path | None,
    resume: bool,
    label: str | None = None,
) -> Iterator["Runner"]:
    """With a progress bar. Cells are always saved, since nobody knows beforehand that a run will be cut short."""
    from beltrami._core.jobs.runner import Runner

    if folder is None:
        with suppress(InputError):  # a home that cannot be written to must not stop the run
            folder = files.writable_folder(platformdirs.user_cache_path("beltrami") / "cells")
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as display:
        bar = display.add_task(name, total=1.000001)  # a finished bar's clock would stop
        yield Runner(
            jobs=jobs or 1,
            scheduler=scheduler,
            folder=folder,
            resume=resume,
            label=label,
            progress=lambda fraction: display.update(bar, completed=fraction),
        )
