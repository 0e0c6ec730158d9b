"""The connected pieces of a cloud."""

import numpy as np

from beltrami._core.arrays import Indices
from beltrami._core.machine.compiled import compiled, inlined
from beltrami.estimators.search.tree import Tree

_LINKS = 2_000_000  # held at a time


def components(tree: Tree, count: int) -> Indices:
    """Label the pieces that links to the ``count`` nearest points make, by size, from 0 for the largest."""
    parents = np.arange(len(tree))
    block = 1 + _LINKS // count
    for start in range(0, len(tree), block):
        near = tree.nearest(tree.rows[start : start + block], count)
        _join(parents, tree.order[start : start + block], near.starts, near.members)
    while (parents != parents[parents]).any():
        parents = parents[parents]
    return by_size(parents)


def by_size(names: Indices) -> Indices:
    """Number the pieces that these names make, from 0 for the largest."""
    _, labels, sizes = np.unique(names, return_inverse=True, return_counts=True)
    return np.asarray(np.argsort(np.argsort(-sizes, kind="stable"))[labels])


@compiled
def _join(parents: Indices, rows: Indices, starts: Indices, members: Indices) -> None:
    for i in range(len(rows)):
        for j in range(starts[i], starts[i + 1]):
            first = _root(parents, rows[i])
            second = _root(parents, members[j])
            parents[max(first, second)] = min(first, second)


@inlined
def _root(parents: Indices, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row
