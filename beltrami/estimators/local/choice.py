"""How many neighbours a local fit takes when it is not told, and whether it has an intercept."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.body import Body
from beltrami.estimators.local.creases import Creases
from beltrami.estimators.local.fitter import Fitter
from beltrami.estimators.probes import Waves
from beltrami.estimators.shape import MAX_NEIGHBORS
from beltrami.estimators.sweep import NO_SAY, Sweep, unsettled, walk
from beltrami.estimators.targets import Targets

_WORTH_IT = 0.75  # widening costs time and detail, so it has to cut the change to this fraction
_LAST_LINE = 0.8  # of the gap between scan lines: how far past the last line needed a ball reaches
_ILL = 8  # times the typical condition. A boundary gives half as much, and too few scan lines far more
_ORDINARY = 0.3  # the change on a clean cloud is far below this, and that of pure noise is 0.5 or more
_NEGLIGIBLE = 0.01  # of the values' deviation over the squared radius: a change in a Laplacian that is zero


def terms(dim: int, degree: int) -> int:
    return math.comb(dim + degree, dim) - 1


def neighbors_without_noise(dim: int, degree: int) -> int:
    """Near the least error on spheres and tori. An even degree's leading error is odd, and averages out."""
    spare = 2 * dim - 1 if degree % 2 else 3 + 24 * (dim - 1) // degree
    return math.ceil(1.5 * terms(dim, degree)) + spare


def choose(
    fitter: Fitter, body: Body, values: Array | None, intercept: bool | None
) -> tuple[Fitter, Sweep | None]:
    """Give ``fitter`` with the neighbourhoods that suit the noise, the scan lines and the creases.

    Unless told, it takes an intercept if it widens for noise. ``values`` are at the body's points.
    """
    if body.shape.lined:
        fitter = _across_lines(fitter, body)
    points = fitter.tree.points
    least = fitter.neighbors
    ratio = float(np.clip(2 ** (fitter.dim / (fitter.degree // 2 * 2)), 2**0.5, 2))
    highest = math.floor(math.log(min(len(points) / 2, 2 * MAX_NEIGHBORS) / least, ratio)) - 1
    if highest < 1:
        return fitter, None
    probes = body.probes
    waves = Waves.across(points[probes], fitter.dim)
    creases = Creases(fitter.tree, probes, body.shape.gauge)
    are_terraces = cache(creases.are_terraces)

    def at(step: int) -> Fitter:
        free = step > 0 if intercept is None else intercept
        return replace(fitter, neighbors=round(least * ratio**step), intercept=free)

    @cache
    def laplacians(step: int) -> Array:
        estimates = _laplacians(at(step), probes, waves if values is None else values)
        sizes = np.hypot.reduce(estimates, axis=1, initial=0)
        # No width mends a crease, so it has no say.
        if creases.suspected(at(step).neighbors, sizes) and not are_terraces():
            estimates[creases.met(at(step).neighbors)] = NO_SAY
        return estimates

    # Without noise the change stays level for many steps, each twice as dear, so it has to keep falling.
    changes = walk(laplacians, 0, highest, rise=0.9)
    best = min(changes, key=lambda step: changes[step] * (_WORTH_IT if step == 0 else 1))
    chosen = replace(at(best), neighbors=round(at(best).neighbors * 2**0.5)) if best else at(0)
    size = np.linalg.norm((waves(points[probes]) if values is None else values[probes]).std(axis=0))
    floor = _NEGLIGIBLE * float(size) / body.shape.radius**2
    caveat = unsettled(laplacians, changes, highest, _ORDINARY, len(points), floor)
    counts = np.array([at(step).neighbors for step in changes], float)
    sweep = Sweep("neighbors", counts, np.array([*changes.values()]), chosen.neighbors, caveat=caveat)
    sweep.report("Use more points, or pass neighbors= to choose it yourself")
    if chosen.neighbors > least and not are_terraces():
        chosen = replace(chosen, counts=creases.counts(chosen.neighbors, least))
    return chosen, sweep


def _across_lines(fitter: Fitter, body: Body) -> Fitter:
    """Reach degree + 1 scan lines, even from the outermost, and widen further where the lines are sparser."""
    half_disc = math.pi / 2 * (fitter.degree + _LAST_LINE) ** 2 * body.shape.stretch
    fitter = replace(fitter, neighbors=min(max(fitter.neighbors, round(half_disc)), len(fitter.tree) - 1))
    rows = body.probes[::4]
    condition = fitter.stencils(Targets(fitter.tree.points[rows], rows, np.empty((len(rows), 0)))).condition
    return replace(fitter, worst_condition=_ILL * float(np.median(condition)))


def _laplacians(fitter: Fitter, probes: Indices, functions: Waves | Array) -> Array:
    """Estimate at the probes. Waves are evaluated only at the points that this takes."""
    points = fitter.tree.points

    def work(part: slice) -> Array:
        rows = probes[part]
        found = fitter.stencils(Targets(points[rows], rows, np.empty((len(rows), 0))))
        needed, places = np.unique(np.append(rows, found.near.members), return_inverse=True)
        known = functions(points[needed]) if isinstance(functions, Waves) else functions[needed]
        own, others = np.split(places, [len(rows)])
        local = found._replace(
            targets=replace(found.targets, values=known[own]), near=replace(found.near, members=others)
        )
        return local.derivatives(known).laplacian

    return np.concatenate(map_blocks(work, len(probes), 1 + 8000 // fitter.neighbors))
