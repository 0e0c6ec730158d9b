"""The repairs that a diagnosis tries, as one table with the most specific first.

A repair changes the input that an estimator gets, its answer, or which of its errors count.
"""

import functools
import math
from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array
from beltrami.convergence.check import battery, changes
from beltrami.convergence.check.causes import experiments
from beltrami.convergence.check.causes.names import Cause
from beltrami.convergence.check.causes.of_numbers import of_any_number
from beltrami.convergence.check.causes.rows import (
    Complaint,
    Outcome,
    Proof,
    Row,
    of_answer,
    of_case,
    of_errors,
    of_input,
    with_probes,
)
from beltrami.convergence.check.causes.symptoms import FITTING, Errors, Repaired, Symptom
from beltrami.convergence.check.laws import LAWS
from beltrami.convergence.measure.case import Case
from beltrami.convergence.measure.fields import projection
from beltrami.convergence.measure.loop import curves
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Metric, Quantity, Repair, lengths

_LEAP = 3  # times the error at the size before, which no chance and no steady growth gives
_DECLARED_NOISE = "it does not average out the noise that the case declares, which takes ever more neighbours"
_LAST_ROWS = "the error lies in the last rows, as when a last batch is dropped"
_ORIGIN = "depends on the origin"
_ROUNDS = "its error is noise, and it does not notice a change of 1e-9 in its input, as when that is rounded to 32 bits"
_EPSILON = "the error goes when the shape is 32 times as large, so some small constant has a unit of length"
_CENTRED = "the error goes when each patch of the cloud is moved to the origin, so the position matters"
_NOISE = (
    "the error goes when it is averaged over regions, so it is noise, and it does not fall. The neighbourhood shrinks "
    "too fast, or the weights suit averages and not single points"
)
_TIED = (
    "most of the error goes when the points are evenly spaced. A width that is a fixed multiple of the spacing "
    "never averages out their irregularity"
)
_FIXED_LENGTH = "the error shrinks when the shape is doubled, so some width is a fixed length"
_FIXED_SHARE = "the error shrinks on small patches of the cloud, so some width is a fixed share of the whole"


def table(quantity: Quantity, dim: int) -> list[Row]:
    """Give the rows for a quantity. The first that explains an error is named."""
    sign = Repair(Cause.SIGN, "it estimates the negative of what is expected", lambda trial: -trial.answer)
    much_larger = functools.partial(_enlarged, 32)
    return [
        of_case("wrong under noise", _DECLARED_NOISE, noise=0, value_noise=0),
        of_case("wrong among outliers", "it is misled by the outliers that the case declares", outliers=0),
        of_errors(Cause.LAST_ROWS, _LAST_ROWS, _first_rows),
        *map(of_answer, quantity.repairs(dim)),
        of_answer(sign),
        Row(Cause.LAW, functools.partial(_breach, "permutation", changes.shuffle), Proof.NONE),
        of_case(Cause.DENSITY, "it is right only where the points are evenly spread", density=None),
        of_errors(Cause.PRECISION, _ROUNDS, _smooth_part, Proof.HALVE, only_if=_rounds_its_input),
        of_input(Cause.EPSILON, _EPSILON, much_larger, only_if=_grows),
        of_input(_ORIGIN, _CENTRED, experiments.in_centred_patches, only_if=_feels_the_origin),
        Row(Cause.BREAK, _leap, Proof.NONE),
        of_errors(Cause.OUTLIERS, "the error lies at under 2% of the points", _best_rows, Proof.END),
        of_input(Cause.BANDWIDTH, _FIXED_LENGTH, functools.partial(_enlarged, 2), Proof.HALVE, _reach_stays),
        of_input(Cause.BANDWIDTH, _FIXED_SHARE, experiments.in_patches, Proof.HALVE, _reach_stays),
        of_errors(Cause.VARIANCE, _NOISE, _smooth_part, Proof.HALVE, only_if=_is_noise_that_stays),
        Row(Cause.LAW, functools.partial(_breach, "rigid-motion", changes.turn), Proof.NONE),
        Row("assumes its units", _in_its_own_units),
        of_input("a width tied to the spacing", _TIED, _evenly_sampled, Proof.HALVE, _shows_on_even_points),
        *map(of_answer, of_any_number(quantity)),
        Row(Cause.CURVATURE, _on_a_flat_shape, Proof.END),
        of_input(Cause.EPSILON, _EPSILON, much_larger),
    ]


def _first_rows(errors: Errors) -> Array:
    """Forgive the last eighth of the rows, if their order says nothing of their place."""
    case = errors.trial.case
    is_shuffled = case.sampling == "independent" and not case.mesh
    kept = np.arange(len(errors.signed)) < len(errors.signed) * (7 / 8 if is_shuffled else 1)
    return np.asarray(errors.signed * kept[:, None])


def _best_rows(errors: Errors) -> Array:
    misses = lengths(errors.signed)
    return np.asarray(errors.signed * (misses < np.quantile(misses, 0.98))[:, None])


def _smooth_part(errors: Errors) -> Array:
    return np.asarray(errors.modes @ projection(errors.modes, errors.signed))


def _enlarged(factor: float, probe: EstimatorProbe) -> EstimatorProbe:
    return probe.on(units=factor * probe.case.units)


def _evenly_sampled(probe: EstimatorProbe) -> EstimatorProbe:
    if probe.case.mesh:
        return probe.on(mesh="regular", density=None)
    return probe.on(sampling="grid", density=None, stretch=None)


def _is_noise_that_stays(given: Complaint) -> bool:
    examination, _, subject, symptom, (case, *_) = given
    stays = symptom is Symptom.ERROR and examination.shows(symptom, subject.errors, case, 0)
    return stays and examination.is_noise(subject.errors, case)


def _shows_on_even_points(given: Complaint) -> bool:
    return not all(case.is_uneven for case in given.cases)


def _grows(given: Complaint) -> bool:
    before, last = (
        given.examination.size_of(Symptom.ERROR, given.subject.errors, given.cases[0], step)
        for step in (0, -1)
    )
    return last > 1.1 * before


def _rounds_its_input(given: Complaint) -> bool:
    return given.symptom is Symptom.ERROR and _grows(given) and experiments.is_single_precision(given.bench)


def _feels_the_origin(given: Complaint) -> bool:
    return given.bench.breaks("rigid-motion") and not given.bench.breaks("repeatability")


def _reach_stays(given: Complaint) -> bool:
    case = max(
        given.examination.cases, key=lambda case: case.manifold.volume
    )  # which a wide kernel does not span
    return experiments.reach_stays(given.subject.probes[case], given.examination.sizes(case))


def _leap(given: Complaint) -> Outcome:
    """Find a size at which an error that was falling leaps. Keeping below it removes two thirds of the error."""
    evidence = given.examination.evidence
    case = given.cases[0]
    errors = curves(evidence.usable(case))[Metric.ERROR].means
    leaps = np.flatnonzero(errors[1:] > _LEAP * errors[:-1])
    # From the first size there is no fall to show, so the error has to rest after the leap.
    if not len(leaps) or errors[step := leaps[0]] > errors[0] or (step == 0 and errors[-1] > 2 * errors[1]):
        return None
    below, above = list(evidence.answered(case))[step : step + 2]
    return _explained(given.subject), f"it breaks between {below:,} and {above:,} points"


def _explained(subject: Repaired) -> Repaired:
    return replace(subject, of_errors=(lambda errors: 0 * errors.signed,))


def _breach(law: str, change: changes.Changer, given: Complaint) -> Outcome:
    """Find a broken law whose breach is at least half the symptom. Beside so large an error it did not count."""
    examination, bench, subject, symptom, (case, *_) = given
    if (
        subject.of_errors
        or subject.of_answer
        or not case.is_surface_in_space
        or bench.breaks("repeatability")
        or not bench.breaks(law)
    ):
        return None

    def breach(case: Case, size: int, number: int) -> Errors:
        errors = subject.errors(case, size, number)
        return errors._replace(signed=experiments.effect_of(change, subject.probes[case], errors.trial))

    share = examination.size_of(symptom, breach, case) / examination.size_of(symptom, subject.errors, case)
    words = f"on the {case}, {LAWS[law].breach} by {share:.0%} of its {symptom}"
    return (_explained(subject), words) if share >= 1 / 2 else None


def _in_its_own_units(given: Complaint) -> Outcome:
    """Give each shape the size at which the answer would be right, if the answer does not scale as it should."""
    power = experiments.excess_power_of_length(given.bench)
    if not abs(power) > 1 / 2:
        return None
    probes = {}
    for case in given.examination.cases:
        trial = given.subject.errors(case, given.examination.sizes(case)[1], FITTING).trial
        scale = abs(np.vdot(trial.answer, trial.truth) / (np.vdot(trial.truth, trial.truth) or math.inf)) or 1
        probes[case] = _enlarged(scale ** (-1 / power), given.subject.probes[case])
    words = (
        f"its answer has the wrong unit, by a length to the power {power:.2g}, and so is right for one size of each "
        "shape only. That happens when a cloud is normalised and the answer is never scaled back"
    )
    return with_probes(given, probes, words)


def _on_a_flat_shape(given: Complaint) -> Outcome:
    """Put the flat torus in the place of each curved shape."""
    flat = next(
        (probe for case, probe in given.examination.evidence.probes.items() if case.name == battery.FLAT),
        None,
    )
    if (
        flat is None
        or not (flat.adapter.quantity.takes_functions or flat.adapter.quantity.takes_fields)
        or not all(case.is_curved for case in given.cases)
    ):
        return None
    return with_probes(
        given, dict.fromkeys(given.cases, flat), "it converges on the flat torus, and on no curved shape"
    )
