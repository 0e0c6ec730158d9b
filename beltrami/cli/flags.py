"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

LAW = "A number, or a formula in N such as 0.2*N^-0.2."
QUANTITIES = "laplacian, normals, mean-curvature and so on, or your own as FILE.py:NAME."
_OURS = "local-polynomial, diffusion-laplacian, point-cloud-laplacian or graph-laplacian"

Cloud = Annotated[Path, Argument(help="CSV, TSV, XYZ, TXT, PTS, NPY, NPZ, MAT, PLY, OBJ, OFF, PCD or LAS.")]
Columns = Annotated[
    str | None, Option(help="The coordinates: names, or numbers from 1, such as x,y,z or 2-4.")
]
Decimal = Annotated[str | None, Option(help="The decimal mark, where a text file leaves doubt.")]
Invalid = Annotated[str, Option(help="refuse or drop the rows whose coordinates are not finite.")]
Values = Annotated[str | None, Option(help="The column that holds the function.")]
Formula = Annotated[str | None, Option("--function", help="Or a formula for it, in x, y, z or x1..xD.")]
Out = Annotated[Path | None, Option(help="The file to write: .csv, .tsv, .txt, .xyz, .npz or .ply.")]

Estimator = Annotated[str, Option(help=f"{_OURS}.")]
AnyEstimator = Annotated[str | None, Option(help=f"{_OURS}; or your own, as MODULE:NAME or FILE.py:NAME.")]
Command = Annotated[str | None, Option(help="Or a program, such as './mine {points} {values} {output}'.")]
Form = Annotated[str | None, Option(help="function, matrix or object, if the signature does not tell.")]
Expected = Annotated[str | None, Option(help="A Laplacian's limit: its scale, density power and drift.")]
Dim = Annotated[int | None, Option(help="The intrinsic dimension.")]
Degree = Annotated[int | None, Option(help="The degree of a local fit, from 2 to 6.")]
Neighbors = Annotated[str | None, Option(help=f"The points in a neighbourhood. {LAW}")]
Radius = Annotated[str | None, Option(help=f"Or its radius. {LAW}")]
HeatTime = Annotated[str | None, Option("--t", help=f"The heat time. {LAW}")]
Normalization = Annotated[float | None, Option(help="The density exponent of diffusion maps, from 0 to 1.")]
Bandwidth = Annotated[str | None, Option(help="For diffusion maps: fixed or variable.")]
Richardson = Annotated[int | None, Option(help="Extrapolate a kernel in t, to this order.")]

Targets = Annotated[
    list[str] | None,
    Argument(metavar="[MODULE:NAME]...", help="Or FILE.py:NAME. Several are compared as well."),
]
Commands = Annotated[
    list[str] | None, Option(help="A program, such as './mine {points} {values} {output}'; may repeat.")
]
RequirementFile = Annotated[
    Path | None, Option(metavar="FILE.toml", help="A file that states the requirement. Flags override it.")
]
Within = Annotated[
    str | None,
    Option(help="The tolerance at a point: such as 3deg for an angle, and otherwise 5% or a number."),
]
Share = Annotated[str | None, Option(help="The share of the points that must be within it; 0.95 by default.")]
Rms = Annotated[str | None, Option(help="Or a bound on the root mean square of the errors.")]
Largest = Annotated[str | None, Option(help="Or a bound on the largest error.")]

Widths = Annotated[
    str | None,
    Option(
        help="Try each of these widths, between commas, and find the best. Your own estimator is then a function "
        "that makes one from a width, and a command has {width}."
    ),
]
Vary = Annotated[str | None, Option(help="The setting that takes the widths: t, neighbors or radius.")]

Density = Annotated[str | None, Option(help="A positive formula; uniform by default.")]
Sampling = Annotated[str, Option(help="independent, quasi-random, grid or scan-lines.")]
Stretch = Annotated[float | None, Option(help="The spacing across scan lines over that along them.")]
Outliers = Annotated[float, Option(help="The share of the points that lie anywhere about the shape.")]
NoiseDirection = Annotated[str, Option(help="isotropic, normal, or a viewpoint such as 0,0,10.")]
Noise = Annotated[float, Option(help="The deviation of noise on the points.")]
ValueNoise = Annotated[float, Option(help="The deviation of noise on the values.")]
Seed = Annotated[int, Option(min=0, help="Fixes every random number.")]

Jobs = Annotated[int | None, Option(min=1, help="Processes to run in.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Cells = Annotated[Path | None, Option(help="The folder for finished cells; by default one in your cache.")]
Resume = Annotated[bool, Option("--resume", help="Take up the saved cells of a run that was cut short.")]
Label = Annotated[str | None, Option(help="Names this version of your code, so that --resume may reuse it.")]
Plot = Annotated[list[Path] | None, Option(help="Save the picture as .png, .pdf or .svg; may repeat.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
