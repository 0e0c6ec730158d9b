"""``beltrami sample``."""

from pathlib import Path
from typing import Annotated

import typer

from beltrami.cli import flags, terminal


def sample(
    manifold: Annotated[str, typer.Argument(help="Such as sphere, swiss-roll or 'torus(3,1)'.")],
    size: Annotated[int, typer.Option("--size", "-n", min=1, help="The number of points.")] = 1000,
    dim: flags.Dim = None,
    density: flags.Density = None,
    sampling: flags.Sampling = "independent",
    noise: flags.Noise = 0,
    function: Annotated[
        str | None, typer.Option(help="A formula, whose values and exact derivatives are written too.")
    ] = None,
    value_noise: flags.ValueNoise = 0,
    seed: flags.Seed = 0,
    out: flags.Out = None,
    as_json: flags.AsJson = False,
    outliers: flags.Outliers = 0,
    noise_direction: flags.NoiseDirection = "isotropic",
    stretch: flags.Stretch = None,
) -> None:
    """Draw points from a manifold, and write them to a file."""
    import numpy as np

    from beltrami.cli import options
    from beltrami.io import write
    from beltrami.manifolds.shapes.names import shape_named

    shape = shape_named(manifold, dim)
    rng = np.random.default_rng(seed)
    path = out or Path("sample.csv")
    write.prepare(path, None, shape.ambient_dim)
    f = None if function is None else shape.function(function)
    drawn = shape.sample(
        size,
        density,
        rng,
        sampling=sampling,
        noise=noise,
        noise_direction=options.direction(noise_direction),
        outliers=outliers,
        stretch=stretch,
    )
    exact = {}
    if f is not None:
        exact = {
            "f": f.observe(drawn, value_noise, rng),
            "gradient": f.gradient(drawn),
            "laplacian": f.laplacian(drawn),
        }
    if drawn.outliers is not None:
        exact["outlier"] = drawn.outliers.astype(float)
    write.write_cloud(path, drawn.points, exact)
    if as_json:
        return terminal.print_json({"manifold": str(shape), "points": len(drawn), "out": str(path)})
    return typer.echo(f"Wrote {len(drawn):,} points of {shape} to {path}")
