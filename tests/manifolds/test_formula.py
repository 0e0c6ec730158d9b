import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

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
        ("(x**99)**99", "too large"),
        ("exp(exp(exp(exp(9))))*x", "not real and finite"),
        ("acos(e) + x", "not real and finite"),
        ("sin(" * 31 + "x" + ")" * 31, "at most 30 levels"),
        ("x+" * 300 + "x", "200 operations"),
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


@pytest.mark.parametrize(
    ("kinked", "plain"),
    [
        ("abs(log(z))", "-log(z)"),
        ("sign(1/z - 1)*x", "x"),
        ("max(x, 1/z) + min(sqrt(z), 3)", "1/z + sqrt(z)"),
        ("log(1e300*z) - log(1e300)", "log(z)"),
    ],
)
def test_kinks_and_long_numbers_are_differentiated(kinked, plain):
    points = bt.Hemisphere().sample(20, rng=0).points
    for quantity in ("__call__", "gradient", "laplacian"):
        found, expected = (getattr(SPHERE.function(text), quantity)(points) for text in (kinked, plain))
        np.testing.assert_allclose(found, expected, atol=1e-10)


CALLS, ATOMS = "sin acos tanh exp log sqrt abs sign", "x y z 0 2 -1 0.5 pi 1e300 1e-300"


def _grown(parts):
    pairs = st.sampled_from(["({}+{})", "({}*{})", "({}/{})", "({}**{})", "max({},{})", "min({},{})"])
    calls = st.builds("{}({})".format, st.sampled_from(CALLS.split()), parts)
    return calls | st.builds(str.format, pairs, parts, parts)


FORMULAS = st.recursive(st.sampled_from(ATOMS.split()), _grown, max_leaves=6)
NUMPY = vars(np) | {"abs": np.abs, "max": np.maximum, "min": np.minimum}


@settings(max_examples=150)
@given(FORMULAS | st.text("xyz12e.+-*/^(), []'_j=\0é", max_size=12))
def test_any_text_is_refused_or_means_what_numpy_makes_of_it(text):
    sample = SPHERE.sample(5, rng=0)
    try:
        f = SPHERE.function(text)
        found, _ = f(sample), f.laplacian(sample)
    except bt.InputError:
        return
    assert np.isfinite(found).all()
    if "e" not in text:  # rounding and overflow make formulas with huge numbers mean other things
        with np.errstate(all="ignore"):
            plain = eval(text.replace("^", "**"), NUMPY | dict(zip("xyz", sample.points.T, strict=True)))
        np.testing.assert_allclose(np.where(np.isfinite(plain), plain, found), found, rtol=1e-6, atol=1e-9)
