"""The clouds on which a check measures what a Laplacian is used for: its spectrum, and the solutions that it gives."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from beltrami._core.errors import InputError, NotKnownError
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.measure.adapter import Adapter, Form
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Quantity
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.quantities.spectrum import Spectrum

_CLOUDS = (3, 2, 2)  # at the first sizes, and one at each further one
_CALLED = (400, 800, 1600)  # the sizes at which a function's matrix is found from its answers
_LARGEST = {Form.MATRIX: 32_000, Form.OBJECT: 16_000}  # beyond which the solver takes most of a check's time


class Use(NamedTuple):
    """An estimator as that of another quantity, and each case of the check as it is posed for that."""

    adapter: Adapter
    cases: Mapping[Case, Case]
    is_brief: bool = False  # the sizes only double, since a solve may take a hundred calls of an operator

    def within(self, scope: Sequence[Case]) -> "Use":
        """Keep the cases that decide the check."""
        return self._replace(cases={case: posed for case, posed in self.cases.items() if case in scope})

    def ladder(self, pointwise: Evidence) -> dict[int, int]:
        """Give the number of clouds at each size, below any size at which the estimator failed."""
        problems = [problem for case in self.cases if (problem := pointwise.problem(case))]
        failed_at = min((problem.size for problem in problems), default=math.inf)
        largest = _LARGEST.get(self.adapter.form)
        tried = next(iter(pointwise.counts.values()))
        offered = _CALLED if largest is None else [size for size in tried if size <= largest]
        sizes = [size for size in offered if size < failed_at]
        if self.is_brief:
            sizes = [min(size, sizes[0] << step) for step, size in enumerate(sizes[: len(_CLOUDS)])]
        return dict.fromkeys(sizes, 1) | dict(zip(sizes, _CLOUDS, strict=False))

    def measured(self, pointwise: Evidence, scoring: Scoring, runner: Runner) -> Evidence:
        """Measure the cases on the clouds of the ``pointwise`` evidence."""
        seeds = {posed: pointwise.probes[case].seed for case, posed in self.cases.items()}
        evidence = Evidence(self.adapter, seeds, scoring, runner)
        if seeds and (clouds := self.ladder(pointwise)):
            evidence.climb(clouds, share=(0.5, 1))
        return evidence


def spectral_adapter(adapter: Adapter, is_wanted: bool | None) -> Adapter | None:
    """Give the estimator of the spectrum, if that is wanted or comes cheaply."""
    spectrum = adapter.for_quantity(Spectrum(adapter.quantity.limit or Limit()))
    is_cheap = adapter.batches or spectrum.method in ("spectrum", "operator")
    return spectrum if is_wanted or (is_wanted is None and is_cheap) else None


def spectra(adapter: Adapter, pointwise: Evidence, runner: Runner) -> Evidence:
    """Measure spectra on the same clouds of the first manifold."""
    cases = {}
    for case in _on_the_first_manifold(pointwise.probes):
        with suppress(NotKnownError):  # an uneven density changes the spectrum of a weighted operator
            adapter.quantity.truth_at(case.probe, case, slice(None))
            cases[case] = case
    if cases and isinstance(adapter.quantity, Spectrum):
        adapter = adapter.for_quantity(adapter.quantity.in_whole_spaces(next(iter(cases))))
    return Use(adapter, cases).measured(pointwise, Scoring(is_signed=True), runner)


def solutions(use: Use, pointwise: Evidence, runner: Runner) -> Evidence:
    """Measure the solutions of Poisson's equation."""
    return use.measured(pointwise, Scoring(is_signed=True, diagnostics=True), replace(runner, progress=None))


def of_the_matrix(
    adapter: Adapter, quantities: Mapping[str, Quantity], cases: Sequence[Case], required: Sequence[str]
) -> dict[str, Use]:
    """Prepare the modes that take a matrix. One that is required is tried on every case, and any other on a few."""
    if adapter.form is not Form.MATRIX and not (adapter.method and hasattr(adapter.estimator, "operator")):
        for name in quantities.keys() & required:
            raise InputError(
                f"require={name!r} takes a matrix: pass a function of the points that returns one, or an object "
                "with a method operator()"
            )
        return {}
    found = {}
    for name, quantity in quantities.items():
        own = replace(adapter.for_quantity(quantity), method=adapter.method and "operator")
        posed = {}
        for case in cases if name in required else _on_the_first_manifold(cases):
            with suppress(*() if name in required else (InputError,)):
                posed[case] = own.suited(case)
        found[name] = Use(own, posed, is_brief=name not in required)
    return found


def _on_the_first_manifold(cases: Iterable[Case]) -> list[Case]:
    first, *_ = listed = list(cases)
    return [case for case in listed if case.manifold == first.manifold and not case.outliers]
