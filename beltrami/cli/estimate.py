"""``beltrami estimate``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from beltrami._core.errors import InputError, warn
from beltrami.cli import flags, terminal

_OF_A_FUNCTION = ("laplacian", "gradient", "hessian")


def estimate(
    cloud: flags.Cloud,
    quantity: Annotated[
        str | None,
        typer.Option(
            help="Any of laplacian, gradient, hessian, normals, curvature and spectrum, between commas. By default "
            "the Laplacian of a function, and with none the curvature."
        ),
    ] = None,
    values: flags.Values = None,
    function: flags.Formula = None,
    modes: Annotated[int, typer.Option(help="How many the spectrum has.")] = 16,
    out: flags.Out = None,
    columns: flags.Columns = None,
    decimal: flags.Decimal = None,
    estimator: flags.Estimator = "local-polynomial",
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
    viewpoint: Annotated[
        str | None, typer.Option(help="Turn the normals towards this place, such as 0,0,0.")
    ] = None,
    survey: Annotated[bool, typer.Option(help="Look for flaws of the cloud first, and warn of them.")] = True,
    invalid: flags.Invalid = "refuse",
) -> None:
    """Compute derivatives, curvature or a spectrum on a cloud."""
    from beltrami._core import checks
    from beltrami.cli import clouds, options
    from beltrami.io import write

    method = options.estimator(
        estimator,
        dim=dim,
        degree=degree,
        neighbors=neighbors,
        radius=radius,
        t=t,
        normalization=normalization,
        bandwidth=bandwidth,
        richardson=richardson,
    )
    given = values is not None or function is not None
    wanted = [word.strip() for word in (quantity or ("laplacian" if given else "curvature")).split(",")]
    for word in wanted:
        checks.choice(word, "quantity", (*_OF_A_FUNCTION, "normals", "curvature", "spectrum"))
        if word in _OF_A_FUNCTION and not given:
            raise InputError(f"the {word} needs a function: give --values COLUMN or --function FORMULA")
        if not hasattr(method, "curvature" if word == "normals" else word):
            raise InputError(f"{estimator} gives no {word}; local-polynomial does")
    out = out or Path(f"{cloud.stem}-estimate.csv")
    eye = (
        None if viewpoint is None else [options.number(word, "--viewpoint") for word in viewpoint.split(",")]
    )
    if eye is not None and not {"normals", "curvature"} & set(wanted):
        raise InputError("--viewpoint applies only to normals and curvature")
    options.prepare_pictures(plot)
    with terminal.stages() as progress:
        progress("reading the cloud")
        read, known = clouds.load(cloud, columns, decimal, values, function, invalid)
        write.prepare(out, cloud, read.points.shape[1])
        progress("choosing the width")
        faces = read.faces_for(dim)
        meshed = {"faces": faces} if hasattr(method, "curvature") else {}
        fitted: Any = method.fit(read.points, values=known, **meshed)
        if survey:
            progress("surveying the cloud")
            _warn_as_an_audit_would(read.points, dim, faces)
        progress(f"computing the {', '.join(wanted)}")
        results, overall = _compute(fitted, wanted, known, read.normals, eye, modes)
        progress(f"writing {out}")
        clouds.save(out, read, results, overall)
    names = ("dim", "neighbors", "radius", "intercept", "t")
    used = {name: value for name in names if (value := getattr(fitted, f"{name}_", None)) is not None}
    if as_json:
        summary = {"points": len(read), "columns": read.columns, "settings": used, "out": str(out)}
        sweep = {"sweep": fitted.sweep_ and fitted.sweep_.to_dict()}
        terminal.print_json(summary | sweep | {name: array.tolist() for name, array in overall.items()})
    else:
        typer.echo(f"{read}\n{method}: {', '.join(_setting(name, value) for name, value in used.items())}")
        if fitted.sweep_:
            typer.echo(fitted.sweep_)
        for number, value in enumerate(overall.get("eigenvalues", [])):
            typer.echo(
                f"eigenvalue {number:>3}  {value:.8g}{'  spurious' if overall['spurious'][number] else ''}"
            )
        typer.echo(f"Wrote {', '.join(results)} to {out}")
    if fitted.sweep_ is None and plot:
        raise InputError(f"{out} is written, but there is no sweep to plot, since the width was given")
    for path in plot or []:
        fitted.sweep_.plot(path)


def _setting(name: str, value: float) -> str:
    return f"{name} = {value if isinstance(value, int) else format(value, '.4g')}"


def _warn_as_an_audit_would(points: Any, dim: int | None, faces: Any) -> None:
    from beltrami.convergence.audit.preparation import objection
    from beltrami.estimators.mesh import Mesh
    from beltrami.estimators.survey import survey_of

    found = survey_of(points, dim, None if faces is None else Mesh.of(points, faces))
    if reason := objection(found):
        warn(f"an audit would give no reliable estimate here: {reason}")
    for finding in found.findings():
        warn(finding)


def _compute(
    fitted: Any, wanted: list[str], known: Any, normals: Any, viewpoint: Any, modes: int
) -> tuple[dict[str, Any], ...]:
    """The arrays with a row for each point, and the others."""
    import numpy as np

    results = {}
    overall = {}
    if asked := [word for word in wanted if word in _OF_A_FUNCTION]:
        if hasattr(fitted, "derivatives"):
            derivatives = fitted.derivatives(known)
            results = {name: getattr(derivatives, name) for name in (*asked, "condition", "flagged")}
        else:
            results = {"laplacian": fitted.laplacian(known)}
    if "normals" in wanted or "curvature" in wanted:
        if fitted.dim_ == fitted.points_.shape[1]:
            raise InputError(
                f"the points fill all {fitted.dim_} dimensions, so there is no normal; --dim overrules"
            )
        lengths = np.nan if normals is None else np.linalg.norm(normals, axis=1)
        usable = np.all(lengths > 0) and normals.shape == fitted.points_.shape
        sides = {"viewpoint": viewpoint} if viewpoint else {"outward": normals if usable else None}
        shape = fitted.curvature(**sides)
        results |= {"normals": shape.normals, "condition": shape.condition, "flagged": shape.flagged}
        if shape.unsure.any():
            results["unsure"] = shape.unsure
        kinds = {"mean": True, "gaussian": fitted.dim_ == 2, "scalar": fitted.dim_ > 2}
        kinds["principal"] = shape.normals.ndim == 2
        for kind in (kind for kind, is_defined in kinds.items() if is_defined and "curvature" in wanted):
            results[f"{kind}_curvature"] = getattr(shape, kind)
    if "spectrum" in wanted:
        spectrum = fitted.spectrum(modes)
        results["eigenvectors"] = spectrum.vectors
        overall = {
            "eigenvalues": spectrum.values,
            "residuals": spectrum.residuals,
            "spurious": spectrum.spurious,
        }
    return results, overall
