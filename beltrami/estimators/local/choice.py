"""How many neighbours a local fit takes when it is not told, and whether it has an intercept."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami.estimators.body import Body
from beltrami.estimators.flaws.sheets import are_terraces
from beltrami.estimators.local import validity
from beltrami.estimators.local.fits import Fits
from beltrami.estimators.local.fitter import Fitter
from beltrami.estimators.local.stencils import MISFIT, REACH
from beltrami.estimators.local.trials import Trials
from beltrami.estimators.local.width import Width
from beltrami.estimators.probes import probe_rows
from beltrami.estimators.search.cells import Partitions
from beltrami.estimators.search.components import components
from beltrami.estimators.shape import PROBES
from beltrami.estimators.sweep import NO_SAY, Sweep, relative_change, unsettled, vertex, walk

_BEYOND = 1.2  # the neighbours with the least error, over those from which the estimate changes least
_WORTH_IT = 0.75  # widening costs time and detail, so it has to cut the change to this fraction
_ORDINARY = 0.3  # the change on a clean cloud is far below this, and that of pure noise is 0.5 or more
_NEGLIGIBLE = 0.01  # of the values' deviation over the squared radius: a change in a Laplacian that is zero
_NOISE = 1.5  # times a low quantile of the misfits, which noise alone seldom exceeds
_SMOOTH_SHARE = 0.25  # that quantile. On a small box, most wide fits meet an edge
_TERRACED_SHARE = 0.95  # and on terraces, whose steps are noise
_MOST_PARTS = 32  # that get a sweep of their own. Smaller ones start from the width of the largest


def needs_intercept(fitter: Fitter, values: Array | None) -> bool:
    """Tell whether a fit of a given width changes less with an intercept than without, when it is widened."""
    points = fitter.tree.points
    trials = Trials.of(points, probe_rows(points, PROBES // 4), fitter.dim, values)

    def change(intercept: bool) -> float:
        narrow = replace(fitter, intercept=intercept)
        return relative_change(trials.run(narrow)[0], trials.run(narrow.widened(2))[0])

    return change(intercept=True) < _WORTH_IT * change(intercept=False)


def choose(
    fitter: Fitter, body: Body, values: Array | None, intercept: bool | None
) -> tuple[Fits, Sweep | None]:
    """Choose a width for each connected part of the cloud, and give the sweep of the largest.

    Unless told, a fit takes an intercept if it widens for noise. ``values`` are at the body's points.
    """
    size = len(fitter.tree)
    choice = _Choice(fitter, body, values, intercept, Partitions(fitter.tree))
    narrowest = choice.narrowest(body.probes, size)
    width, sweep = choice.swept(narrowest, body.probes, size)
    widths = [width]
    parts = np.zeros(size, np.intp)
    # Only noise calls for another width. A part with noise either widens the whole, or is too rough to have a say.
    figures = choice.trials(body.probes).run(narrowest.fitter)[1]
    if width.neighbors > narrowest.neighbors or validity.is_rough(figures, noise=0).any():
        for label, rows in _large_parts(narrowest.fitter):
            probes = rows[probe_rows(fitter.tree.points[rows], PROBES)]
            own, own_sweep = choice.swept(choice.narrowest(probes, len(rows)), probes, len(rows))
            if _has_settled(own_sweep) and label == 0:
                widths[0], sweep = own, own_sweep
            elif _has_settled(own_sweep):
                parts[rows] = len(widths)
                widths.append(own)
    if sweep is not None:
        sweep.report("Use more points, or pass neighbors= to choose it yourself")
    return Fits(tuple(widths), choice.partitions, parts if parts.any() else None, intercept is None), sweep


@dataclass(frozen=True, eq=False)
class _Choice:
    fitter: Fitter
    body: Body
    values: Array | None
    intercept: bool | None
    partitions: Partitions

    def trials(self, probes: Indices) -> Trials:
        return Trials.of(self.fitter.tree.points, probes, self.fitter.dim, self.values)

    def narrowest(self, probes: Indices, size: int) -> Width:
        """Give the narrowest fit that spans the plane at most probes: across scan lines, or beyond clusters."""
        count = validity.spanning_count(self.fitter, probes, size // 4) or self.fitter.neighbors
        fitter = replace(self.fitter, neighbors=count)
        return Width(fitter, count, reach=self.body.shape.spacing * count ** (1 / fitter.dim))

    def swept(self, narrowest: Width, probes: Indices, size: int) -> tuple[Width, Sweep | None]:
        """Widen a fit for as long as noise calls for it, on a part of this size."""
        fitter = narrowest.fitter
        ratio = float(np.clip(2 ** (fitter.dim / (fitter.degree // 2 * 2)), 2**0.5, 2))
        highest = math.floor(math.log(size / 2 / fitter.neighbors, ratio)) - 1
        if highest < 1:
            return narrowest, None
        trials = self.trials(probes)
        is_terraced = cache(lambda: are_terraces(fitter.tree, self.body.shape.gauge, probes))

        def at(step: float) -> Width:
            free = replace(fitter, intercept=step > 0 if self.intercept is None else self.intercept)
            return Width.of(free, round(fitter.neighbors * ratio**step), self.partitions)

        tried = cache(lambda step: trials.run(at(step).fitter))

        def thickness(step: int) -> float:
            return validity.typical_thickness(tried(step)[1])

        @cache
        def laplacians(step: int) -> Array:
            estimates, figures = tried(step)
            if (
                step < highest
                and thickness(step) > validity.PLAUSIBLE
                and thickness(step + 1) < thickness(step)
            ):
                return np.full_like(estimates, np.nan)  # the noise still hides the surface
            # No width mends a crease or a second sheet, so they have no say.
            is_rough = validity.is_rough(figures, _noise(figures, _SMOOTH_SHARE))
            if is_rough.any() and not is_terraced():
                estimates[is_rough & ~np.isnan(estimates[:, 0])] = NO_SAY
            return estimates

        if (
            thickness(0) > validity.PLAUSIBLE
            and not is_terraced()
            and self._has_clean_sheets(narrowest, probes)
        ):
            return narrowest, None
        # Without noise the change stays level for many steps, each twice as dear, so it has to keep falling.
        changes = _within_the_shape(walk(laplacians, 0, highest, rise=0.9), thickness)
        best = min(changes, key=lambda step: changes[step] * (_WORTH_IT if step == 0 else 1))
        chosen = narrowest
        if best:
            chosen = at(best + vertex(changes) + math.log(_BEYOND, ratio))
            figures = trials.run(chosen.fitter)[1]
            # Noise does not grow with the width, so a narrower fit that shows the surface bounds it.
            clear = [tried(step)[1] for step in range(best + 1) if thickness(step) <= validity.PLAUSIBLE]
            share = _TERRACED_SHARE if is_terraced() else _SMOOTH_SHARE
            noise = min(_noise(each, share) for each in [figures, *clear])
            chosen = replace(chosen, noise=noise, reach=float(np.median(figures[REACH])))
        floor = _NEGLIGIBLE * float(np.linalg.norm(trials.at(probes).std(axis=0))) / self.body.shape.radius**2
        caveat = unsettled(laplacians, changes, highest, _ORDINARY, size, floor)
        counts = np.array([round(fitter.neighbors * ratio**step) for step in changes], float)
        return chosen, Sweep(
            "neighbors", counts, np.array([*changes.values()]), chosen.neighbors, caveat=caveat
        )

    def _has_clean_sheets(self, narrowest: Width, probes: Indices) -> bool:
        """Tell whether most probes have a valid fit on their own sheet, so that thick balls mean a wall and not
        noise."""
        fits = Fits(
            (narrowest,), self.partitions, must_be_stable=False, most_neighbors=4 * narrowest.neighbors
        )
        return bool(np.median(fits.doubts_at(probes)) <= validity.VALID)


def _large_parts(fitter: Fitter) -> Iterator[tuple[int, Indices]]:
    """Give the number and the rows of each connected part that has room for a sweep, unless it is the whole cloud."""
    labels = components(fitter.tree, fitter.neighbors // 2)
    for label, size in enumerate(np.bincount(labels)[:_MOST_PARTS]):
        if 8 * fitter.neighbors <= size < len(labels):
            yield label, np.flatnonzero(labels == label)


def _has_settled(sweep: Sweep | None) -> bool:
    """Tell whether a sweep found a good width. That of a lone scan line, or of a few clusters, does not."""
    return sweep is not None and not sweep.caveat and sweep.chosen <= sweep.values[-1]


def _within_the_shape(changes: dict[int, float], thickness: Callable[[int], float]) -> dict[int, float]:
    """Leave out the steps at which a fit has outgrown the shape: it is thick, and widening has made it thicker."""
    thinnest = min(changes, key=thickness)
    limit = max(validity.PLAUSIBLE, thickness(thinnest) / _WORTH_IT)
    return {step: change for step, change in changes.items() if step <= thinnest or thickness(step) < limit}


def _noise(figures: Array, share: float) -> float:
    """Give the misfit that noise explains, if at least this share of the fits at the probes meet nothing else."""
    misfits = figures[MISFIT][np.isfinite(figures[MISFIT])]
    return _NOISE * float(np.quantile(misfits, share)) if len(misfits) else 0.0
