"""Assertions for a test suite. Sizes and seeds are fixed, so a verdict changes only when the estimator does."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from beltrami._core import checks
from beltrami._core.arrays import Seed
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import Formula
from beltrami._core.limit import Limit
from beltrami.convergence import quantities
from beltrami.convergence.check import request
from beltrami.convergence.check.bench import Bench
from beltrami.convergence.check.check import check
from beltrami.convergence.check.laws import BINDING, laws_of
from beltrami.convergence.check.one_case import FEWEST_POINTS, consistent_on
from beltrami.convergence.check.result import Check
from beltrami.convergence.inference.finding import Finding, Verdict
from beltrami.convergence.inference.intervals import between
from beltrami.convergence.inference.trend import end_of
from beltrami.convergence.measure import seeds
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.studies.study import adapter_for, case_for
from beltrami.convergence.validation.validate import validate
from beltrami.manifolds.function import Function
from beltrami.manifolds.manifold import Manifold
from beltrami.manifolds.vector_field import VectorField
from beltrami.testing import discards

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
    rng: Seed = 0,
    form: str | None = None,
) -> Finding:
    """On this one case the error falls, and the limit is within ``tolerance`` of the ``expected`` one.

    This is the test that ``check`` applies to each of its cases. An undecided case gets larger clouds, and then more.
    If it stays so, it fails a plain test. Under Hypothesis it is discarded, and the test fails if most of its cases
    were, or all on one kind of shape.

    Args:
        expected: For a Laplacian; by default Δ. None stands for the limit that the estimator declares.
        tolerance: In the quantity's own error, which for a Laplacian is the relative L2 error. By default it is
            5% or 0.5°, and an error that is shown to level off is refuted even below that.
        most_points: In a cloud. By default 64,000, and under Hypothesis four times as many.

    The other arguments are those of ``study``.
    """
    __tracebackhide__ = True
    asked = quantities.named(quantity)
    if not asked.is_pointwise or asked.is_a_span:
        raise InputError(f"assert_consistent is for quantities at each point, and not for the {asked.title}")
    case = case_for(function, asked, density=density)
    adapter = adapter_for(estimator, asked, case, expected, form, None)
    case = adapter.suited(case)
    if not case.is_random:
        raise InputError("assert_consistent needs clouds that differ, which those of a grid do not")
    default = _MOST_POINTS * (4 if discards.is_under_hypothesis() else 1)
    most = checks.integer(most_points or default, "most_points", at_least=FEWEST_POINTS)
    standard = request.standard(asked, tolerance, _LOOSER * asked.tolerance)
    adapter = replace(adapter, time_limit=_TIME_LIMIT)
    claim = f"{adapter.name} tends to {adapter.quantity.target(case)} on {case}"
    claim += "".join(f", f = {each}" for each in (*case.functions, *case.fields))
    seed = seeds.root_seed(rng)
    kind = f"{type(case.manifold).__name__} of dimension {case.manifold.dim}"
    finding = discards.decided(claim, kind, lambda: consistent_on(case, adapter, standard, most, seed))
    if finding.verdict is not Verdict.CONFIRMED:
        raise AssertionError(discards.in_words(claim, finding))
    return finding


def assert_rate(
    estimator: Any, slope: float, quantity: str | Quantity = "laplacian", **settings: Any
) -> Check:
    """It converges, and on every surface the error is shown to fall as N^slope or faster, with 95% confidence."""
    __tracebackhide__ = True
    if not slope < 0:
        raise InputError(f"a rate is the slope of log error on log N, and so negative; got {slope!r}")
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
