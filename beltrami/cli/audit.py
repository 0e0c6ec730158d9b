"""``beltrami audit``."""

import typer

from beltrami.cli import flags, terminal


def audit(
    cloud: flags.Cloud,
    values: flags.Values = None,
    function: flags.Formula = None,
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
) -> None:
    """Survey a cloud, and estimate the error of a Laplacian on it with no truth at hand."""
    from beltrami.cli import clouds, options
    from beltrami.convergence import audit as auditing
    from beltrami.io import write

    method = options.estimator(estimator, locals())
    read, known = clouds.load(cloud, columns, decimal, values, function)
    if out is not None:
        write.prepare(out, cloud, read.points.shape[1])
    options.prepare_pictures(plot)
    found = auditing.audit(read.points, method, known)
    by_point = ("errors", "thickness", "component", "boundary", "singular")
    if out is not None:
        clouds.save(out, read, {name: getattr(found, name) for name in by_point})
    for path in plot or []:
        found.plot(path)
    if as_json:
        counts = {name: int(getattr(found, name).sum()) for name in ("boundary", "singular")}
        summary = {name: value for name, value in found.to_dict().items() if name not in by_point}
        terminal.print_json({"points": len(read), "columns": read.columns, **summary, **counts})
    else:
        typer.echo(f"{read}\n{found}")
    raise typer.Exit(3 * (found.status is auditing.AuditStatus.NO_ESTIMATE))
