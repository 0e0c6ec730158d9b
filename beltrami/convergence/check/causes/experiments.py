"""Further calls of an estimator that has failed: on patches of a cloud, and on inputs that are slightly changed."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from beltrami._core.arrays import Array, Indices
from beltrami.convergence.check import changes
from beltrami.convergence.check.bench import Bench
from beltrami.convergence.check.changes import DIM
from beltrami.convergence.inference.trend import USEFUL
from beltrami.convergence.measure.adapter import Adapter
from beltrami.convergence.measure.fields import far_apart
from beltrami.convergence.measure.fit import Fit, Inputs
from beltrami.convergence.measure.probe import EstimatorProbe
from beltrami.convergence.measure.quantity import Trial, lengths, rms

_PATCHES = 16
_MARGIN = 1.3  # a patch's radius, over that of the points whose answers are taken from it
_PLACES = 4  # that are disturbed, which lie far enough apart for their effects not to meet
_DISTURBED = 0.12  # of the shape's size. Points within it all move, so that some are among any subsample


@dataclass(frozen=True)
class _InPatches(Adapter):
    """An estimator that is run on overlapping patches of a cloud, one by one."""

    is_centred: bool = False  # each patch is moved to the origin

    def run(
        self, inputs: Inputs, dim: int, rows: Indices | None = None, tuning: Array | None = None
    ) -> tuple[Array, Fit]:
        points = inputs["points"]
        centres = far_apart(points, _PATCHES)
        gaps, owners = KDTree(centres).query(points)
        cores, answers = [], []
        for number, centre in enumerate(centres):
            near = np.flatnonzero(lengths(points - centre) <= _MARGIN * gaps[owners == number].max())
            patch = changes.subset(inputs, near)
            patch["points"] = patch["points"] - self.is_centred * centre
            answer, fit = super().run(patch, dim)
            in_core = owners[near] == number
            cores.append(near[in_core])
            answers.append(self.quantity.of_a_patch(answer[in_core], len(near) / len(points)))
        whole = np.concatenate(answers)[np.argsort(np.concatenate(cores))]
        return whole if rows is None else whole[rows], replace(fit, mass=None)


def in_patches(probe: EstimatorProbe, is_centred: bool = False) -> EstimatorProbe:
    """Give the probe of an estimator that sees only patches, if its quantity is local."""
    if not probe.adapter.quantity.is_local:
        return probe
    settings: dict[str, Any] = {part.name: getattr(probe.adapter, part.name) for part in fields(Adapter)}
    return replace(probe, adapter=_InPatches(**settings, is_centred=is_centred))


def in_centred_patches(probe: EstimatorProbe) -> EstimatorProbe:
    """Give the same with each patch at the origin."""
    return in_patches(probe, is_centred=True)


def excess_power_of_length(bench: Bench) -> float:
    """Give the power of a length that the answer scales as, less the one that it should. NaN if it has none."""
    base = bench.base()
    powers = []
    for factor in (2, 4):
        change = changes.rescale(base, factor)
        answer = bench.adapter.answer(base.inputs | change.inputs, DIM)
        ratio = np.median(lengths(answer)) / (np.median(lengths(change.expected)) or math.inf)
        powers.append(math.log(ratio, factor) if ratio > 0 else math.nan)
    return powers[0] if math.isclose(*powers, abs_tol=0.05) else math.nan


def is_single_precision(bench: Bench) -> bool:
    """Tell whether a relative nudge of 1e-9 is lost on the estimator, while one of 1e-5 is not."""
    given = bench.base().inputs
    names = [name for name in ("points", "values") if name in given]
    inputs = given | {name: given[name].astype(np.float32).astype(float) for name in names}
    answer = bench.adapter.answer(inputs, DIM)
    steps = np.random.default_rng(bench.seed).standard_normal((len(answer), 1))

    def is_lost(name: str, nudge: float) -> bool:
        nudged = bench.adapter.answer(inputs | {name: inputs[name] * (1 + nudge * steps)}, DIM)
        return bool(np.mean(nudged == answer) > 0.5)

    return any(is_lost(name, 1e-9) and not is_lost(name, 1e-5) for name in names)


def effect_of(change: changes.Changer, probe: EstimatorProbe, trial: Trial) -> Array:
    """Give the signed breach of a law at each point of a trial, in the units of the error."""
    quantity = probe.adapter.quantity
    inputs = probe.adapter.inputs(trial.sample, trial.case)
    base = changes.Base(probe.adapter, inputs, probe.adapter.answer(inputs, DIM), probe.seed)
    changed = change(base)
    answer = probe.adapter.answer(inputs | changed.inputs, DIM) / quantity.unit(trial.case.units, DIM)
    expected = changed.expected / quantity.unit(trial.case.units, DIM)
    return probe.scoring.deviations(
        quantity, trial._replace(answer=np.nan_to_num(answer), truth=expected), probe.is_absolute
    )[1]


def reach_stays(probe: EstimatorProbe, sizes: tuple[int, int]) -> bool:
    """Tell whether a disturbance is felt about as far away on the larger cloud as on the smaller."""
    if not probe.adapter.quantity.is_local:
        return False
    small, large = (_reach(probe, size) for size in sizes)
    return bool(large > small * (sizes[1] / sizes[0]) ** USEFUL)


def _reach(probe: EstimatorProbe, size: int) -> float:
    """Move the points of a few patches, or change their values. Give the median distance at which that is felt."""
    case = probe.case
    rng = np.random.default_rng(probe.seed)
    inputs = probe.adapter.inputs(case.draw(size, rng), case)
    beyond = KDTree(far_apart(case.probe.points, _PLACES)).query(inputs["points"] / case.units)[0]
    beyond -= _DISTURBED * case.length
    name = "values" if "values" in inputs else "points"
    spacing = case.units * case.spacing(size)
    steps = spacing / 3 * rng.standard_normal(inputs[name].shape) * (beyond <= 0)[:, None]
    before = probe.adapter.answer(inputs, case.manifold.dim)
    after = probe.adapter.answer(inputs | {name: inputs[name] + steps}, case.manifold.dim)
    effects = probe.adapter.quantity.misses(np.nan_to_num(after), np.nan_to_num(before))[beyond > 0]
    is_felt = effects > rms(np.sort(effects)[-5 * _PLACES :]) / 50  # beside the effect next to the patches
    # A change that most points feel is chance, or acts through a global constant.
    return float(np.median(beyond[beyond > 0][is_felt])) if 0 < is_felt.mean() < 0.6 else math.nan
