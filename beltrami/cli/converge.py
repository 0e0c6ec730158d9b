"""``beltrami converge``."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from beltrami._core.errors import InputError
from beltrami.cli import flags, study_flags, terminal

_FUNCTION = "x*y + x"
_MODES = 9


def converge(
    manifold: Annotated[
        str, Option(help="Such as sphere, swiss-roll, special-orthogonal or 'torus(3,1)'.")
    ] = "sphere",
    dim: flags.Dim = None,
    estimator: flags.AnyEstimator = None,
    function: Annotated[
        str | None, Option(help=f"A formula in x, y, z or x1..xD; {_FUNCTION} by default.")
    ] = None,
    field: Annotated[
        str | None, Option(help="A vector field's components, as in --field='-y, x, z**2'. It is projected.")
    ] = None,
    quantity: Annotated[str, Option(help=f"energy, spectrum, {flags.QUANTITIES}")] = "laplacian",
    modes: Annotated[int | None, Option(help=f"How many the spectrum has; {_MODES} by default.")] = None,
    density: flags.Density = None,
    sampling: flags.Sampling = "independent",
    noise: Annotated[str, Option(help=f"The deviation of noise on the points. {flags.LAW}")] = "0",
    value_noise: Annotated[str, Option(help="The same on the values.")] = "0",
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
    command: flags.Command = None,
    form: flags.Form = None,
    label: flags.Label = None,
    expected: flags.Expected = None,
    norm: Annotated[str, Option(help="l2, max or median.")] = "l2",
    where: Annotated[str, Option(help="Score all points, the interior or the boundary layer.")] = "all",
    outliers: flags.Outliers = 0,
    noise_direction: flags.NoiseDirection = "isotropic",
    stretch: flags.Stretch = None,
    mesh: Annotated[str | None, Option(help="regular, irregular or stretched.")] = None,
    units: Annotated[float, Option(help="The estimator sees every length multiplied by this.")] = 1,
    widths: flags.Widths = None,
    vary: flags.Vary = None,
    boundary: Annotated[
        str | None, Option(help="The condition of a spectrum or an equation: neumann or dirichlet.")
    ] = None,
    theory: Annotated[bool, Option("--theory", help="Show theory's prediction beside the errors.")] = False,
    absolute: Annotated[bool, Option("--absolute", help="Do not divide the error by the truth.")] = False,
    worst_case: Annotated[
        bool, Option("--worst-case", help="Find the largest error over all polynomials of a degree.")
    ] = False,
    function_degree: Annotated[int | None, Option(help="That degree; 6 by default.")] = None,
    save: Annotated[
        list[Path] | None, Option(help="Save a .csv or .tex table, or .json; may repeat.")
    ] = None,
    x_axis: study_flags.XAxis = None,
    guide: study_flags.Guide = None,
    guide_style: study_flags.GuideStyle = "line",
    figure_size: study_flags.FigureSize = None,
    booktabs: study_flags.Booktabs = False,
) -> None:
    """Measure how fast an estimator's error falls as the points grow in number."""
    import beltrami as bt
    from beltrami.cli import options, study_output
    from beltrami.convergence.quantities.manufactured import Manufactured
    from beltrami.manifolds.shapes.names import shape_named

    shape = shape_named(manifold, dim)
    asked = None if quantity == "spectrum" else options.quantity(quantity)
    if asked is None and (function or field or (norm, where) != ("l2", "all")):
        raise InputError("--function, --field, --norm and --where do not apply to a spectrum")
    if (asked is not None or widths) and modes is not None:
        raise InputError("--modes applies only to --quantity spectrum, without --widths")
    if boundary and (widths if asked is None else not isinstance(asked, Manufactured)):
        raise InputError(
            "--boundary applies to --quantity poisson or heat, and to a spectrum without --widths"
        )
    if (vary and not widths) or (widths and norm != "l2"):
        raise InputError("--vary goes with --widths, which splits the L2 error and takes no other --norm")
    if worst_case and (asked is None or function or widths or theory or norm != "l2"):
        raise InputError("--worst-case takes no --function, --norm, --widths or --theory, and no spectrum")
    if function_degree is not None and not worst_case:
        raise InputError("--function-degree goes with --worst-case")
    if absolute and (asked is None or widths or theory):
        raise InputError("--absolute does not apply to a spectrum, --widths or --theory")
    if widths and x_axis not in (None, "width"):
        raise InputError("with --widths the errors are drawn against the width, so --x-axis does not apply")
    if function is None and asked is not None and asked.takes_functions and not worst_case:
        function = _FUNCTION
    is_weighted = asked is None or (asked.takes_functions and asked.limit is not None)
    settings: dict[str, Any] = {
        "alpha": alpha,
        "t": t,
        "normalization": normalization,
        "bandwidth": bandwidth,
        "degree": degree,
    }
    settings |= {"richardson": richardson, "neighbors": neighbors, "radius": radius}
    default = "point-cloud-laplacian" if is_weighted else "local-polynomial"
    named = (
        estimator,
        command,
        default,
        shape.dim if asked is None or asked.may_know_the_dimension else None,
    )
    method = options.maker(*named, vary, **settings) if widths else options.any_estimator(*named, **settings)
    case = bt.Case(
        shape,
        density,
        sampling,
        options.schedule(noise, "--noise"),
        outliers,
        functions=[] if function is None else [function],
        fields=[] if field is None else [field],
        value_noise=options.schedule(value_noise, "--value-noise"),
        noise_direction=options.direction(noise_direction),
        stretch=stretch,
        mesh=mesh,
        units=units,
        boundary=False if asked is None else boundary or False,
    )
    shared: dict[str, Any] = {"sizes": options.sizes(sizes), "replicates": replicates, "rng": seed}
    shared |= {"expected": options.limit(expected), "form": form}
    output = study_output.Files(plot or [], save or [], x_axis, guide, guide_style, figure_size, booktabs)
    prediction = None
    if theory:
        is_predicted = asked is not None and asked.name == "laplacian"
        if not is_predicted or widths or case.conditions or expected or (norm, where) != ("l2", "all"):
            raise InputError(
                "--theory predicts a Laplacian's L2 error at one width, on clean independent samples"
            )
        prediction = bt.theory(method, shape.function(function), shared["sizes"], density)
    result: bt.Study | bt.SpectralStudy | bt.BandwidthStudy | bt.WorstCase
    with (
        redirect_stdout(sys.stderr),
        terminal.runner("study", jobs, scheduler, cells, resume, label) as runner,
    ):
        shared["runner"] = runner
        if widths:
            tried = [options.number(word, "a width") for word in widths.split(",")]
            result = bt.bandwidth_study(
                method, case, tried, quantity=asked or quantity, where=where, **shared
            )
        elif asked is None:
            count = _MODES if modes is None else modes
            result = bt.spectral_study(method, case, count, boundary=boundary or "neumann", **shared)
        elif worst_case:
            result = bt.worst_case(
                method, case, asked, degree=function_degree, where=where, absolute=absolute, **shared
            )
        else:
            result = bt.study(method, case, asked, norm=norm, where=where, absolute=absolute, **shared)
    if as_json:
        terminal.print_json(study_output.as_json(result, prediction))
    else:
        study_output.show(result, prediction)
    output.write(result, prediction)
