"""How an estimator's eigenvalues and eigenspaces approach the exact ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from beltrami._core import checks
from beltrami._core.arrays import Array, Seed
from beltrami._core.errors import InputError
from beltrami._core.formulas.parsing import Formula
from beltrami._core.jobs.runner import Runner
from beltrami._core.limit import Limit
from beltrami._core.schedule import OfSize
from beltrami.convergence.inference.curve import Curve
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.quantity import Metric
from beltrami.convergence.measure.scoring import Scoring
from beltrami.convergence.quantities.laplacian import Laplacian
from beltrami.convergence.quantities.spectrum import LARGEST_SINE, Spectrum, sine_key, spaces_of, value_key
from beltrami.convergence.results.tables import DISAGREE, Tabular, printed_with_notes, warnings
from beltrami.convergence.studies.result import Study
from beltrami.convergence.studies.study import adapter_for, as_case, measured, summarised
from beltrami.manifolds.manifold import Manifold
from beltrami.plotting.panel import Panel
from beltrami.plotting.phrase import joined
from beltrami.plotting.table import Table

_SINE = "RMS sine of the angles"


@dataclass(frozen=True, eq=False, repr=False)
class SpectralStudy(Tabular):
    """Studies of the same samples. Their ``flagged`` is the share of modes marked as spurious.

    Modes count from 0. An eigenvalue that is zero has no relative error, and so no study of its own.
    """

    eigenvalues: Study  # the mean relative error of those that are not zero
    eigenspaces: Study  # the root mean square sine of the angles between estimated and exact spaces
    boundary: str = "none"  # the condition: "neumann", "dirichlet", or "none" on a closed manifold
    exact: Array = field(default_factory=lambda: np.empty(0))  # the eigenvalues, (modes,)
    estimates: Array = field(default_factory=lambda: np.empty((0, 0)))  # their means, (sizes, modes)
    by_mode: dict[int, Study] = field(default_factory=dict)  # each eigenvalue's relative error
    by_space: dict[int, Study] = field(default_factory=dict)  # each eigenspace's error, by its first mode
    maker = "spectral_study"

    def panel(self) -> Panel:
        """Give the errors of all eigenvalues and of all eigenspaces."""
        return self.panel_against("N")

    def panel_against(self, x: str | OfSize) -> Panel:
        """Give the same against the spacing or the width."""
        series = [
            replace(each, label=joined(": ", [study.quantity, each.label]) if each.label else "")
            for study in (self.eigenvalues, self.eigenspaces)
            for each in study.panel_against(x).series
        ]
        return replace(self.eigenvalues.panel_against(x), y_label="error", series=series)

    def table(self) -> Table:
        """Give a row for each size and mode. The modes of one eigenspace share its error."""
        sizes = self.eigenvalues.sizes
        modes = list(self.by_mode)
        spaces = [self.by_space[max(first for first in self.by_space if first <= mode)] for mode in modes]
        columns: dict[str, Any] = {
            "N": np.repeat(sizes, len(modes)),
            "mode": np.tile(modes, len(sizes)),
            "exact": np.tile(self.exact[modes], len(sizes)),
            "estimate": self.estimates[:, modes].ravel(),
            "relative error": np.transpose([self.by_mode[mode].errors for mode in modes]).ravel(),
            "eigenspace error": np.transpose([space.errors for space in spaces]).ravel(),
        }
        parts = zip(self.by_mode.items(), spaces, strict=True)
        wild = [
            (size, mode) for (mode, value), space in parts for size in value.disagreeing + space.disagreeing
        ]
        columns |= warnings(
            self.eigenvalues.caption, wild, list(zip(columns["N"], columns["mode"], strict=True))
        )
        notes = dict.fromkeys([self.eigenvalues.title, *self.eigenvalues.notes, *self.eigenspaces.notes])
        return Table(columns, notes=list(notes), printed=printed_with_notes(columns, "estimate"))

    def __repr__(self) -> str:
        lines = [f"At N = {self.eigenvalues.sizes[-1]:,}"]
        for mode, study in self.by_mode.items():
            space = self.by_space.get(mode)
            lines.append(
                f"mode {mode:>2}  exact {self.exact[mode]:<9.5g} estimate {self.estimates[-1, mode]:<9.5g} "
                f"slope {study.rate.slope:.2f}"
                + (f"  eigenspace error {space.errors[-1]:.3g}" if space else "")
                + (
                    f"  ({DISAGREE} at some size)"
                    if study.disagreeing or (space and space.disagreeing)
                    else ""
                )
            )
        return f"{self.eigenvalues!r}\n{self.eigenspaces!r}\n" + "\n  ".join(lines)


def spectral_study(
    estimator: Any,
    manifold: Manifold | Case,
    modes: int = 9,
    sizes: Sequence[int] = (1000, 2000, 4000),
    *,
    replicates: int | Sequence[int] = 3,
    density: Formula = None,
    sampling: str = "independent",
    noise: float | OfSize = 0,
    rng: Seed = None,
    runner: Runner | None = None,
    expected: Limit | None = None,
    form: str | None = None,
    boundary: str = "neumann",
) -> SpectralStudy:
    """Measure the lowest eigenvalues and eigenspaces of a Laplacian, in any form, against the exact ones.

    An object's ``spectrum(k)`` is used if it has one. That gives the k lowest eigenvalues of -Δ, (k,), with any
    zero among them and in any order, and their eigenvectors as columns, (N, k), at any scale.

    ``modes`` counts from the lowest one, and grows until no eigenspace is cut in two. The condition at a
    ``boundary`` is "neumann" or "dirichlet". The other arguments are those of ``study``.
    """
    case = as_case(manifold, density=density, sampling=sampling, noise=noise)
    wanted = Spectrum(modes=checks.integer(modes, "modes", at_least=2), boundary=boundary)
    adapter = spectral_adapter(estimator, wanted, case, expected, form, runner)
    spectrum = cast(Spectrum, adapter.quantity)
    case = adapter.suited(case)
    curves, setting = measured(adapter, case, Scoring(), sizes, replicates, rng, runner)
    setting |= {"function": f"the lowest {spectrum.modes} modes", "expected_slope": None}
    values = setting | {"quantity": "eigenvalues", "error_name": "mean relative error"}
    spaces = setting | {"quantity": "eigenspaces", "error_name": _SINE}
    exact = spectrum.exact(case, spectrum.modes + 1).values[:-1]
    return SpectralStudy(
        summarised(curves[Metric.EIGENVALUES], curves[Metric.LARGEST], [], values),
        summarised(curves[Metric.EIGENSPACES], curves[LARGEST_SINE], [], spaces),
        "none" if case.manifold.boundary is None else boundary,
        exact,
        np.transpose([curves[value_key(mode)].means for mode in range(len(exact))]),
        {mode: _of_mode(mode, exact[mode], curves, setting) for mode in np.flatnonzero(exact).tolist()},
        {int(space[0]): _of_space(space[0], space[-1], curves, setting) for space in spaces_of(exact)},
    )


def spectral_adapter(
    estimator: Any,
    wanted: Spectrum,
    case: Case,
    expected: Limit | None,
    form: str | None,
    runner: Runner | None,
) -> Adapter:
    """Adapt a Laplacian to give whole eigenspaces, and at least the ``wanted`` modes."""
    if wanted.boundary == "dirichlet" and case.manifold.boundary is None:
        raise InputError(f"{case.manifold} has no boundary, so boundary='dirichlet' does not apply")
    adapter = adapter_for(estimator, replace(wanted, detailed=True), case, expected, form, runner)
    adapter = replace(adapter, quantity=cast(Spectrum, adapter.quantity).in_whole_spaces(case))
    if adapter.method not in ("", "laplacian"):
        return adapter
    # Its matrix is found from its answers, in one call if it can be.
    case = adapter.suited(case)
    pointwise = adapter.for_quantity(Laplacian())
    pointwise = pointwise.batched(pointwise.inputs(case.probe, case), case.manifold.dim)
    return replace(adapter, batches=pointwise.batches)


def _of_mode(mode: int, exact: float, curves: Mapping[str, Curve], setting: dict[str, Any]) -> Study:
    estimates = curves[value_key(mode)]
    errors = Curve(
        estimates.x, [np.abs(each / exact - 1) for each in estimates.replicates], estimates.missing
    )
    words = {"function": f"mode {mode}", "quantity": "eigenvalue", "error_name": "relative error"}
    return summarised(errors, errors, [], setting | words)


def _of_space(first: int, last: int, curves: Mapping[str, Curve], setting: dict[str, Any]) -> Study:
    modes = f"mode {first}" if first == last else f"modes {first} to {last}"
    words = {"function": modes, "quantity": "eigenspace", "error_name": _SINE}
    return summarised(curves[sine_key(first)], curves[sine_key(first, largest=True)], [], setting | words)
