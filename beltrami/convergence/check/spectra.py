"""The clouds on which a check measures a Laplacian's spectrum."""

import math
from contextlib import suppress

from beltrami._core.errors import NotKnownError
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami.convergence.check.evidence import Evidence
from beltrami.convergence.measure.adapter import Adapter, Form
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.quantities.spectrum import Spectrum

_CLOUDS = (3, 2, 2)  # at the first sizes, and one at each further one
_CALLED = (400, 800, 1600)  # the sizes at which a function's matrix is found from its answers
_LARGEST = {Form.MATRIX: 32_000, Form.OBJECT: 16_000}  # beyond which the solver takes most of a check's time


def spectral_adapter(adapter: Adapter, is_wanted: bool | None) -> Adapter | None:
    """Give the estimator of the spectrum, if that is wanted or comes cheaply."""
    spectrum = adapter.for_quantity(Spectrum(adapter.quantity.limit or Limit()))
    is_cheap = adapter.batches or spectrum.method in ("spectrum", "operator")
    return spectrum if is_wanted or (is_wanted is None and is_cheap) else None


def spectra(adapter: Adapter, pointwise: Evidence, runner: Runner) -> Evidence:
    """Measure spectra on the same clouds of the first manifold, below any size at which the estimator failed."""
    first = next(iter(pointwise.probes))
    seeds = {}
    for case, probe in pointwise.probes.items():
        with suppress(NotKnownError):  # an uneven density changes the spectrum of a weighted operator
            if case.manifold == first.manifold and not case.outliers:
                adapter.quantity.truth_at(case.probe, case, slice(None))
                seeds[case] = probe.seed
    problems = [problem for case in seeds if (problem := pointwise.problem(case))]
    failed_at = min((problem.size for problem in problems), default=math.inf)
    largest = _LARGEST.get(adapter.form)
    offered = _CALLED if largest is None else [size for size in pointwise.counts[first] if size <= largest]
    sizes = [size for size in offered if size < failed_at]
    evidence = Evidence(adapter, seeds, Scoring(is_signed=True), runner)
    if sizes and seeds:
        evidence.climb(dict.fromkeys(sizes, 1) | dict(zip(sizes, _CLOUDS, strict=False)), share=(0.5, 1))
    return evidence
