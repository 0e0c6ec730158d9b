"""The ε-graph with a kernel of the user's own."""

import numpy as np
import pytest

import beltrami as bt


@pytest.mark.parametrize("normalized", [True, False])
def test_a_profile_against_a_double_loop(normalized):
    points = bt.Sphere().sample(260, rng=0).points
    values = points[:, 0] * points[:, 1]
    expected = []
    for centre, own in zip(points[200:], values[200:], strict=True):
        step = moment = 0
        for point, value in zip(points[:200], values[:200], strict=True):
            weight = max(1 - np.sum((point - centre) ** 2) / 0.8**2, 0) ** 2
            step += weight * (value - own)
            moment += weight * np.sum((point - centre) ** 2)
        expected.append(4 * step / (moment if normalized else 200 * np.pi * 0.8**4 / 12))
    graph = bt.GraphLaplacian(radius=0.8, profile="(1 - r**2)**2", normalized=normalized, dim=2)
    assert graph.fit(points[:200]).laplacian(values[:200], points[200:], values[200:]) == pytest.approx(
        expected
    )
    with_one_more = graph.fit(points[:201]).laplacian(values[:201])[200]
    assert with_one_more == pytest.approx(expected[0] * (1 if normalized else 200 / 201))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"profile": "1 - r"}, "pass radius="),
        ({"radius": 1, "profile": "1 - x"}, "symbol"),
        ({"radius": 1, "profile": "1 - 2*r"}, "not negative"),
        ({"radius": 1, "profile": "1/r"}, "inf at r = 0"),
        ({"radius": 1, "profile": "max(0, r - 2)"}, "is zero"),
        ({"radius": 1, "profile": abs}, "must be text"),
    ],
)
def test_a_profile_that_is_no_kernel_is_refused(settings, words):
    with pytest.raises(bt.InputError, match=words):
        bt.GraphLaplacian(**settings)
