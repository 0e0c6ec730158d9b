"""The largest error over a whole space of functions, at each number of points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy

from beltrami._core import checks
from beltrami._core.arrays import Array, Seed
from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.formulas.parsing import Formula
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami._core.machine import memory
from beltrami._core.schedule import OfSize
from beltrami.convergence import quantities
from beltrami.convergence.inference.curve import Curve, Rate
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.loop import curves, measure
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Metric, Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.measure.span import polynomials
from beltrami.convergence.quantities.derivative import Derivative
from beltrami.convergence.quantities.energy import Energy
from beltrami.convergence.results.abscissa import Abscissa
from beltrami.convergence.results.tables import BySize
from beltrami.convergence.studies import worst_probe
from beltrami.convergence.studies.result import Study
from beltrami.convergence.studies.study import (
    adapter_for,
    as_case,
    described,
    planned,
    require_two,
    summarised,
)
from beltrami.convergence.studies.worst_probe import WorstCaseProbe
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.sample import Sample
from beltrami.plotting.panel import Panel
from beltrami.plotting.table import Table

DEGREE = 6
_BYTES_A_NUMBER = 48  # of an answer, with its truth, its error and their copies


@dataclass(frozen=True, eq=False, repr=False)
class WorstCase(BySize):
    """The result of ``worst_case``. It is drawn, tabulated and saved as a study is."""

    study: Study  # whose error on each cloud is that of the cloud's own worst function
    is_exact: bool  # the estimator was linear on every cloud. Otherwise the errors are lower bounds
    formulas: list[str]  # at each size, the worst function of the cloud with the largest error
    _function: Function | None = field(default=None, metadata={"plain": False})
    maker = "worst_case"

    @property
    def sizes(self) -> list[int]:
        """The numbers of points."""
        return self.study.sizes

    @property
    def errors(self) -> Array:
        """The worst error at each size, averaged over the replicates."""
        return self.study.errors

    @property
    def rate(self) -> Rate:
        """The slope of those errors."""
        return self.study.rate

    @property
    def function(self) -> Function:
        """The function that attains the largest error on any cloud of the largest size."""
        if self._function is None:
            raise NotKnownError("a saved result has no manifold: use manifold.function(result.formulas[-1])")
        return self._function

    def panel(self) -> Panel:
        return self.study.panel()

    def panel_against(self, x: str | OfSize) -> Panel:
        return self.study.panel_against(x)

    def table(self, x: str | OfSize = "N") -> Table:
        return self.study.table(x)

    def abscissa(self, x: str | OfSize) -> Abscissa:
        return self.study.abscissa(x)

    def _disagreeing(self) -> Sequence[int]:
        return self.study.disagreeing

    def _column(self) -> tuple[Mapping[int, float], Any]:
        return self.study._column()

    def __repr__(self) -> str:
        return repr(self.study).replace("Study", "Worst case", 1)


def worst_case(
    estimator: Any,
    manifold: Manifold | Case,
    quantity: str | Quantity = "laplacian",
    sizes: Sequence[int] = (1000, 4000, 16000),
    *,
    degree: int | None = None,
    replicates: int | Sequence[int] = 3,
    density: Formula = None,
    absolute: bool = False,
    expected: Limit | None = None,
    scored: int | None = 50_000,
    rng: Seed = None,
    runner: Runner | None = None,
    where: str | Callable[[Sample], Any] = "all",
    form: str | None = None,
) -> WorstCase:
    """Find the largest relative L2 error over all polynomials of a degree, on clouds of each size.

    For a linear estimator L and a basis Φ, that is the largest generalised singular value of (LΦ - ΔΦ, ΔΦ), and is
    exact on each cloud. For any other estimator, a search among the functions whose root mean square is 1 gives a
    lower bound. The clouds are those that ``study`` draws from the same ``rng``.

    Args:
        manifold: Or a ``Case``. If that has ``functions``, their span takes the place of the polynomials.
        quantity: "laplacian", "gradient", "hessian" or "energy".
        degree: Of the polynomials in the ambient coordinates; 6 by default.
        absolute: Find the largest absolute error among the functions whose root mean square is 1.

    The other arguments are those of ``study``.
    """
    require_two(sizes)
    runner = runner or Runner()
    case = as_case(manifold, density=density)
    space = f"the span of {'; '.join(map(str, case.functions))}"
    if not case.functions:
        space = f"the polynomials of degree {degree or DEGREE}"
    scoring = Scoring(where=where, most=scored and checks.integer(scored, "scored"), absolute=absolute)
    probe = probe_for(
        estimator,
        case,
        quantities.named(quantity),
        degree,
        scoring,
        expected,
        form,
        seeds.root_seed(rng),
        runner,
    )
    case = probe.case
    plan = planned(case, sizes, replicates, runner)
    numbers = (
        plan[-1][0] * len(case.functions) * case.manifold.ambient_dim ** len(probe.adapter.quantity.axes)
    )
    memory.require(
        _BYTES_A_NUMBER * numbers * runner.jobs, f"{len(case.functions)} functions on so many points"
    )

    found = curves(measure({case: WorstCaseProbe(probe)}, plan, runner)[case])
    found = {name: curve.against(found[Metric.POINTS].means.round()) for name, curve in found.items()}
    is_exact = bool(found[worst_probe.IS_LINEAR].means.min() == 1)
    setting = described(probe.adapter, case, scoring, probe.seed)
    setting["error_name"] = f"{'worst' if is_exact else 'lower bound on the worst'} {setting['error_name']}"
    setting |= {
        "function": "",
        "quantity": probe.adapter.quantity.name,
        "expected_slope": None,
    }
    setting["target"] += f", over {space}"
    signed = (worst_probe.LEAST, worst_probe.GREATEST)
    setting["details"] = {name: found[name].means for name in signed if name in found}
    notes = _notes(found, is_exact, probe.adapter.quantity)
    study = summarised(found[Metric.ERROR], found[Metric.LARGEST], notes, setting)
    worst = [case.manifold.function(_formula(found, step, case.functions)) for step in range(len(sizes))]
    return WorstCase(study, is_exact, list(map(str, worst)), worst[-1])


def probe_for(
    estimator: Any,
    case: Case,
    quantity: Quantity,
    degree: int | None,
    scoring: Scoring,
    expected: Limit | None = None,
    form: str | None = None,
    seed: int = 0,
    runner: Runner | None = None,
) -> EstimatorProbe:
    """Give the probe of a case whose functions span the space, or refuse what has no worst function."""
    if not isinstance(quantity, Derivative) or not (quantity.is_pointwise or isinstance(quantity, Energy)):
        raise InputError(
            f"a worst case is that of a function's derivative or energy, and not of the {quantity.title}"
        )
    if case.value_noise:
        raise InputError("under value_noise= the smallest function is the worst, so there is no worst case")
    if case.functions and degree is not None:
        raise InputError("degree= does not apply beside a Case with functions, whose span is searched")
    if not case.functions:
        case = replace(case, functions=polynomials(case, DEGREE if degree is None else degree))
    adapter = adapter_for(estimator, quantity, case, expected, form, runner)
    case = adapter.suited(case)
    if quantity.is_pointwise:
        adapter = adapter.batched(adapter.inputs(case.probe, case), case.manifold.dim)
    probe = EstimatorProbe.of(adapter, case, scoring, seed, runner)
    if probe.is_absolute and not scoring.absolute:
        raise InputError(
            f"the exact {quantity.title} of all these functions is zero: ask for the absolute error"
        )
    return probe


def _notes(found: Mapping[str, Curve], is_exact: bool, quantity: Quantity) -> list[str]:
    notes = ["the estimator is linear, so each cloud's worst error is exact"]
    if not is_exact:
        notes = ["the estimator is not linear, so a search found these errors, and they are lower bounds"]
    on_null = found.get(worst_probe.ON_LEFT_OUT)
    if on_null and on_null.means[-1] > max(quantity.floor, found[Metric.ERROR].means[-1] / 1000):
        notes.append(
            f"the estimate is not zero on all functions whose exact {quantity.title} is, such as the constants. They "
            "have no relative error, and are left out. The absolute error includes them"
        )
    return notes


def _formula(found: Mapping[str, Curve], step: int, basis: Sequence[Function]) -> sympy.Expr:
    """Write the worst function of the worst cloud at one size."""
    cloud = np.argmax(found[Metric.ERROR].replicates[step])
    factors = [
        found[f"{worst_probe.COEFFICIENT} {place}"].replicates[step][cloud] for place in range(len(basis))
    ]
    return sum(sympy.Float(factor) * f.expression for factor, f in zip(factors, basis, strict=True))
