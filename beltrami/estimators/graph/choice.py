"""How many neighbours a graph takes when it is not told."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from beltrami._core.arrays import Array, Indices, Mask
from beltrami.estimators.body import Body
from beltrami.estimators.graph.edges import DirectedEdges, Edges, differences
from beltrami.estimators.strata import RATIO, Strata, strata_of
from beltrami.estimators.sweep import Sweep, best_step, unsettled, walk

_BUDGET = 20_000_000  # edges, which take under 2 GB
_SPECTRAL = (
    64  # neighbours that the budget allows on a cloud of any size, so that its spectrum stays accurate
)
_FEWEST = 8  # neighbours that a sweep goes down to
_ACROSS = 12  # times the stretch: the points in a ball that reaches two scan lines each way
_ORDINARY = 0.39  # the change on a large clean cloud is up to 0.35, on a curve, and that of pure noise is 0.5
_DENSEST = 1e6  # times the median: the density that a pile of duplicates is taken to have


@dataclass(frozen=True)
class Choice:
    """A point's row is that of ``graphs[step]``, for its step in ``strata``."""

    graphs: dict[int, Edges]
    strata: Strata
    sweep: Sweep | None = None
    refusal: str = ""  # why the graph has no pointwise answers

    @classmethod
    def given(cls, graph: Edges) -> "Choice":
        return cls({0: graph}, Strata.none(len(graph.tree)))


def choose_neighbors(body: Body, values: ArrayLike | None, normalized: bool) -> Choice:
    """Choose k for the pointwise error, on the probes' own neighbours, which spares building every graph.

    An even cloud gets the symmetric graph. One with several strata of density gets directed graphs, with a k for each.
    """
    size, dim = len(body.tree), body.shape.dim
    affordable = max(_BUDGET // size, _SPECTRAL)
    most = max(1, min(size // 3, affordable))
    usual = round(size ** (6 / (dim + 6)) / 4) + 4
    # Within one scan line the estimate is steady, and blind to the direction across the lines.
    across = round(_ACROSS * body.shape.stretch) if body.shape.lined else 0
    fewest = max(_FEWEST, across)

    density = cache(lambda step: _density(body, max(body.shape.neighbors * 2.0**step, fewest)))
    is_even = not strata_of(density(0)).any()

    def directed(count: float, step: int = 0) -> DirectedEdges:
        """Scale the neighbourhoods of the graph and of its density together, so that a sweep sees the bias of both."""
        charges = np.ones(size) if is_even else density(step) ** (-1 / 2 - 1 / dim)
        return DirectedEdges(body.tree, round(count * 2.0**step), charges=charges)

    def graph(count: int, step: int = 0) -> Edges:
        return Edges(body.tree, count) if is_even else directed(count, step)

    def estimate(count: float, columns: Array, rows: Indices, step: int = 0) -> Array:
        edges = directed(count, step)
        links, moments = edges.at_samples(rows)
        factors = edges.factors(moments, dim, normalized)
        return np.asarray(factors[:, None] * differences(links, columns, columns[rows]))

    # The last step starts at the most neighbours, and so changes least only if more than those are needed.
    highest = _halvings(most, max(usual, across))
    start = most / 2**highest
    known = body.trial_functions(values)
    at_probes = cache(lambda step: estimate(start * 2.0**step, known, body.probes))
    changes = walk(at_probes, -_halvings(start, fewest), highest)
    sweep = Sweep.least("neighbors", {round(start * 2.0**step): change for step, change in changes.items()})
    caveat = unsettled(at_probes, changes, highest, _ORDINARY, size)

    if most < across / 2:
        refusal = f"{most:,} neighbours are too few to reach across the scan lines"
    elif most == affordable and (caveat or best_step(changes) == highest):
        refusal = (
            f"{size:,} points need more than the {most:,} neighbours each that its budget of edges allows"
        )
    else:
        count = min(int(sweep.chosen), size - 1)
        strata = Strata.sweep(
            partial(estimate, count), density(0), body, values, (-_halvings(count, fewest), 0)
        )
        if not is_even:
            strata = replace(strata, unresolved=strata.unresolved | _too_steep(body, density(0)))
        graphs = {step: graph(count, step) for step in np.union1d(strata.steps, [0]).tolist()}
        sweep = replace(sweep, caveat=caveat)
        sweep.report("Use LocalPolynomial or DiffusionLaplacian, or pass neighbors= to choose it yourself")
        return Choice(graphs, strata, sweep)
    sweep = replace(sweep, chosen=most, caveat=f"ended at its cap: {refusal}")
    return replace(Choice.given(graph(most)), sweep=sweep, refusal=refusal)


def _halvings(count: float, least: int) -> int:
    """Count the times that a number of neighbours can be halved and stay above the least."""
    return max(0, int(math.log2(count / least)))


def _with_duplicates(body: Body, count: float) -> int:
    """Count the neighbours that hold about ``count`` distinct points."""
    return round(count * len(body.tree) / body.shape.size)


def _density(body: Body, count: float) -> Array:
    """Estimate the density over its median, from the ball that holds about ``count`` distinct points."""
    reach = Edges(body.tree, _with_duplicates(body, count)).reach
    volumes = (reach / np.median(reach[reach > 0])) ** (body.shape.dim / 2)
    return np.asarray(1 / np.maximum(volumes, 1 / _DENSEST))


def _too_steep(body: Body, density: Array) -> Mask:
    """Mark the sparse points whose density was taken from a ball that reaches a whole stratum higher.

    The charges are wrong there at every k, which no sweep can see.
    """
    steep = strata_of(density) > 0
    rows = np.flatnonzero(steep)
    near = body.tree.nearest(body.tree.points[rows], _with_duplicates(body, body.shape.neighbors))
    steep[rows] = np.maximum.reduceat(density[near.members], near.starts[:-1]) > RATIO * density[rows]
    return steep
