import numpy as np
import pytest
import sympy

import beltrami as bt

SPHERE = bt.Sphere()


def test_text_sympy_and_numbered_coordinates_agree():
    sample = SPHERE.sample(20, rng=0)
    x, y, z = sample.points.T
    for formula in (
        "x*y + z**3",
        "x1*x2 + x3^3",
        sympy.Symbol("x") * sympy.Symbol("y") + sympy.Symbol("z") ** 3,
    ):
        np.testing.assert_allclose(SPHERE.function(formula)(sample), x * y + z**3)


def test_a_formula_is_never_run(tmp_path):
    with pytest.raises(bt.InputError):
        SPHERE.function(f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x + w", "unknown symbol 'w'"),
        ("sine(x)", "Did you mean 'sin'"),
        ("2x", "Write products"),
        ("", "cannot read"),
        ("x.real", "not allowed"),
        ("[x][0]", "not allowed"),
        ("x # y", "not allowed"),
        ("1/0", "not real and finite"),
        ("9**9**9", "too large"),
        ("x+" * 3000 + "x", "at most 4000"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_text_is_named(text, cause):
    with pytest.raises(bt.InputError, match=cause):
        SPHERE.function(text)


@pytest.mark.parametrize("density", ["z", "0", "-1", "1 + z", "z**2", "sqrt(z)", "0.999 + z"])
def test_a_density_must_be_positive(density):
    with pytest.raises(bt.InputError, match="density"):
        SPHERE.sample(10, density)


def test_values_that_are_not_finite_are_refused():
    with pytest.raises(bt.InputError, match="NaN or infinity in row 1"):
        SPHERE.function("log(z)")([[0, 0, 1], [0, 0, -1]])


def test_points_off_the_manifold_are_refused():
    with pytest.raises(bt.InputError, match="do not lie on"):
        SPHERE.function("x")([[0, 0, 2]])
