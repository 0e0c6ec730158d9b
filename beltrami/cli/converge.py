"""``beltrami converge``."""

from typing import Annotated, Any

import typer
from typer import Option

from beltrami.cli import flags, terminal


def converge(
    manifold: Annotated[
        str, Option(help="Such as sphere, swiss-roll, special-orthogonal or 'torus(3,1)'.")
    ] = "sphere",
    dim: flags.Dim = None,
    estimator: flags.Estimator = "point-cloud-laplacian",
    function: Annotated[str, Option(help="A formula in x, y, z or x1..xD.")] = "x*y + x",
    quantity: Annotated[str, Option(help="laplacian, gradient, hessian, energy or spectrum.")] = "laplacian",
    modes: Annotated[int, Option(help="How many the spectrum has.")] = 9,
    density: flags.Density = None,
    sampling: flags.Sampling = "independent",
    noise: flags.Noise = 0,
    value_noise: flags.ValueNoise = 0,
    sizes: Annotated[str, Option(help="Numbers of points, between commas.")] = "1000,4000,16000",
    replicates: Annotated[int, Option(help="Independent samples at each size.")] = 5,
    alpha: Annotated[float | None, Option(help="Use the heat time t = N^(-1/(d+2+alpha)).")] = None,
    t: flags.HeatTime = None,
    normalization: flags.Normalization = None,
    bandwidth: flags.Bandwidth = None,
    richardson: flags.Richardson = None,
    degree: flags.Degree = None,
    neighbors: flags.Neighbors = None,
    radius: flags.Radius = None,
    seed: flags.Seed = 0,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    cells: flags.Cells = None,
    resume: flags.Resume = False,
    plot: flags.Plot = None,
    as_json: flags.AsJson = False,
) -> None:
    """Measure how fast an estimator's error falls as the points grow in number."""
    from beltrami.cli import options
    from beltrami.convergence.spectral import SpectralStudy, spectral_study
    from beltrami.convergence.study import Study, StudyStatus, study

    shape = options.manifold(manifold, dim)
    method = options.estimator(estimator, {**locals(), "dim": shape.dim})
    options.prepare_pictures(plot)
    found: Study | SpectralStudy
    with terminal.runner("study", jobs, scheduler, cells, resume) as runner:
        shared: dict[str, Any] = {"replicates": replicates, "density": density, "sampling": sampling}
        shared |= {"sizes": options.sizes(sizes), "noise": noise, "rng": seed, "runner": runner}
        if quantity == "spectrum":
            found = spectral_study(method, shape, modes, **shared)
        else:
            found = study(method, shape.function(function), quantity, value_noise=value_noise, **shared)
    for path in plot or []:
        found.plot(path)
    parts = [found] if isinstance(found, Study) else [found.eigenvalues, found.eigenspaces]
    if as_json:
        return terminal.print_json(parts[0].to_dict() | {part.quantity: part.to_dict() for part in parts[1:]})
    typer.echo(parts[0].title)
    for part in parts:
        columns = zip(part.sizes, part.errors, part.largest_errors, strict=True)
        rows = [(f"{size:,}", f"{error:.3e}", f"{largest:.3e}") for size, error, largest in columns]
        typer.echo()
        heading = "relative L2 error" if part is found else f"error of the {part.quantity}"
        terminal.print_table(("N", heading, "largest error"), rows, justify="right")
        theory = (
            ""
            if part.expected_slope is None
            else f"; theory's slope for large N is {part.expected_slope:.3f}"
        )
        typer.echo(f"\nslope {part.rate} (95% interval){theory}")
        if part.status is not StudyStatus.COMPLETE:
            typer.echo(f"note: {part.status}")
    return None
