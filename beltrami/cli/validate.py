"""``beltrami validate``."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from beltrami._core.errors import InputError
from beltrami._core.saving import files
from beltrami.cli import flags, gate, terminal

if TYPE_CHECKING:
    from beltrami.convergence.measure.case import Case


def validate(
    targets: flags.Targets = None,
    command: flags.Commands = None,
    widths: Annotated[
        str | None,
        Option(
            help="Try each of these settings, between commas. An estimator is then a function that makes one from "
            "a setting, and a command has {width}."
        ),
    ] = None,
    requirement: flags.RequirementFile = None,
    quantity: Annotated[str | None, Option(help=flags.QUANTITIES)] = None,
    within: flags.Within = None,
    share: flags.Share = None,
    rms: flags.Rms = None,
    largest: flags.Largest = None,
    spacing: Annotated[
        float | None, Option(help="(area / N)^(1/2) on a surface, in the shape's units.")
    ] = None,
    size: Annotated[int | None, Option(help="Or the number of points.")] = None,
    shape: Annotated[
        list[str] | None, Option(help="A mesh file, or a name such as 'sphere(radius=0.1)'; may repeat.")
    ] = None,
    case: Annotated[
        list[str] | None, Option(metavar="FILE.py:NAME", help="Or a Case, or a list of them; may repeat.")
    ] = None,
    sampling: Annotated[
        str | None, Option(help="independent, quasi-random, grid or scan-lines; of a mesh, also range-scan.")
    ] = None,
    noise: Annotated[float | None, Option(help="The deviation of noise on the points.")] = None,
    viewpoint: Annotated[
        str | None, Option(help="Of a range scan, such as 0,0,2; random by default.")
    ] = None,
    where: Annotated[
        str | None, Option(help="The points that count: all, faces, creases or boundary.")
    ] = None,
    max_clouds: Annotated[
        int | None, Option(help="The budget of clouds for each case; 128 by default.")
    ] = None,
    poses: Annotated[
        bool | None, Option(help="Rotate and shift each cloud at random, as by default.")
    ] = None,
    headroom: Annotated[
        bool | None, Option(help="After a pass, find the noise and the spacing that fail, as by default.")
    ] = None,
    form: flags.Form = None,
    expected: flags.Expected = None,
    time_limit: Annotated[
        float | None, Option(help="The seconds of CPU time for one call; 60 by default.")
    ] = None,
    baseline: Annotated[
        Path | None, Option(help="A saved validation.json that this must not fall below.")
    ] = None,
    out: Annotated[
        Path, Option(help="The folder for validation.json, the page, junit.xml, the table and the plot.")
    ] = Path("beltrami-validation"),
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    cells: flags.Cells = None,
    resume: flags.Resume = False,
    label: flags.Label = None,
    as_json: flags.AsJson = False,
) -> None:
    """Find whether your estimator meets a requirement, on your shapes and at your spacing."""
    import beltrami as bt
    from beltrami.cli import options
    from beltrami.reporting.checks import folder
    from beltrami.reporting.checks.subject import named_results

    settings = options.requirement(requirement, within=within, share=share, rms=rms, largest=largest)
    if spacing is not None or size is not None:
        settings |= {"spacing": spacing, "size": size}
    given = {"where": where, "max_clouds": max_clouds, "poses": poses, "headroom": headroom}
    settings |= _stated(given | {"time_limit": time_limit, "quantity": quantity})
    if "quantity" not in settings:
        raise InputError("name the quantity, as in --quantity normals, or give a --requirement file")
    settings["quantity"] = options.quantity(settings["quantity"])
    changes = _stated(
        {"sampling": sampling, "noise": noise, "viewpoint": viewpoint and options.direction(viewpoint)}
    )
    settings["cases"] = [replace(each, **changes) for each in _cases(shape, case, settings.get("cases"))]
    estimators = _at_widths(targets, command, widths) if widths else gate.estimators(targets, command)
    places = gate.places(out, len(estimators), bt.Validation, baseline)
    files.writable_folder(out)
    is_several = len(estimators) > 1
    with (
        redirect_stdout(sys.stderr),
        terminal.runner("validating", jobs, scheduler, cells, resume, label) as runner,
    ):
        settings |= {"form": form, "expected": options.limit(expected), "baseline": baseline}
        tried = estimators if is_several else next(iter(estimators.values()))
        whole = bt.validate(tried, rng=seed, runner=runner, **settings)
    for result, place in zip(named_results(whole).values(), places, strict=True):
        folder.save_result(result, place)
        if not as_json:
            typer.echo(f"{result}\n")
    if is_several:
        folder.save_result(whole, out)
    if as_json:
        terminal.print_json(whole.to_dict())
    elif is_several:
        typer.echo(f"{whole}\n")
    gate.finish(whole, out, is_quiet=as_json)


def _stated(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _cases(shapes: list[str] | None, targets: list[str] | None, of_file: list["Case"] | None) -> list["Case"]:
    """Give the cases that the flags name, or else those of the requirement's file."""
    from beltrami.convergence.measure.case import Case
    from beltrami.manifolds.shapes.names import shape_named

    cases = [Case(shape_named(text)) for text in shapes or []]
    cases += [each for target in targets or [] for each in gate.cases(target)]
    if not cases and not of_file:
        raise InputError("give a --shape, a --case, or a --requirement file that has a [[case]]")
    return cases or of_file or []


def _at_widths(targets: list[str] | None, commands: list[str] | None, widths: str) -> dict[str, Any]:
    """Make each estimator at each width."""
    from beltrami.cli import options
    from beltrami.convergence.measure.failures import guard

    makers = {name: options.own(name) for name in targets or []}
    makers |= {line: options.maker(None, line, "", None, None) for line in commands or []}
    tried = [options.number(word, "a width") for word in widths.split(",")]
    with redirect_stdout(sys.stderr), guard(float("inf")):
        return {f"{name}({width})": make(width) for name, make in makers.items() for width in tried}
