"""What the commands that gate a release share: their estimators and cases, their folder and their exit status."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from beltrami._core.errors import InputError
from beltrami.cli import terminal

if TYPE_CHECKING:
    from beltrami.convergence.measure.case import Case
    from beltrami.reporting.checks.subject import Single, Subject


def estimators(targets: list[str] | None, commands: list[str] | None) -> dict[str, Any]:
    """Load the user's estimators and programs, by the words that name them."""
    from beltrami.cli import options
    from beltrami.convergence.measure.program import Program

    named = {name: options.own(name) for name in targets or []}
    named |= {line: Program(line) for line in commands or []}
    if not named:
        raise InputError("name an estimator as MODULE:NAME, or give --command")
    return named


def cases(target: str) -> list["Case"]:
    """Load the case, or the list of cases, that FILE.py:NAME stands for."""
    from beltrami.cli import options
    from beltrami.convergence.measure.case import Case

    found = options.own(target, "a case")
    listed = list(found) if isinstance(found, list | tuple) else [found]
    if not listed or not all(isinstance(case, Case) for case in listed):
        raise InputError(f"--case takes a Case or a list of them, and {target} is {found!r:.80}")
    return listed


def places(out: Path, count: int, kind: type["Single"], baseline: Path | None) -> list[Path]:
    """Give the folder of each of so many estimators, unless a result there would overwrite the baseline."""
    from beltrami.reporting.checks.folder import own_folders
    from beltrami.reporting.checks.subject import file_name

    folders = own_folders(out, count)
    if baseline and baseline.resolve() in [(folder / file_name(kind)).resolve() for folder in folders]:
        raise InputError(
            "this run would overwrite its baseline: copy that elsewhere, or choose another --out"
        )
    return folders


def finish(subject: "Subject", out: Path, is_quiet: bool) -> NoReturn:
    """Draw the folder, and exit with the status of the verdicts together."""
    from beltrami.convergence.inference.finding import Verdict
    from beltrami.reporting.checks.folder import draw_folder
    from beltrami.reporting.checks.subject import named_results

    page = draw_folder(subject, out)
    if not is_quiet:
        typer.echo(f"Saved in {out}\nReport: {page}")
    terminal.exit_with(Verdict.of_all(result.verdict for result in named_results(subject).values()))
