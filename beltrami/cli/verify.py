"""``beltrami verify``."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from beltrami._core.saving import files
from beltrami.cli import flags, terminal
from beltrami.cli.report import publish


def verify(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[CLAIM]...", help="Ids or groups; all by default.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Larger sizes, and the slow claims.")] = False,
    seed: flags.Seed = 0,
    out: Annotated[Path, typer.Option(help="The folder for the report.")] = Path("beltrami-report"),
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--claims", metavar="FILE", help="Run the claims in this Python file or module instead."
        ),
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; one a core by default.")] = None,
    scheduler: flags.Scheduler = None,
    cells: flags.Cells = None,
    resume: flags.Resume = False,
    only_list: Annotated[bool, typer.Option("--list", help="Show the claims, and run none.")] = False,
    as_json: flags.AsJson = False,
) -> None:
    """Decide claims by measurement, and write a report."""
    from beltrami._core.machine.threads import process_count
    from beltrami.convergence import claims
    from beltrami.convergence.claims.claim import Run
    from beltrami.convergence.claims.decide import decide_all
    from beltrami.reporting.results import FORMAT, Results

    aside = contextlib.redirect_stdout(sys.stderr)  # a user's claim may print
    with aside:
        chosen = claims.select(names or [], claims.from_files(sources or []), everything=full or only_list)
    if only_list and not names and not sources:
        chosen = claims.catalogue()
    if only_list and as_json:
        return terminal.print_json({"format": FORMAT, "claims": [c.described().to_dict() for c in chosen]})
    if only_list:
        rows = [(claim.id, claim.group, claim.expected or "-", claim.statement) for claim in chosen]
        return terminal.print_table(("claim", "group", "expected", "statement"), rows)
    files.writable_folder(out)
    run = Run(seed, full)
    jobs = jobs or process_count()
    outcomes = {}
    with aside, terminal.runner("claims", jobs, scheduler, cells, resume) as runner:
        for outcome in decide_all(chosen, run, runner):
            outcomes[outcome.id] = outcome
            if runner.progress:
                runner.progress(len(outcomes) / len(chosen))
            sys.stderr.write(f"[{len(outcomes)}/{len(chosen)}] {outcome.id} ({outcome.seconds:.1f} s)\n")
    results = Results.of(run, [outcomes[claim.id] for claim in chosen], sources or [])
    results.save(out / "results.json")  # first, so that trouble in drawing cannot lose a measurement
    publish(results, out, jobs, as_json)
    raise typer.Exit(results.exit_status)
