"""How many neighbours a local fit takes when it is not told, and whether it has an intercept."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.body import Body
from beltrami.estimators.flaws.sheets import are_terraces
from beltrami.estimators.local import validity
from beltrami.estimators.local.fits import Fits, Width
from beltrami.estimators.local.fitter import Fitter
from beltrami.estimators.local.stencils import MISFIT
from beltrami.estimators.probes import Waves, probe_rows
from beltrami.estimators.search.cells import Partitions
from beltrami.estimators.search.components import components
from beltrami.estimators.shape import PROBES
from beltrami.estimators.sweep import NO_SAY, Sweep, relative_change, unsettled, vertex, walk
from beltrami.estimators.targets import Targets

_BEYOND = 1.2  # the neighbours with the least error, over those from which the estimate changes least
_WORTH_IT = 0.75  # widening costs time and detail, so it has to cut the change to this fraction
_ORDINARY = 0.3  # the change on a clean cloud is far below this, and that of pure noise is 0.5 or more
_NEGLIGIBLE = 0.01  # of the values' deviation over the squared radius: a change in a Laplacian that is zero
_NOISE = 1.5  # times the lower quartile of the misfits. On a small box, most wide fits meet an edge
_MOST_PARTS = 32  # that get a sweep of their own. Smaller ones start from the width of the largest


@dataclass(frozen=True, eq=False)
class Trials:
    """Tries fits at some probes, on the user's values or else on waves."""

    points: Array
    probes: Indices
    functions: Waves | Array

    @classmethod
    def of(cls, points: Array, probes: Indices, dim: int, values: Array | None) -> "Trials":
        return cls(points, probes, Waves.across(points[probes], dim) if values is None else values)

    def at(self, rows: Indices) -> Array:
        """Give the functions' values at some rows."""
        return (
            self.functions(self.points[rows]) if isinstance(self.functions, Waves) else self.functions[rows]
        )

    def run(self, fitter: Fitter) -> tuple[Array, Array]:
        """Give the Laplacians at the probes, and the fits' figures. A fit that does not span its plane gives NaN."""
        means = None if fitter.cells is None else fitter.at_sources(self._everywhere)

        def work(part: slice) -> tuple[Array, Array]:
            rows = self.probes[part]
            found = fitter.stencils(Targets(self.points[rows], rows, self.at(rows)))
            values = means
            if values is None:  # the waves are evaluated only where they are needed
                needed, places = np.unique(found.near.members, return_inverse=True)
                found, values = replace(found, near=replace(found.near, members=places)), self.at(needed)
            laplacians = found.derivatives(values).laplacian
            laplacians[~validity.spans(fitter, found)] = np.nan
            return laplacians, found.figures.T

        block = fitter.block_size(len(self.probes))
        laplacians, figures = map(
            np.concatenate, zip(*map_blocks(work, len(self.probes), block), strict=True)
        )
        return laplacians, figures.T

    @cached_property
    def _everywhere(self) -> Array:
        return self.at(np.arange(len(self.points)))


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
    points = fitter.tree.points
    choice = _Choice(fitter, body, values, intercept, Partitions(fitter.tree))
    narrowest = choice.narrowest(body.probes, len(points))
    width, sweep = choice.swept(narrowest, body.probes, len(points))
    widths, parts = [width], None
    # Only noise calls for another width. A part with noise either widens the whole, or is too rough to have a say.
    figures = Trials.of(points, body.probes, fitter.dim, values).run(narrowest.fitter)[1]
    if width.neighbors > narrowest.neighbors or validity.is_rough(figures, 0).any():
        labels = components(fitter.tree, narrowest.neighbors // 2)
        sizes = np.bincount(labels)[:_MOST_PARTS]
        numbers = np.zeros(labels.max() + 1, np.intp)
        for label in np.flatnonzero((sizes >= 8 * narrowest.neighbors) & (sizes < len(points))):
            own, own_sweep = choice.of_part(np.flatnonzero(labels == label))
            if (
                own_sweep is None or own_sweep.caveat
            ):  # a lone scan line or a cluster is no manifold by itself
                continue
            if label == 0:
                widths[0], sweep = own, own_sweep
            else:
                numbers[label] = len(widths)
                widths.append(own)
        parts = numbers[labels] if numbers.any() else None
    if sweep is not None:
        sweep.report("Use more points, or pass neighbors= to choose it yourself")
    return Fits(tuple(widths), choice.partitions, parts, may_add_intercept=intercept is None), sweep


@dataclass(frozen=True, eq=False)
class _Choice:
    fitter: Fitter
    body: Body
    values: Array | None
    intercept: bool | None
    partitions: Partitions

    def of_part(self, rows: Indices) -> tuple[Width, Sweep | None]:
        probes = rows[probe_rows(self.fitter.tree.points[rows], PROBES)]
        return self.swept(self.narrowest(probes, len(rows)), probes, len(rows))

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
        trials = Trials.of(fitter.tree.points, probes, fitter.dim, self.values)
        is_terraced = cache(lambda: are_terraces(fitter.tree, self.body.shape.gauge, probes))

        def at(step: float) -> Width:
            free = replace(fitter, intercept=step > 0 if self.intercept is None else self.intercept)
            return Width.of(free, round(fitter.neighbors * ratio**step), self.partitions)

        thickness: dict[int, float] = {}

        @cache
        def laplacians(step: int) -> Array:
            estimates, figures = trials.run(at(step).fitter)
            thickness[step] = validity.typical_thickness(figures)
            # No width mends a crease or a second sheet, so they have no say.
            is_rough = validity.is_rough(figures, _noise(figures))
            if is_rough.any() and not is_terraced():
                estimates[is_rough & ~np.isnan(estimates[:, 0])] = NO_SAY
            return estimates

        # Without noise the change stays level for many steps, each twice as dear, so it has to keep falling.
        changes = walk(laplacians, 0, highest, rise=0.9)
        # Widening thins a fit's noise. A thick fit that widening has made thicker has outgrown the shape.
        thinnest = min(changes, key=thickness.__getitem__)
        limit = max(validity.PLAUSIBLE, thickness[thinnest] / _WORTH_IT)
        changes = {
            step: change for step, change in changes.items() if step <= thinnest or thickness[step] < limit
        }
        best = min(changes, key=lambda step: changes[step] * (_WORTH_IT if step == 0 else 1))
        chosen = narrowest
        if best:
            chosen = at(best + vertex(changes) + math.log(_BEYOND, ratio))
            noise = _noise(trials.run(chosen.fitter)[1], 0.95 if is_terraced() else 0.25)
            chosen = replace(chosen, noise=noise, reach=narrowest.reach)
        floor = _NEGLIGIBLE * float(np.linalg.norm(trials.at(probes).std(axis=0))) / self.body.shape.radius**2
        caveat = unsettled(laplacians, changes, highest, _ORDINARY, size, floor)
        counts = np.array([round(fitter.neighbors * ratio**step) for step in changes], float)
        return chosen, Sweep(
            "neighbors", counts, np.array([*changes.values()]), chosen.neighbors, caveat=caveat
        )


def _has_settled(sweep: Sweep | None) -> bool:
    """Tell whether a sweep found a good width, and not only the widest that its part has room for."""
    return sweep is not None and not sweep.caveat and sweep.chosen < sweep.values[-1]


def _noise(figures: Array, quantile: float = 0.25) -> float:
    """Give the misfit that noise explains, from the figures of fits at the probes."""
    misfits = figures[MISFIT][np.isfinite(figures[MISFIT])]
    return _NOISE * float(np.quantile(misfits, quantile)) if len(misfits) else 0.0
