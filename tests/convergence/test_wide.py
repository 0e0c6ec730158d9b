"""The strategies reach as far as they are asked to, and the wide preset finds faults that hide from mild cases."""

import hypothesis
import numpy as np
import pytest
from blind import hunted
from hypothesis import HealthCheck, Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.vendor.pretty import pretty

import beltrami as bt
from beltrami.testing import assert_consistent, strategies

CIRCLE = bt.Circle()
ANGLES = np.linspace(0, 2 * np.pi, 4001)
RING = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def examples(strategy, count=40):
    drawn = []
    settings(max_examples=count, phases=[Phase.generate])(given(strategy)(lambda each: drawn.append(each)))()
    return drawn


def test_densities_reach_their_ratio_and_no_further():
    values = [density.shape(RING) for density in examples(strategies.densities(CIRCLE, max_ratio=50))]
    assert max(each.max() / each.min() for each in values) == pytest.approx(50, rel=1e-3)


def test_functions_reach_their_amplitude_and_frequency():
    drawn = examples(strategies.functions(CIRCLE, 1, max_frequency=9, max_amplitude=1e5))
    sizes = np.array([np.abs(f(RING)).max() for f in drawn])
    assert 0.5e5 < sizes.max() <= 1e5
    assert sizes.min() <= 1e-5
    assert (
        8
        < max(np.abs(np.diff(f(RING)) / ANGLES[1]).max() / size for f, size in zip(drawn, sizes, strict=True))
        < 11
    )


def test_shapes_reach_their_scale_and_shift():
    clouds = [
        m.sample(500, rng=0).points
        for m in examples(strategies.manifolds(1, 1, max_scale=100, max_shift=1e5))
    ]
    radii = np.array([np.ptp(cloud[:, 0]) / 2 for cloud in clouds])
    assert (radii.min(), radii.max()) == pytest.approx((0.01, 100), rel=1e-3)
    assert max(np.abs([cloud.mean() for cloud in clouds]) / radii) == pytest.approx(1e5, rel=1e-3)


def test_a_drawn_case_prints_as_code_that_makes_it():
    names = {name: getattr(bt, name) for name in bt.__all__ if name[0].isupper() and "Lip" not in name}
    for case in examples(strategies.wide(), 12):
        pasted = eval(pretty(case), names)
        first, second = (f(f.manifold.sample(50, density, rng=0)) for f, density in (case, pasted))
        assert np.array_equal(first, second)
        assert case[0].manifold.volume == pasted[0].manifold.volume


def test_the_preset_shrinks_to_what_is_needed():
    case = find(strategies.wide(), lambda case: case[0].manifold.volume < 1e-3)
    assert case == (bt.Moved(CIRCLE, 1e-4).function("x_0"), bt.Moved(CIRCLE, 1e-4).density())


@pytest.mark.parametrize("setting", ["max_ratio", "max_frequency", "max_amplitude", "max_scale", "max_shift"])
def test_a_range_that_is_empty_is_refused(setting):
    with pytest.raises(bt.InputError, match=setting):
        examples(strategies.wide(**{setting: -1}))


def test_the_error_is_reported_to_hypothesis_once_an_example():
    @settings(max_examples=1, phases=[Phase.generate])
    @given(st.just(CIRCLE.function("x")))
    def claim(f):
        for factor in (1.02, 1.01):
            assert_consistent(lambda points, values, factor=factor: -factor * values, f, tolerance=0.05)
        raise KeyError

    with pytest.raises(KeyError) as failure:
        claim()
    assert any("target score: 0.02" in note for note in failure.value.__notes__)


def test_rounding_far_from_the_origin_is_no_fault():
    shape = bt.Moved(CIRCLE, shift=1e6)
    assert_consistent(bt.LocalPolynomial(4, neighbors=12), shape.function("x_0"))


def hunt(estimator, **ranges):
    """Run the guide's test for surfaces in R³, up to its first failure."""

    @settings(max_examples=25, suppress_health_check=list(HealthCheck), phases=[Phase.generate, Phase.target])
    @hypothesis.seed(0)
    @given(strategies.wide(min_dim=2, ambient_dim=3, **ranges))
    def claim(case):
        assert_consistent(estimator, *case, most_points=64_000, most_discarded=0.9)

    claim()


@pytest.mark.release
# The preset has no shape as flat as planar_shortcut needs, and finds it only under a few densities.
@pytest.mark.parametrize("name", [name for name in hunted.BUGS if name != "planar_shortcut"])
def test_a_hidden_fault_is_found(name):
    ranges = {"max_frequency": 24} if name == "spike_limiter" else {}  # which the preset's 12 barely triggers
    with pytest.raises(AssertionError, match=r"^refuted"):
        hunt(hunted.BUGS[name], **ranges)


@pytest.mark.release
def test_a_sound_estimator_passes():
    hunt(hunted.SOUND["weighted_quadratic"])
