"""Cᵏ norms against closed forms."""

import pytest

import beltrami as bt


@pytest.mark.parametrize(
    ("manifold", "formula", "norms"),
    [
        (bt.Sphere(), "x*y", [1 / 2, 1, 2, 4]),  # sin(2s)/2 along the equator
        (bt.Moved(bt.Circle(), 0.1, 50), "x - 50", [0.1, 1, 10, 100, 1000]),
        (bt.Interval(2), "sin(3*x) + 5", [6, 6, 9]),
        (bt.Disk(), "x*y", [1 / 2, 1, 1]),
        (bt.Torus(0.4, 0.25), "z", [0.25, 1, 4]),
        (bt.Parametrized(["cos(u**2)", "sin(u**2)"], {"u": (1, 3 / 2)}), "sin(5*u**2)", [1, 5, 25, 125]),
    ],
    ids=str,
)
def test_norms(manifold, formula, norms):
    f = manifold.function(formula)
    assert [f.norm(order) for order in range(len(norms))] == pytest.approx(norms, rel=1e-4)


def test_what_is_not_smooth_is_refused():
    kink = bt.Sphere().function("abs(x)")
    assert kink.norm(1) == pytest.approx(1)
    with pytest.raises(bt.NotKnownError, match="kink"):
        kink.norm(2)
    with pytest.raises(bt.NotKnownError, match="not continuous"):
        bt.Sphere().function("sign(x)").norm(1)
