"""How many neighbours a local fit takes when it is not told, and whether it has an intercept."""

import math
from dataclasses import replace

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.threads import map_blocks
from beltrami.estimators.local.fitter import Fitter
from beltrami.estimators.probes import Waves
from beltrami.estimators.shape import MAX_NEIGHBORS
from beltrami.estimators.sweep import Sweep, walk
from beltrami.estimators.targets import Targets

_WORTH_IT = 0.75  # widening costs time and detail, so it has to cut the change to this fraction


def terms(dim: int, degree: int) -> int:
    return math.comb(dim + degree, dim) - 1


def neighbors_without_noise(dim: int, degree: int) -> int:
    """Near the least error on spheres and tori. An even degree's leading error is odd, and averages out."""
    spare = 2 * dim - 1 if degree % 2 else 3 + 24 * (dim - 1) // degree
    return math.ceil(1.5 * terms(dim, degree)) + spare


def choose(
    fitter: Fitter, probes: Indices, values: Array | None, intercept: bool | None
) -> tuple[Fitter, Sweep | None]:
    """``fitter`` with the neighbourhood that suits the noise. Unless told, it takes an intercept if it widens."""
    points, least = fitter.tree.points, fitter.neighbors
    ratio = float(np.clip(2 ** (fitter.dim / (fitter.degree // 2 * 2)), 2**0.5, 2))
    highest = math.floor(math.log(min(len(points) / 2, 2 * MAX_NEIGHBORS) / least, ratio)) - 1
    if highest < 1:
        return fitter, None
    waves = Waves.across(points[probes], fitter.dim)

    def at(step: int) -> Fitter:
        free = step > 0 if intercept is None else intercept
        return replace(fitter, neighbors=round(least * ratio**step), intercept=free)

    def laplacians(trial: Fitter) -> Array:
        def work(part: slice) -> Array:
            rows = probes[part]
            found = trial.stencils(Targets(points[rows], rows, np.empty((len(rows), 0))))
            needed, places = np.unique(np.append(rows, found.near.members), return_inverse=True)
            known = waves(points[needed]) if values is None else values[needed]
            own, others = np.split(places, [len(rows)])
            local = found._replace(
                targets=replace(found.targets, values=known[own]), near=replace(found.near, members=others)
            )
            return local.derivatives(known).laplacian

        return np.concatenate(map_blocks(work, len(probes), 1 + 8000 // trial.neighbors))

    # Without noise the change stays level for many steps, each twice as dear, so it has to keep falling.
    changes = walk(lambda step: laplacians(at(step)), 0, highest, rise=0.9)
    best = min(changes, key=lambda step: changes[step] * (_WORTH_IT if step == 0 else 1))
    chosen = replace(at(best), neighbors=round(at(best).neighbors * 2**0.5)) if best else at(0)
    counts = np.array([at(step).neighbors for step in changes], float)
    return chosen, Sweep("neighbors", counts, np.array([*changes.values()]), chosen.neighbors)
