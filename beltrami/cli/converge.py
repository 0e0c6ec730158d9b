"""``beltrami converge``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from beltrami.cli import terminal

_LAW = "A number, or a law such as 0.2*N^-0.2."


def converge(
    manifold: Annotated[
        str, Option(help="Such as sphere, swiss-roll, special-orthogonal or 'torus(3,1)'.")
    ] = "sphere",
    dim: Annotated[int | None, Option(help="The dimension, for a manifold that has a choice.")] = None,
    estimator: Annotated[
        str, Option(help="point-cloud-laplacian or local-polynomial.")
    ] = "point-cloud-laplacian",
    function: Annotated[str, Option(help="A formula in x, y, z or x1..xD.")] = "x*y + x",
    quantity: Annotated[str, Option(help="laplacian, gradient, hessian or energy.")] = "laplacian",
    density: Annotated[str | None, Option(help="A positive formula; uniform by default.")] = None,
    sampling: Annotated[str, Option(help="independent, quasi-random or grid.")] = "independent",
    noise: Annotated[float, Option(help="The deviation of noise on the points.")] = 0,
    value_noise: Annotated[float, Option(help="The deviation of noise on the values.")] = 0,
    sizes: Annotated[str, Option(help="Numbers of points, between commas.")] = "1000,4000,16000",
    replicates: Annotated[int, Option(help="Independent samples at each size.")] = 5,
    alpha: Annotated[float | None, Option(help="Use the heat time t = N^(-1/(d+2+alpha)).")] = None,
    t: Annotated[str | None, Option("--t", help=f"The heat time. {_LAW}")] = None,
    degree: Annotated[int | None, Option(help="The degree of a local fit.")] = None,
    neighbors: Annotated[str | None, Option(help=f"The points in a local fit. {_LAW}")] = None,
    radius: Annotated[str | None, Option(help=f"The radius of a local fit. {_LAW}")] = None,
    seed: Annotated[int, Option(min=0, help="Fixes every random number.")] = 0,
    plot: Annotated[
        list[Path] | None, Option(help="Save the plot as .png, .pdf or .svg; may repeat.")
    ] = None,
    as_json: terminal.AsJson = False,
) -> None:
    """Measure how fast an estimator's error falls as the points grow in number."""
    from beltrami.cli import options
    from beltrami.convergence.study import StudyStatus, study
    from beltrami.plotting import draw

    shape = options.manifold(manifold, dim)
    laws = {"t": t, "neighbors": neighbors, "radius": radius}
    settings = {name: options.schedule(text, name) for name, text in laws.items()}
    method = options.estimator(estimator, shape.dim, alpha=alpha, degree=degree, **settings)
    for path in plot or []:
        draw.prepare(path)
    with terminal.progress_bars() as add_bar:
        found = study(
            method,
            shape.function(function),
            quantity,
            options.sizes(sizes),
            replicates=replicates,
            density=density,
            sampling=sampling,
            noise=noise,
            value_noise=value_noise,
            rng=seed,
            progress=add_bar("study"),
        )
    for path in plot or []:
        found.plot(path)
    if as_json:
        return terminal.print_json(found.to_dict())
    typer.echo(f"{found.title}\n")
    columns = zip(found.sizes, found.errors, found.largest_errors, strict=True)
    rows = [(f"{size:,}", f"{error:.3e}", f"{largest:.3e}") for size, error, largest in columns]
    terminal.print_table(("N", "relative L2 error", "largest error"), rows, justify="right")
    theory = (
        "" if found.expected_slope is None else f"; theory's slope for large N is {found.expected_slope:.3f}"
    )
    typer.echo(f"\nslope {found.rate} (95% interval){theory}")
    if found.status is not StudyStatus.COMPLETE:
        typer.echo(f"note: {found.status}")
    return None
