import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from beltrami.estimators.search.tree import Tree

KINDS = {
    "even": lambda rng, shape: rng.random(shape),
    "grid with repeats": lambda rng, shape: 1.0 * rng.integers(6, size=shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "far from the origin": lambda rng, shape: 1e6 + rng.random(shape),
}


def as_mask(near, size):
    mask = np.zeros((len(near.sizes), size), int)
    np.add.at(mask, (near.owners, near.members), 1)
    return mask


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(st.integers(1, 700), st.integers(1, 6), st.integers(1, 90), st.integers(0, 99), st.booleans())
def test_searches_agree_with_every_distance(kind, size, width, count, seed, own):
    rng = np.random.default_rng(seed)
    tree = Tree(KINDS[kind](rng, (size, width)))
    centres = tree.rows if own else KINDS[kind](rng, (50, width))
    distances = cdist(centres, tree.points)
    last = np.sort(distances)[:, [min(count, size) - 1]]
    for near, reach in ((tree.nearest(centres, count), last), (tree.within(centres, 1.5), 1.5)):
        mask = as_mask(near, size)
        assert (mask[distances <= reach * (1 + 1e-12)] == 1).all()
        assert (mask[distances > reach * (1 + 2e-7)] == 0).all()
