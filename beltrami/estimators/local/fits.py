"""Fits at many points. Where one is not valid or not stable, others are tried and the best is kept."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from beltrami._core.arrays import Array, Indices
from beltrami._core.machine.threads import map_blocks
from beltrami.estimators.local import validity
from beltrami.estimators.local.fitter import Fitter, Stencils, neighbors_without_noise
from beltrami.estimators.local.stencils import REACH
from beltrami.estimators.local.validity import HOPELESS, MAX_NEIGHBORS, VALID
from beltrami.estimators.local.width import Width
from beltrami.estimators.search.cells import Partitions
from beltrami.estimators.search.tree import Tree
from beltrami.estimators.targets import Targets

Use = Callable[[Indices, Stencils], None]  # takes the numbers of some targets, and their stencils

_WIDER = (1.2, 1.5, 2, 3)  # times the neighbours, in search of a stable fit
_OVER_A_GAP = (5, 8)  # and further on a curve, where there is no way round a gap
_BETTER = 0.8  # of the doubt so far, which a later fit must stay under unless it is valid
_CLUSTER = 0.25  # of the typical reach. A fit that reaches less far may lie within a cluster
_DENSE = 0.6  # of the typical reach. A fit for noise that reaches less far has three times the error
_PATIENCE = 2  # doublings that do not help, after which a fit whose points span the plane widens no further
_SEARCHED = 10_000_000  # neighbours in all, which cut short the search for fits through many suspects


@dataclass(frozen=True, eq=False)
class Fits:
    """How each point of a cloud is fitted."""

    widths: tuple[Width, ...]  # the first is that of the largest part
    partitions: Partitions | None = None  # None if the width was given, and then no other is tried
    parts: Indices | None = None  # which width each sample has, if there are several
    may_add_intercept: bool = False
    must_be_stable: bool = True
    worst_doubt: float = HOPELESS  # at which there is still an answer
    most_neighbors: int = MAX_NEIGHBORS

    @classmethod
    def fixed(cls, fitter: Fitter) -> "Fits":
        return cls((Width(fitter, fitter.neighbors),))

    @property
    def fitter(self) -> Fitter:
        return self.widths[0].fitter

    def visit(self, targets: Targets, user: Callable[[Fitter], Use]) -> Array:
        """Fit at the targets on all cores, and give their doubts, which are infinite where there is no answer.

        For each fit that is tried, ``user`` gives what is to be done with its stencils. A target that is handed over
        again has found a better fit, which replaces the one before.
        """
        contest = _Contest(self, targets, user)
        queue = self.fitter.tree.order if targets.everywhere else np.arange(len(targets))
        parts = None if self.parts is None else self.parts[targets.nearest_rows(self.fitter.tree)]
        for part, width in enumerate(self.widths):
            own = queue if parts is None else queue[parts[queue] == part]
            contest.hold(width, own)
            if self.partitions is not None and width.is_for_noise:
                contest.widen_where_dense(width, self.partitions, own)
        return contest.doubts

    def doubts_at(self, rows: Indices) -> Array:
        """Give the doubts at some samples, and do nothing with the fits."""
        targets = Targets(self.fitter.tree.points[rows], rows, np.empty((len(rows), 0)))
        return self.visit(targets, lambda _: lambda *_: None)


def least_doubts(
    tree: Tree, rows: Indices, dim: int, neighbors: int, noise: float = 0.0, reach: float = 0.0
) -> Array:
    """Give the doubt of the best quadratic fit at each of some samples, starting from so many neighbours."""
    fitter = Fitter(tree, dim, 2, max(neighbors, neighbors_without_noise(dim, 2)))
    most = min(max(_SEARCHED // (1 + len(rows)), 16 * fitter.neighbors), MAX_NEIGHBORS)
    fits = Fits(
        (Width(fitter, fitter.neighbors, noise, reach),),
        Partitions(tree),
        must_be_stable=False,
        most_neighbors=most,
    )
    return fits.doubts_at(rows)


class _Contest:
    """The best fit so far at each target. Its ``rank`` is its doubt, raised if it should be stable and is not."""

    def __init__(self, fits: Fits, targets: Targets, user: Callable[[Fitter], Use]) -> None:
        self.fits = fits
        self.targets = targets
        self.user = user
        self.doubts = np.full(len(targets), np.inf)  # of the answer, and infinite while there is none
        self.ranks = np.full(len(targets), np.inf)
        self.reaches = np.zeros(len(targets))
        self.has_spanned = np.zeros(len(targets), bool)  # some fit's points have spanned the plane

    def hold(self, width: Width, queue: Indices) -> None:
        """Try the width, and then other fits wherever it is not valid. The last resort is a quadratic."""
        self._try(width, width.fitter, queue)
        partitions = self.fits.partitions
        if partitions is None:
            return
        for fitter in self._other_balls(width, partitions):
            queue = queue[self.ranks[queue] > VALID]
            if len(queue) == 0:
                return
            self._try(width, fitter, queue)
        self._search(width, partitions, queue[self.doubts[queue] > VALID])
        if width.fitter.degree > 2:
            queue = queue[self.doubts[queue] > 2 * VALID]
            self.has_spanned[queue] = False
            self.hold(replace(width, fitter=replace(width.fitter, degree=2)), queue)

    def widen_where_dense(self, width: Width, partitions: Partitions, queue: Indices) -> None:
        """Widen the fits that reach far less than is typical, for as long as they stay valid.

        The best reach against noise hardly depends on the density, so a dense region needs more neighbours.
        """
        count = 2 * width.neighbors
        while count <= len(width.fitter.tree):
            queue = queue[(self.doubts[queue] <= VALID) & (self.reaches[queue] < _DENSE * width.reach)]
            if len(queue) == 0:
                return
            self.ranks[queue] = np.nextafter(VALID, 1)  # so that any valid fit takes their place
            queue = self._try(width, Width.of(width.fitter, count, partitions).fitter, queue)
            count *= 2

    def _search(self, width: Width, partitions: Partitions, queue: Indices) -> None:
        """Try ever wider balls, cut down to one sheet.

        A whole ball helps only where there is more noise than elsewhere, so it is tried only with an intercept.
        """
        noisy = replace(width.fitter, intercept=width.fitter.intercept or self.fits.may_add_intercept)
        count = neighbors_without_noise(noisy.dim, noisy.degree)
        in_vain = np.zeros(len(self.targets), int)  # doublings since the last one that helped
        while len(queue) and count <= min(self.fits.most_neighbors, 2 * len(noisy.tree)):
            is_wider = count > 2 * width.neighbors
            in_vain[queue] += is_wider & self.has_spanned[queue]
            sheet = replace(Width.of(width.fitter, count, partitions).fitter, keeps_to_sheet=True)
            in_vain[self._try(width, sheet, queue)] = 0
            thick = queue[(self.ranks[queue] > VALID) & self.has_spanned[queue]]
            if is_wider and noisy.intercept and len(thick):
                in_vain[self._try(width, Width.of(noisy, count, partitions).fitter, thick)] = 0
            queue = queue[(self.ranks[queue] > VALID) & (in_vain[queue] < _PATIENCE)]
            count *= 2

    def _other_balls(self, width: Width, partitions: Partitions) -> Iterator[Fitter]:
        """A wide fit for noise narrows, to clear a crease. Any other widens, to even out its weights."""
        fitter = width.fitter
        least = neighbors_without_noise(fitter.dim, fitter.degree)
        if width.is_for_noise and width.neighbors > least:
            for halvings in range(1, math.ceil(math.log2(width.neighbors / least)) + 1):
                yield Width.of(fitter, max(width.neighbors >> halvings, least), partitions).fitter
        else:
            yield from (fitter.widened(factor) for factor in _WIDER + _OVER_A_GAP * (fitter.dim == 1))

    def _try(self, width: Width, fitter: Fitter, queue: Indices) -> Indices:
        """Fit at the queue's targets, hand over the fits that are the best so far, and list their targets."""
        if len(queue) == 0:
            return queue
        use = self.user(fitter)

        def work(part: slice) -> Indices:
            chosen = queue[part]
            found = fitter.stencils(self.targets[chosen])
            doubts, ranks = self._judged(fitter, found, width.noise_for(fitter))
            is_better = ranks < np.where(ranks > VALID, _BETTER, 1) * self.ranks[chosen]
            self.ranks[chosen[is_better]] = ranks[is_better]
            is_answer = is_better & (doubts <= self.fits.worst_doubt)
            self.doubts[chosen[is_answer]] = doubts[is_answer]
            self.reaches[chosen[is_answer]] = found.figures[REACH, is_answer]
            is_beyond_clusters = found.figures[REACH] > _CLUSTER * width.reach
            self.has_spanned[chosen] |= is_beyond_clusters & validity.spans(fitter, found)
            if is_answer.any():
                use(chosen[is_answer], found[is_answer])
            return np.asarray(chosen[is_better])

        block = fitter.block_size(len(queue))
        return np.concatenate(map_blocks(work, len(queue), block))

    def _judged(self, fitter: Fitter, found: Stencils, noise: float) -> tuple[Array, Array]:
        if self.fits.partitions is None:
            doubts = np.where(np.isinf(found.condition), np.inf, 0)
            return doubts, doubts
        doubts = validity.doubts(fitter, found, noise)
        ranks = np.maximum(doubts, VALID)
        if self.fits.must_be_stable and not fitter.has_intercept_at(found.targets):
            ranks *= validity.instability(found)
        return doubts, ranks
