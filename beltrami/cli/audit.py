"""``beltrami audit``."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from beltrami._core.errors import InputError
from beltrami.cli import flags, terminal

if TYPE_CHECKING:
    from beltrami.convergence.audit.result import Audit
    from beltrami.convergence.audit.tune import Tuning

_BY_POINT = ("errors", "thickness", "component")
_MASKS = ("boundary", "singular", "crease", "outliers", "placeholders", "close_sheets", "other_dimension")


def audit(
    cloud: flags.Cloud,
    values: flags.Values = None,
    function: flags.Formula = None,
    out: flags.Out = None,
    columns: flags.Columns = None,
    decimal: flags.Decimal = None,
    estimator: flags.AnyEstimator = None,
    dim: flags.Dim = None,
    degree: flags.Degree = None,
    neighbors: flags.Neighbors = None,
    radius: flags.Radius = None,
    t: flags.HeatTime = None,
    normalization: flags.Normalization = None,
    bandwidth: flags.Bandwidth = None,
    richardson: flags.Richardson = None,
    plot: flags.Plot = None,
    as_json: flags.AsJson = False,
    command: flags.Command = None,
    form: flags.Form = None,
    quantity: Annotated[
        str | None,
        typer.Option(help="laplacian, as by default, or gradient, normals, mean-curvature and so on."),
    ] = None,
    requirement: flags.RequirementFile = None,
    within: flags.Within = None,
    share: flags.Share = None,
    rms: flags.Rms = None,
    largest: flags.Largest = None,
    max_error: Annotated[
        float | None,
        typer.Option(help="Exit with 1 if the estimated error is larger, or an answer is missing."),
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Write one self-contained page here.")] = None,
    widths: flags.Widths = None,
    vary: flags.Vary = None,
    seed: flags.Seed = 0,
    invalid: flags.Invalid = "refuse",
) -> None:
    """Survey a cloud, and estimate an estimator's error on it with no truth at hand."""
    import beltrami as bt
    from beltrami._core import checks
    from beltrami._core.saving import files
    from beltrami.cli import clouds, options
    from beltrami.convergence.audit.preparation import served
    from beltrami.convergence.measure.adapter import Adapter
    from beltrami.convergence.results.requirement import Requirement
    from beltrami.io import write
    from beltrami.reporting import audit_page

    amounts = {"within": within, "share": share, "rms": rms, "largest": largest}
    stated = options.requirement(requirement, **amounts)
    asked = served(quantity or stated.get("quantity", "laplacian"))
    if stated.get("where", "all") != "all":
        raise InputError(f"{requirement} sets where, and an audit counts every point that it can judge")
    required = Requirement.if_stated(asked, *map(stated.get, amounts))
    if max_error is not None:
        checks.at_most_one(**{"--max-error": max_error, "a requirement": required})
        checks.positive(max_error, "--max-error")
    if vary and not widths:
        raise InputError("--vary goes with --widths")
    settings: dict[str, Any] = {"degree": degree, "neighbors": neighbors, "radius": radius, "t": t}
    settings |= {"normalization": normalization, "bandwidth": bandwidth, "richardson": richardson}
    named = (estimator, command, "local-polynomial", dim)
    tried = [options.number(word, "a width") for word in widths.split(",")] if widths else []
    method = options.maker(*named, vary, **settings) if tried else options.any_estimator(*named, **settings)
    first = method(tried[0]) if tried else method
    if dim is not None and getattr(first, "dim", None) != dim and richardson is None:
        raise InputError("--dim is a setting of beltrami's estimators, and does not apply to your own")
    taken = Adapter.of(first, asked, form).extras
    options.prepare_pictures(plot)
    if html is not None:
        files.writable_folder(html.parent)
    with redirect_stdout(sys.stderr), terminal.stages() as progress:  # their code may print
        progress("reading the cloud")
        read, known = clouds.load(cloud, columns, decimal, values, function, invalid)
        if out is not None:
            write.prepare(out, cloud, read.points.shape[1])
        shared: dict[str, Any] = {
            "values": known,
            "form": form,
            "quantity": asked,
            "rng": seed,
            "progress": progress,
        }
        shared |= {name: stated.get(name) for name in amounts}
        shared |= {"faces": read.faces_for(dim)} | {name: getattr(read, name) for name in taken}
        tuning = bt.tune(read.points, method, tried, **shared) if tried else None
        result = tuning.audit if tuning else bt.audit(read.points, method, **shared)
    verdict, headline = audit_page.outcome(result, max_error)
    if as_json:
        terminal.print_json(
            {"points": len(read), "columns": read.columns} | _summary(result, tuning, max_error, verdict)
        )
    else:
        parts = [read, result, tuning, headline if max_error is not None else None]
        typer.echo("\n".join(str(part) for part in parts if part is not None))
    if out is not None:
        clouds.save(out, read, {name: getattr(result, name) for name in (*_BY_POINT, *_MASKS)})
    for path in plot or []:
        (tuning or result).plot(path)
    if html is not None:
        audit_page.write_audit_page(tuning or result, html, max_error)
    terminal.exit_with(verdict)


def _summary(
    result: "Audit", tuning: "Tuning | None", max_error: float | None, verdict: str
) -> dict[str, Any]:
    """Give the audit with counts in place of its arrays."""
    nothing: dict[str, Any] = dict.fromkeys((*_BY_POINT, *_MASKS))
    summary = {
        name: value for name, value in replace(result, **nothing).to_dict().items() if name not in nothing
    }
    summary |= {name: int(getattr(result, name).sum()) for name in _MASKS}
    if max_error is not None:
        summary |= {"max_error": max_error, "passed": verdict == "confirmed"}
    if result.requirement is not None:
        summary |= {"verdict": verdict, "passed": verdict == "confirmed", "measured": result.finding.words}
    return summary if tuning is None else summary | {"tuning": tuning.to_dict()}
