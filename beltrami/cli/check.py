"""``beltrami check``."""

import contextlib
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from beltrami._core import files, loading
from beltrami._core.errors import InputError
from beltrami.cli import flags, terminal

if TYPE_CHECKING:
    from beltrami.convergence.checking.result import Check


def check(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODULE:NAME]...", help="Or FILE.py:NAME. Several are compared as well."),
    ] = None,
    command: Annotated[
        list[str] | None, Option(help="A program, such as './mine {points} {values} {output}'; may repeat.")
    ] = None,
    quantity: Annotated[str, Option(help="laplacian, gradient or hessian.")] = "laplacian",
    form: Annotated[
        str | None, Option(help="function, matrix or object, if the signature does not tell.")
    ] = None,
    require: Annotated[
        str, Option(help="Any of pointwise, weak and spectral, between commas.")
    ] = "pointwise",
    laws: Annotated[str | None, Option(help="The laws that must hold, between commas.")] = None,
    expected: Annotated[str, Option(help="The limit's scale, density power and drift.")] = "1,0,0",
    sizes: Annotated[str | None, Option(help="Numbers of points, between commas.")] = None,
    tolerance: Annotated[float, Option(help="How closely the limit's scale must be pinned.")] = 0.03,
    surfaces_only: Annotated[bool, Option("--surfaces-only", help="Try only surfaces in R³.")] = False,
    time_limit: Annotated[float, Option(help="The seconds that one call may take.")] = 60,
    target_error: Annotated[float | None, Option(help="Also say how many points this error takes.")] = None,
    baseline: Annotated[Path | None, Option(help="A saved check.json that this must not fall below.")] = None,
    out: Annotated[Path, Option(help="The folder for check.json, plots and counterexamples.")] = Path(
        "beltrami-check"
    ),
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    cells: flags.Cells = None,
    resume: flags.Resume = False,
    label: Annotated[
        str | None, Option(help="Names this version of your code, so that --resume may reuse it.")
    ] = None,
    as_json: flags.AsJson = False,
) -> None:
    """Find whether your estimator converges, to what and how fast, and if not, why not."""
    from beltrami._core import checks
    from beltrami._core.limit import Limit
    from beltrami.cli import options
    from beltrami.convergence.checking import check as checking
    from beltrami.convergence.checking.compare import Comparison
    from beltrami.convergence.checking.program import Program
    from beltrami.convergence.checking.result import Check

    aside = contextlib.redirect_stdout(sys.stderr)  # their code may print
    before = baseline and Check.load(baseline)
    with aside:
        estimators = {name: _load(name) for name in targets or []} | {
            line: Program(line) for line in command or []
        }
    limit = [options.number(word, "--expected") for word in expected.split(",")]
    if not estimators or len(limit) > 3:
        raise InputError(
            "name an estimator as MODULE:NAME or give --command; --expected takes up to three numbers"
        )
    if target_error is not None:
        checks.positive(target_error, "--target-error")
    if baseline and baseline.resolve() == (out / "check.json").resolve():
        raise InputError(
            "this run would overwrite its baseline: copy that elsewhere, or choose another --out"
        )
    files.writable_folder(out)
    settings: dict[str, Any] = {"form": form, "require": require, "expected": Limit(*limit), "rng": seed}
    settings |= {"tolerance": tolerance, "surfaces_only": surfaces_only, "time_limit": time_limit}
    settings |= {"sizes": options.sizes(sizes)} if sizes else {"sizes": before.sizes} if before else {}
    settings |= {} if laws is None else {"laws": laws}
    results, extras = dict[str, Check](), dict[str, dict[str, Any]]()
    for number, (name, estimator) in enumerate(estimators.items(), start=1):
        with (
            aside,
            terminal.runner(name, jobs, scheduler, cells, resume, label and f"{label} {name}") as runner,
        ):
            result = results[name] = checking.check(estimator, quantity, runner=runner, **settings)
        _save(result, out / str(number) if len(estimators) > 1 else out)
        plannable = target_error and result.pointwise.rate and result.pointwise.verdict != "refuted"
        plan = result.plan(target_error) if target_error and plannable else None
        worse = result.regressions(before) if before else []
        extras[name] = {"plan": plan and plan.to_dict(), "regressions": worse}
        if not as_json:
            lines = [
                result,
                plan and f"An error of {target_error:g} takes {plan}",
                *(f"Worse: {w}" for w in worse),
            ]
            typer.echo("\n".join(map(str, filter(None, lines))) + "\n")
    if len(results) > 1:
        Comparison(results).plot(out / "comparison.png")
    every = {name: result.to_dict() | extras[name] for name, result in results.items()}
    if as_json:
        terminal.print_json({"checks": every} if len(every) > 1 else every.popitem()[1])
    else:
        typer.echo(f"Saved in {out}")
    verdicts = [
        "refuted" if extras[name]["regressions"] else result.verdict for name, result in results.items()
    ]
    raise typer.Exit(1 if "refuted" in verdicts else 3 * ("inconclusive" in verdicts))


def _load(target: str) -> Any:
    from beltrami._core import checks

    source, _, name = target.rpartition(":")
    if not source:
        raise InputError(f"name an estimator as MODULE:NAME or FILE.py:NAME; got {target!r}")
    names = {key: value for key, value in loading.names_in(source).items() if not key.startswith("__")}
    return names[checks.choice(name, f"name in {source}", names)]


def _save(result: "Check", folder: Path) -> None:
    import numpy as np

    from beltrami.plotting import draw

    result.save(folder / "check.json")
    for law in result.laws:
        path = folder / f"counterexample-{law.name}.npz"
        if law.counterexample:
            np.savez(buffer := io.BytesIO(), **law.counterexample)
            files.write_atomically(path, buffer.getvalue())
        else:
            path.unlink(missing_ok=True)  # an earlier run's would mislead
    if panels := [
        panel for name in ("pointwise", "weak", "spectral") if (panel := result.panel(name)).series
    ]:
        draw.save(draw.figure_of(panels), folder / "check.png", dpi=150)
