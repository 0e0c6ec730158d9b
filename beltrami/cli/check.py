"""``beltrami check``."""

import math
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from beltrami._core.saving import files
from beltrami.cli import flags, gate, terminal

if TYPE_CHECKING:
    from beltrami.convergence.check.result import Check


def check(
    targets: flags.Targets = None,
    command: flags.Commands = None,
    quantity: Annotated[str, Option(help=flags.QUANTITIES)] = "laplacian",
    form: flags.Form = None,
    require: Annotated[
        str,
        Option(
            help="Any of pointwise, weak, spectral, solutions, stability, orientation, dimensions and the conditions, "
            "between commas."
        ),
    ] = "pointwise",
    laws: Annotated[str | None, Option(help="The laws that must hold, between commas.")] = None,
    expected: flags.Expected = None,
    sizes: Annotated[str | None, Option(help="Numbers of points, between commas.")] = None,
    tolerance: Annotated[
        float | None, Option(help="Allow this much error in the limit; in radians for an angle.")
    ] = None,
    surfaces_only: Annotated[bool, Option("--surfaces-only", help="Try only surfaces in R³.")] = False,
    time_limit: Annotated[float, Option(help="The seconds of CPU time that one call may take.")] = 60,
    target_error: Annotated[float | None, Option(help="Also say how many points this error takes.")] = None,
    baseline: Annotated[Path | None, Option(help="A saved check.json that this must not fall below.")] = None,
    out: Annotated[
        Path, Option(help="The folder for check.json, the page, junit.xml, plots and counterexamples.")
    ] = Path("beltrami-check"),
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    cells: flags.Cells = None,
    resume: flags.Resume = False,
    label: flags.Label = None,
    as_json: flags.AsJson = False,
    conditions: Annotated[
        str | None,
        Option(
            help="Find where it stops working: all, or conditions between commas, as in noise=0.3,outliers."
        ),
    ] = None,
    case: Annotated[
        list[str] | None,
        Option(
            metavar="FILE.py:NAME", help="A Case, or a list of them, in place of the battery; may repeat."
        ),
    ] = None,
) -> None:
    """Find whether your estimator converges, to what and how fast, and if not, why not."""
    import beltrami as bt
    from beltrami._core import checks
    from beltrami.cli import options
    from beltrami.reporting.checks import folder

    before = None if baseline is None else bt.Check.load(baseline)
    estimators = gate.estimators(targets, command)
    if target_error is not None:
        checks.positive(target_error, "--target-error")
    places = gate.places(out, len(estimators), bt.Check, baseline)
    settings: dict[str, Any] = {
        "quantity": options.quantity(quantity),
        "form": form,
        "require": require,
        "expected": options.limit(expected),
        "tolerance": tolerance,
        "surfaces_only": surfaces_only,
        "time_limit": time_limit,
        "rng": seed,
    }
    if before is not None:
        settings["sizes"] = before.sizes
    if sizes:
        settings["sizes"] = options.sizes(sizes)
    if laws is not None:
        settings["laws"] = laws
    if conditions is not None:
        settings["conditions"] = _conditions(conditions)
    if case:
        settings["cases"] = [each for target in case for each in gate.cases(target)]
    files.writable_folder(out)
    results = {}
    records = {}
    for (name, estimator), place in zip(estimators.items(), places, strict=True):
        own_label = label and f"{label} {name}"
        with (
            redirect_stdout(sys.stderr),
            terminal.runner(name, jobs, scheduler, cells, resume, own_label) as runner,
        ):
            result = bt.check(estimator, runner=runner, baseline=baseline, **settings)
        folder.save_result(result, place)
        results[name] = result
        records[name] = _report(result, target_error, is_quiet=as_json)
    whole = bt.Comparison(results) if len(results) > 1 else result
    if len(results) > 1:
        folder.save_result(whole, out)
    if as_json:
        terminal.print_json({"checks": records} if len(records) > 1 else records[name])
    gate.finish(whole, out, is_quiet=as_json)


def _conditions(text: str) -> str | dict[str, float | None]:
    """Read conditions between commas. If any has a level, give each one's, with None for its default."""
    from beltrami.cli import options

    if "=" not in text:
        return text
    entries = [entry.partition("=") for entry in text.split(",") if entry.strip()]
    return {
        name.strip(): options.number(level, f"the level of {name.strip()}") if sign else None
        for name, sign, level in entries
    }


def _report(result: "Check", target_error: float | None, is_quiet: bool) -> dict[str, Any]:
    """Print a result with its plan and its regressions, and give the same as plain data."""
    converges = not math.isnan(result.pointwise.error) and result.pointwise.verdict != "refuted"
    plan = result.plan(target_error) if target_error and converges else None
    lines = [str(result)]
    if plan:
        lines.append(f"An error of {target_error:g} takes {plan}")
    if not is_quiet:
        typer.echo("\n".join([*lines, *(f"Worse: {words}" for words in result.worse), ""]))
    return result.to_dict() | {"plan": plan and plan.to_dict(), "regressions": result.worse}
