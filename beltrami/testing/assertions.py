"""Assertions for a test suite. Sizes and seeds are fixed, so a verdict changes only when the estimator does."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array, Seed
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import Formula
from beltrami._core.limit import Limit
from beltrami.convergence import quantities
from beltrami.convergence.check import request
from beltrami.convergence.check.bench import Bench
from beltrami.convergence.check.check import check
from beltrami.convergence.check.laws import BINDING, laws_of
from beltrami.convergence.check.result import Check
from beltrami.convergence.inference.bias import Bias
from beltrami.convergence.inference.consistency import Decision, consistency
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import between
from beltrami.convergence.inference.pace import keeps_pace
from beltrami.convergence.inference.trend import FALLING, end_of
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.studies.study import adapter_for, case_for
from beltrami.convergence.validation.validate import validate
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.shapes.moved import Moved
from beltrami.manifolds.vector_field import VectorField
from beltrami.testing import discards
from beltrami.testing.one_case import FEWEST_POINTS, Rule, judged

QUICK: dict[str, Any] = {"sizes": (500, 2000, 8000), "spectral": False, "rng": 0}
_MOST_POINTS = 64_000  # at which a fast kernel sum takes about a second
_LOOSER = 5 / 3  # than the tolerance of a check: 5% for 3%, and 0.5° for 0.3°
_LAPLACE_BELTRAMI = Limit()
_TIME_LIMIT = 60  # seconds for one call, as in a check


def assert_accurate(estimator: Any, *arguments: Any, **settings: Any) -> Any:
    """``validate`` passes, with the same arguments. An inconclusive validation fails too.

    The headroom is found only if it is asked for.
    """
    __tracebackhide__ = True
    settings.setdefault("headroom", False)
    result = validate(estimator, *arguments, **settings)
    if not result.passed:
        raise AssertionError(result)
    return result


def assert_converges(
    estimator: Any,
    quantity: str | Quantity = "laplacian",
    *,
    baseline: str | Path | None = None,
    **settings: Any,
) -> Check:
    """``check`` passes, on sizes that take seconds. An inconclusive check fails too.

    With a ``baseline``, which ``save`` on an earlier result wrote, no verdict, law or error may be worse than its.
    The settings are those of ``check``.
    """
    __tracebackhide__ = True
    before = None if baseline is None else Check.load(baseline)
    if before is not None:  # which has to see the same clouds
        same = {"sizes": before.sizes, "rng": before.seed, "spectral": not math.isnan(before.spectral.error)}
        settings = same | settings
    result = check(estimator, quantity, baseline=before, **QUICK | settings)
    if not result.passed:
        raise AssertionError(result)
    return result


def assert_consistent(
    estimator: Any,
    function: Function | VectorField | Manifold | Case,
    density: Formula = None,
    expected: Limit | None = _LAPLACE_BELTRAMI,
    *,
    quantity: str | Quantity = "laplacian",
    tolerance: float | None = None,
    most_points: int | None = None,
    most_discarded: float = 0.5,
    rng: Seed = 0,
    form: str | None = None,
) -> Finding:
    """On this one case the error falls, and the limit is within ``tolerance`` of the ``expected`` one.

    This is the test that ``check`` applies to each of its cases. An undecided case gets larger clouds, and then more.
    If it stays so, it fails a plain test. Under Hypothesis it is discarded, and the test fails if most of its cases
    were, or all on one kind of shape. Hypothesis is steered towards the cases whose error is larger.

    Args:
        expected: For a Laplacian; by default Δ. None stands for the limit that the estimator declares.
        tolerance: In the quantity's own error, which for a Laplacian is the relative L2 error. By default it is
            5% or 0.5°, and an error that is shown to level off is refuted even below that.
        most_points: In a cloud. By default 64,000, and under Hypothesis four times as many.
        most_discarded: The share of a property test's cases that may be discarded.

    The other arguments are those of ``study``.
    """
    __tracebackhide__ = True
    asked = quantities.named(quantity)
    standard = request.standard(asked, tolerance, _LOOSER * asked.tolerance)

    def rule(case: str, error: Curve, bias: Bias, rounding: Array) -> Decision:
        negligible = float(np.clip(rounding[-1], standard.negligible, standard.tolerance))
        decision = consistency(case, error, bias, replace(standard, negligible=negligible))
        # An error that still falls may be short of its asymptotic range, as while a kernel spans a thin part.
        is_early = decision.finding.verdict is Verdict.REFUTED and end_of(error).slope().value < FALLING
        return decision._replace(is_open=decision.is_open or is_early)

    settings: dict[str, Any] = {"most_points": most_points, "most_discarded": most_discarded, "rng": rng}
    return _on_one_case(estimator, function, asked, rule, "", density, expected, form=form, **settings)


def _on_one_case(
    estimator: Any,
    function: Function | VectorField | Manifold | Case,
    quantity: Quantity,
    rule: Rule,
    manner: str,
    density: Formula = None,
    expected: Limit | None = _LAPLACE_BELTRAMI,
    *,
    most_points: int | None = None,
    most_discarded: float = 0.5,
    rng: Seed = 0,
    form: str | None = None,
) -> Finding:
    """Assert that a rule confirms one case. The ``manner`` says in words how the estimator should converge."""
    __tracebackhide__ = True
    if not quantity.is_pointwise or quantity.is_a_span:
        raise InputError(f"this assertion is for quantities at each point, and not for the {quantity.title}")
    case = case_for(function, quantity, density=density)
    adapter = adapter_for(estimator, quantity, case, expected, form, None)
    case = adapter.suited(case)
    if not case.is_random:
        raise InputError("this assertion needs clouds that differ, which those of a grid do not")
    default = _MOST_POINTS * (4 if discards.is_under_hypothesis() else 1)
    most = checks.integer(most_points or default, "most_points", at_least=FEWEST_POINTS)
    if checks.positive(most_discarded, "most_discarded", or_zero=True) >= 1:
        raise InputError(f"most_discarded is a share, and must be below 1; got {most_discarded}")
    adapter = replace(adapter, time_limit=_TIME_LIMIT)
    claim = f"{adapter.name} tends to {adapter.quantity.target(case)}{manner} on {case}"
    claim += "".join(f", f = {each}" for each in (*case.functions, *case.fields))
    seed = seeds.root_seed(rng)
    shape = case.manifold.base if isinstance(case.manifold, Moved) else case.manifold
    kind = f"{type(shape).__name__} of dimension {shape.dim}"
    inputs = (estimator, adapter.quantity, form, repr(case), rule, most, seed)
    # Under Hypothesis, the time is better spent on another case than on more clouds of this one.
    decide = functools.partial(judged, adapter, rule, most, seed, not discards.is_under_hypothesis())
    question = discards.Question(claim, kind, case, inputs, decide)
    finding = discards.decided(question, most_discarded)
    if finding.verdict is not Verdict.CONFIRMED:
        raise AssertionError(discards.in_words(claim, finding))
    return finding


@overload
def assert_rate(
    estimator: Any,
    slope: float,
    quantity: str | Quantity = ...,
    *,
    function: Function | VectorField | Manifold | Case,
    **settings: Any,
) -> Finding: ...
@overload
def assert_rate(estimator: Any, slope: float, quantity: str | Quantity = ..., **settings: Any) -> Check: ...
def assert_rate(
    estimator: Any,
    slope: float,
    quantity: str | Quantity = "laplacian",
    *,
    function: Function | VectorField | Manifold | Case | None = None,
    **settings: Any,
) -> Check | Finding:
    """The error is shown to fall as N^slope or faster. So ask for a slower rate than the true one.

    With a ``function``, that is decided on this one case, with as many points as it takes. The settings are then
    ``density``, ``expected``, ``most_points``, ``most_discarded``, ``rng`` and ``form``, as in ``assert_consistent``.
    Without one, a check must pass and show that rate on every surface, and the settings are those of ``check``.
    """
    __tracebackhide__ = True
    if not slope < 0:
        raise InputError(f"a rate is the slope of log error on log N, and so negative; got {slope!r}")
    if function is not None:
        rule = functools.partial(keeps_pace, slope=slope)
        asked = quantities.named(quantity)
        return _on_one_case(estimator, function, asked, rule, f" as N^{slope:g}", **settings)
    if settings.pop("density", None) is not None:
        raise InputError("density= goes with function=, which names the one case to test")
    result = assert_converges(estimator, quantity, **settings)
    for row in result.pointwise.findings:
        errors = result.trend(row.case)
        is_exact = errors.last <= quantities.named(quantity).floor
        # The end must keep up too, though it has too few clouds to show that.
        whole, end = (
            between(row.case, part.slope(), -math.inf, slope).verdict
            for part in (errors.curve, end_of(errors.curve))
        )
        if not is_exact and (whole is not Verdict.CONFIRMED or end is Verdict.REFUTED):
            is_slower = Verdict.REFUTED in (whole, end)
            outcome = "is slower than" if is_slower else "is not shown to be as fast as"
            measured = errors.slope(4) if end is Verdict.REFUTED else errors.slope()
            raise AssertionError(
                f"on the {row.case} the error falls with slope {measured}, which {outcome} {slope:g}\n{result}"
            )
    return result


def assert_laws(
    estimator: Any,
    quantity: str | Quantity = "laplacian",
    laws: Sequence[str] = BINDING,
    *,
    form: str | None = None,
) -> None:
    """The laws hold: those that are named exactly, and by default to within the estimator's own error."""
    __tracebackhide__ = True
    adapter = Adapter.of(estimator, quantities.named(quantity), form, _TIME_LIMIT)
    known = laws_of(adapter)
    named = None if laws is BINDING else [checks.choice(name, "law", known) for name in laws]
    on_clouds = Bench(adapter, 0, QUICK["sizes"][-1])
    tried = [on_clouds.tried(name, named) for name in named or known if named or name in BINDING]
    # A law that could not be tried has no counterexample, and must not pass in silence.
    if broken := [str(law) for law in tried if not law.holds and (law.counts or not law.counterexample)]:
        raise AssertionError("\n  ".join([f"{adapter.name} breaks a law:", *broken]))
